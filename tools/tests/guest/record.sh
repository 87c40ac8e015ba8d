#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# record on real devices: workloads whose every value is known, and recordings that end badly.
# shellcheck disable=SC2154 # own_disk sets $disk and $config

# record_case DEVICE OPTION...: records the case on standard input into t.zt.
record_case() {
	cat >t.case
	expect_exit 0 "$ZT" record -d "$1" -o t.zt "${@:2}" -- \
		"$ZT" execute -q t.case -d "$1" --destroy-data
}

# values TRACE KIND PATTERN [OPTION...]: what PATTERN matches in those events, on one line.
values() {
	"$ZT" show "$1" --kind "$2" "${@:4}" | sed -nE "/^#/d; s/.* ($3)( .*|$)/\\1/p" | paste -sd ,
}

read_blocks() {
	dd if="$1" of=/dev/null bs=4K count="$2" skip="${3:-0}" iflag=direct status=none
}

# start_recording OPTION...: sets $recorder once it records.
start_recording() {
	local line
	mkfifo messages
	"$ZT" record "$@" >out 2>messages &
	recorder=$!
	exec 3<messages
	read -r line <&3
	expect_equal "${line%% *}" recording
}

test_zone_operations_errors_and_polls_read_the_same_by_both_routes() {
	local route kind ops='op=open sector=32768,op=close sector=32768,op=finish sector=32768'
	ops+=',op=reset sector=32768,op=reset-all sector=0'
	{
		printf '%s\n' 'title known values' 'zone a=1 b=2' 'zones g 17' 'step all'
		for route in route=passthrough route=block; do
			printf "%s $route\n" 'open a' 'close a' 'finish a' 'reset a' reset-all
		done
		printf '%s\n' 'append b 8K x2' 'append b 4K at=4K -> invalid-field' 'read b 4K x5 iopoll' \
			'read b 4K x3 iopoll route=block' 'open g[0..15]' 'open g[16] route=block -> too-many-open'
	} >known.case
	record_case "$ZT_DEVICE" <known.case
	# The executor's own resets come first.
	for kind in block.issue nvme.setup nvme.complete block.complete; do
		[[ $(values t.zt $kind 'op=[a-z-]+ sector=[0-9]+' --op open,close,finish,reset,reset-all) = *$ops,$ops,op=open* ]] ||
			fail "$kind: $(values t.zt $kind 'op=[a-z-]+ sector=[0-9]+')"
	done
	expect_equal "$(values t.zt block.queue 'op=[a-z-]+' --op open,close,finish)" \
		op=open,op=close,op=finish,op=open
	expect_equal "$(values t.zt nvme.complete 'status=[a-z-]+( landed=[0-9]+)?' --op append)" \
		'status=ok landed=65536,status=ok landed=65552,status=invalid-field'
	expect_equal "$(values t.zt block.error 'status=[A-Z]+')" status=ETOOMANYREFS
	expect_equal "$(values t.zt nvme.setup 'queue=[0-9]+ cid=[0-9]+')" \
		"$(values t.zt nvme.complete 'queue=[0-9]+ cid=[0-9]+')"
	"$ZT" show t.zt >events
	expect_equal "$(grep -c 'block.complete op=read .*polled' events)" 8
	expect_equal "$(grep -c 'block.poll .*count=1' events)" 8
	expect_equal "$(grep -c 'zone.state' events)" 128
	expect_text events 'lost.ring=0'
}

test_priority_masks_keep_their_classes() {
	record_case "$ZT_DEVICE" --prio-mask rt,idle -a issue -a complete <<-'EOF'
		title priorities
		route block
		zone a
		step reads
		  read a 4K x1 prio=rt/3
		  read a 4K x2 prio=be/5
		  read a 4K x3 prio=idle
		  read a 4K x4 route=passthrough
	EOF
	expect_equal "$(values t.zt block.issue 'prio=[a-z/0-7]+')" prio=rt/3,prio=idle,prio=idle,prio=idle
	expect_equal "$("$ZT" stats --json t.zt | jq -c '[.events, .requests.matched, .filtered]')" \
		'[8,4,"categories 0xc0, priority classes 0xa"]'
}

test_integrity_fields_and_zone_categories() {
	record_case /dev/zonetest/metadata -a zone-finish -A 80000 --events block.integrity,block.issue <<-'EOF'
		title integrity
		route block
		readback off
		zone a=1
		step protected
		  write a 16K
		  read a 8K at=4K
		  close a
		  finish a
	EOF
	# Eight bytes for each 4K block. The seed is the first sector, or on later kernels its block.
	[[ $(values t.zt block.integrity 'op=[a-z]+ .*integrity-flags=[0-9a-fx]+') =~ \
		^op=write\ seed=(32768|4096)\ bytes=32\ [^,]*,op=read\ seed=(32776|4097)\ bytes=16\ [^,]*$ ]] ||
		fail "$("$ZT" show t.zt --kind block.integrity)"
	for flags in $(values t.zt block.integrity 'integrity-flags=[0-9a-fx]+' | tr , ' '); do
		expect_equal $((${flags#*=} & 0x3f)) 1
	done
	expect_equal "$(values t.zt block.queue 'op=[a-z-]+')" op=finish
	expect_equal "$(values t.zt nvme.complete 'op=[a-z-]+')" op=finish
}

test_blkparse_reads_the_live_stream_of_one_partition() {
	local part
	own_disk memory_backed=1
	# A partition table with one entry: 512 blocks from block 256.
	{
		head -c 450 /dev/zero
		printf '\203\0\0\0\0\1\0\0\0\2\0\0'
		head -c 48 /dev/zero
		printf '\125\252'
	} | dd of="$disk" conv=fsync status=none
	partx -u "$disk"
	part=$(echo "/sys/class/block/${disk##*/}/${disk##*/}"*1)
	"$ZT" record -d "/dev/${part##*/}" -o - -- bash -c "$(declare -f read_blocks)
		read_blocks /dev/${part##*/} 3; read_blocks $disk 5 1000; echo noise" 2>err |
		blkparse -q -i - -f '%a %S %n %C\n' >lines
	expect_equal "$(grep '^D' lines | paste -sd ,)" 'D 2048 8 dd,D 2056 8 dd,D 2064 8 dd'
	expect_equal "$(grep -c '^C' lines)" 3
	expect_text err '(dropped 0)'
	expect_text err noise
}

test_each_device_gets_its_blktrace_files_until_ctrl_c() {
	local other
	own_disk
	other=$(realpath "$ZT_DEVICE")
	printf '%s\r\n' "$other" >devices
	start_recording -I devices -D 'a folder' -r /sys/kernel/debug --format blktrace -a issue "$disk"
	read_blocks "$disk" 7
	read_blocks "$other" 2
	kill -INT "$recorder"
	wait "$recorder"
	cd 'a folder' || return
	expect_equal "$(blkparse -q -i "${disk##*/}" -f '%a\n' | grep -c '^D$')" 7
	expect_equal "$(blkparse -q -i "${other##*/}" -f '%a\n' | grep -c '^D$')" 2
	grep -E '^  Total: +9 events \(dropped 0\)' ../out
}

test_a_killed_recording_stays_readable() {
	local tries=0
	own_disk
	start_recording -d "$disk" -a issue
	read_blocks "$disk" 20
	until [ "$("$ZT" stats --json "${disk##*/}.zt" 2>err | jq .actions.D)" = 20 ]; do
		((++tries < 100)) || fail 'the events never reached the file'
	done
	kill -KILL "$recorder"
	wait "$recorder" || true
	expect_equal "$("$ZT" stats --json ./*.zt | jq -c '[.actions.D, .incomplete != null]')" '[20,true]'
	expect_exit 125 "$ZT" check ./*.zt
}

test_a_vanishing_device_ends_the_recording() {
	local status=0
	own_disk
	start_recording -d "$disk" -a complete -o t.zt
	read_blocks "$disk" 4
	rmdir "$config"
	wait "$recorder" || status=$?
	expect_equal "$status $(cat <&3)" "125 zonetest: ${disk##*/} has disappeared"
	expect_equal "$("$ZT" stats --json t.zt | jq .actions.C)" 4
}

test_a_device_that_is_replaced_under_its_name_has_vanished_too() {
	own_disk
	expect_exit 125 "$ZT" record -d "$disk" -a complete -o t.zt -- \
		sh -c "echo 0 >$config/power; echo 1 >$config/power"
	expect_text err "${disk##*/} has disappeared"
}

test_a_full_disk_and_a_closed_pipe_end_the_recording() {
	local forever
	own_disk
	forever="while dd if=$disk of=/dev/null bs=4K count=2000 iflag=direct status=none; do :; done"
	small_folder 400K
	expect_exit 125 "$ZT" record -d "$disk" -a issue -o small/t.zt -- sh -c "$forever"
	expect_text err 'cannot write small/t.zt: No space left on device'
	"$ZT" stats --json small/t.zt | jq -e '.actions.D > 1000 and .incomplete != null'
	{ "$ZT" record -d "$disk" -a issue -o - -- sh -c "$forever" 2>err || echo $? >status; } | head -c 1 >byte
	expect_equal "$(<status)" 125
	expect_text err 'Broken pipe'
}

test_every_event_is_either_kept_or_counted() {
	own_disk
	expect_exit 125 "$ZT" record -d "$disk" -a issue -b 1 -n 1 -o t.zt -- \
		dd if="$disk" of=/dev/null bs=4K count=3000 iflag=direct status=none
	expect_text err 'to a full ring (raise -b or -n)'
	"$ZT" stats --json t.zt | jq -e '.lost > 0 and .lost + .actions.D == 3000'
}

reads_of() {
	awk '{ print $1 }' "/sys/block/${1##*/}/stat"
}

# record_nested STATUS DISK DISK: the second's interrupts cut into the first's completions.
# Sets $reads to the number of the first's; the second has 1500.
record_nested() {
	reads=$(reads_of "$2")
	expect_exit "$1" "$ZT" record -d "$2" -d "$3" --events block.complete,block.error -o t.zt -- \
		fio --direct=1 --thread --cpus_allowed=0 --exitall --ignore_error=EIO --output=/dev/null \
		--name=in-thread --filename="$2" --size=256K --time_based --runtime=60 \
		--name=in-interrupt --filename="$3" --size=6000K
	reads=$(($(reads_of "$2") - reads))
}

# Every read fails, since block.error's copies share a body and block.complete's first has its own.
test_a_skipped_program_is_rescued_or_else_counted() {
	local first kind sector bad=()
	# In pieces, as Linux 6.1 misfiles a range of more than 512 sectors.
	for sector in {0..12000..512}; do bad+=("badblocks=+$sector-$((sector + 511))"); done
	own_disk "${bad[@]}"
	first=$disk
	own_disk "${bad[@]}" irqmode=2 completion_nsec=500000
	record_nested 0 "$first" "$disk"
	"$ZT" show --kind lost t.zt | grep -E 'rescued=[1-9]'
	for kind in block.complete block.error; do
		expect_equal "$("$ZT" show t.zt --kind $kind |
			awk -v second="$(tr : , <"/sys/block/${disk##*/}/dev")" \
				'!/^#/ { count[index($0, " " second " ") > 0]++ } END { print count[0], count[1] }')" "$reads 1500"
	done
	ZT_BPF_NO_SPARES=1 record_nested 125 "$first" "$disk"
	grep -E ' [1-9][0-9]* skipped by the kernel' err
	expect_equal "$("$ZT" stats --json t.zt | jq '.events + .lost')" $((2 * (reads + 1500)))
}
