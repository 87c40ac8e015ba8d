#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Runs whose guests crash, hang, lose events or are interrupted.

qemu_of() {
	pgrep -P "$1" qemu
}

test_a_crash_a_hang_and_a_stuck_command_fail_their_case_and_the_run_goes_on() {
	small_case 1-crash '' 'append a 4K x3' 'exec echo c >/proc/sysrq-trigger'
	# shellcheck disable=SC2016 # for the guest's shell
	small_case 2-hang 'timeout 1s' 'exec kill -STOP $PPID'
	small_case 3-stuck 'geometry stuck
timeout 1s' 'append a 4K'
	small_case 4-good '' 'append a 4K'
	# By the geometry's own profile, an append of 6 s is healthy.
	expect_exit 1 "$ZT" run --profile qemu t
	expect_equal "$(tail -n 1 out)" '1 passed, 3 failed, 0 skipped'
	expect_text out 'FAIL  t/1-crash'
	expect_text out sysrq_handle_crash
	expect_text results/t/1-crash/console.log 'Kernel panic'
	expect_equal "$("$ZT" show --kind nvme.complete --op append results/t/1-crash/trace.zt | grep -c 'op=append.*status=ok')" 3
	"$ZT" show results/t/1-crash/trace.zt | grep 'exec.begin.*sysrq'
	expect_text out 'the guest hangs'
	grep -E 'the append at sector [0-9]+ is stuck' out
	expect_text out 'PASS  t/4-good'
	expect_exit 1 "$ZT" check results/t/1-crash/trace.zt t/1-crash.expect
	expect_exit 0 "$ZT" check results/t/4-good/trace.zt t/4-good.expect
}

# RCU answers this impossible value with a WARN().
# The known fault write-in-the-gap leaves a write plug that takes an empty zone to be full.
test_a_stale_plug_below_dm_does_not_fail_the_next_case() {
	small_case 1-spoil 'route block' 'write a 4K at=capacity -> any'
	small_case 2-use 'route block' 'write a 4K'
	expect_exit 0 "$ZT" run --geometry dm-linear t
}

test_a_program_that_cannot_be_killed_is_a_hang() {
	# shellcheck disable=SC2016 # for the guest's shell
	small_case hang 'timeout 14s' 'create d dm-linear on=device' \
		'exec dmsetup suspend $(cat /sys/block/${ZT_CREATED_d##*/}/dm/name)' \
		'exec dd if=$ZT_CREATED_d of=/dev/null bs=4K count=1 iflag=direct'
	expect_exit 1 "$ZT" run t
	expect_text out 'FAIL  t/hang  crash'
	expect_text out 'a program hangs in the kernel, and cannot be killed: dd'
	expect_text out 'dd waits in '
}

test_a_line_that_never_ends_is_a_hang_with_a_stack() {
	# shellcheck disable=SC2016 # for the guest's shell
	small_case hang $'timeout 14s\nroute block' 'create d dm-linear on=device' 'on d' \
		'exec dmsetup suspend $(cat /sys/block/${ZT_CREATED_d##*/}/dm/name)' 'write a 4K engine=sync' 'end'
	expect_exit 1 "$ZT" run t
	expect_exit 1 "$ZT" check --all results/t/hang/trace.zt
	expect_text out 'a line hangs in the kernel: write'
	expect_text out 'zonetest waits in '
}

test_a_warning_at_boot_fails_the_run() {
	small_case good '' 'append a 4K'
	expect_exit 1 "$ZT" run --append 'rcutree.rcu_fanout_leaf=1' t
	expect_text out 'rcu_init_geometry'
}

test_a_case_gets_its_cpus_and_a_failure_gives_a_shell_with_its_zones() {
	# shellcheck disable=SC2016 # for the guest's shell
	small_case 1-good 'cpus 3' 'append a 4K' 'exec [ "$(nproc)" = 3 ]'
	small_case 2-fails 'cpus 3' 'append a 8K' 'append a 4K -> zone-full'
	small_case 3-unreached 'cpus 3' 'finish a'
	# shellcheck disable=SC2016
	echo 'blkzone report "$ZT_DEVICE" | grep -v "wptr 0x000000"; exit' >typed
	expect_exit 1 "$ZT" run --shell t <typed
	expect_text out 'PASS  t/1-good'
	expect_text out 'wptr 0x000018'
}

test_a_ring_that_is_too_small_breaks_the_run() {
	small_case many '' 'append a 4K x1000 depth=32 batch'
	expect_exit 125 "$ZT" run --ring-size 4K t
	expect_text out 'BROKEN t/many'
	grep -E '[1-9][0-9]* events lost' out
	expect_text out '--ring-size 4K'
	expect_equal "$(tail -n 1 out)" '0 passed, 1 failed, 0 skipped'
}

test_a_killed_qemu_and_an_interrupt_leave_the_earlier_results() {
	local run qemu status=0
	small_case 1-good '' 'append a 4K'
	small_case 2-killed '' 'exec sleep 50'
	small_case 3-interrupted '' 'exec sleep 50'
	mkdir tmp
	TMPDIR=$PWD/tmp "$ZT" run t >out 2>err &
	run=$!
	await_text out 'PASS  t/1-good'
	kill -KILL "$(qemu_of "$run")"
	await_text out 'BROKEN t/2-killed'
	until qemu=$(qemu_of "$run"); do kill -0 "$run"; done
	kill -INT "$run"
	wait "$run" || status=$?
	expect_equal "$status" 130
	[ ! -e "/proc/$qemu" ] || fail 'QEMU outlived the run'
	expect_equal "$(ls -A tmp)" ''
	expect_equal "$(tail -n 1 out)" '1 passed, 1 failed, 0 skipped'
	expect_text results/results.json '"stopped": "interrupted"'
	expect_exit 0 "$ZT" check results/t/1-good/trace.zt
}

test_a_full_disk_and_a_closed_pipe_end_the_run_and_leave_the_earlier_traces() {
	small_case 1-good '' 'append a 4K'
	small_case 2-full '' "exec ln -s /dev/full $PWD/results/t/2-full/trace.zt"
	expect_exit 125 "$ZT" run t
	expect_text err 'No space left on device'
	expect_equal "$(tail -n 1 out)" '1 passed, 0 failed, 0 skipped'
	expect_exit 0 "$ZT" check results/t/1-good/trace.zt

	small_case 2-full '' 'exec sleep 50'
	{ "$ZT" run t 2>err || echo $? >status; } | true
	expect_equal "$(cat status)" 141
	expect_text err 'stopped, as the pipe for the output was closed'
	jq -e '.totals.passed == 1 and .totals.not_run == 1' results/results.json
}

# The guest's kernel reports no error for such writes.
test_a_really_full_disk_stops_the_run_at_once() {
	small_case good '' 'append a 4K'
	mkdir small
	# shellcheck disable=SC2016 # for the shell inside
	expect_exit 125 unshare --map-root-user --mount sh -c \
		'mount -t tmpfs -o size=40K none small && "$ZT" run --repeat 20 -o small t'
	expect_text err 'trace.zt: No space left on device'
	expect_no_text out BROKEN
}

test_a_killed_qemu_blesses_nothing() {
	local status=0
	small_case new '' 'append a 4K' 'exec sleep 2'
	mkdir tmp
	TMPDIR=$PWD/tmp "$ZT" bless --repeat 2 t >out 2>err &
	until compgen -G 'tmp/*/1/t/new/trace.zt' >/dev/null; do
		kill -0 $!
		sleep 0.05
	done
	kill -KILL "$(qemu_of $!)"
	wait $! || status=$?
	expect_equal "$status" 125
	expect_text out 'QEMU was killed by signal 9'
	expect_equal "$(cat t/new.expect)" invariants
}

test_a_profile_that_cannot_be_written_is_no_success() {
	expect_exit 2 "$ZT" profile -o /dev/full
	expect_text err 'cannot write /dev/full: No space left on device'
}

# QEMU's write pointer is off after such a race, and dm hides that for as long as the zone is empty.
# About one race in twenty leaves it so, which is why many zones race.
test_a_reset_that_raced_with_writes_does_not_fail_the_next_case() {
	printf '%s\n' 'title T' 'route block' 'geometry dm-linear dm-on-multipath' \
		'allow-log "*Aborting plugged BIOs"' 'zones g 12' 'step fresh' 'write g 4K' \
		'state g implicit wp=4K' 'step race' 'each g' 'repeat 2' 'race' 'write g 4K x8 depth=8 -> any' \
		'reset g x2 -> any' 'end' 'reset g' 'end' 'end' >skew.case
	echo invariants >skew.expect
	expect_exit 0 "$ZT" run --kernel 6.12 --repeat 8 skew.case
}
