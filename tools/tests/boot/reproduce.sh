#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Reproducers on Linux 6.12, which has three of these faults and lacks the fourth.

test_a_program_shows_its_fault_only_where_the_kernel_has_it() {
	local name
	for name in write-in-the-gap passthrough-status batch-of-both-routes blktrace-loses-fua; do
		"$ZT" reproduce "kernel-faults/$name" -o "$name.c"
		cc -Wall -Werror -o "$name" "$name.c" -luring
	done
	cat >try.sh <<-'END'
		for name in write-in-the-gap passthrough-status batch-of-both-routes blktrace-loses-fua; do
			./$name --destroy-data $ZT_DEVICE
			echo "$name exits $?"
		done
		echo "scheduler $(cat /sys/block/nvme*/queue/scheduler)"
		modprobe dm-mod
		dmsetup create --noudevsync holder --table "0 32768 linear $ZT_DEVICE 0"
		./write-in-the-gap --destroy-data $ZT_DEVICE
		echo "busy exits $?"
	END
	expect_exit 0 "$ZT" vm --kernel 6.12 -- sh try.sh
	expect_text out 'FAULT line 10, zone 1: expected ok, observed EIO'
	expect_text out 'write-in-the-gap exits 1'
	expect_text out 'passthrough-status exits 1'
	expect_text out 'batch-of-both-routes exits 1'
	expect_text out 'blktrace-loses-fua exits 0'
	expect_text out 'scheduler [none]'
	expect_text out 'busy exits 2'
}

test_a_program_that_hangs_in_the_kernel_still_gives_its_verdict() {
	# shellcheck disable=SC2016 # for the guest's shell
	small_case hang $'route block\ntimeout 4s' \
		'exec dmsetup suspend $(cat /sys/block/${ZT_DEVICE##*/}/dm/name)' 'write a 4K engine=sync'
	"$ZT" reproduce t/hang.case -o hang.c
	cc -Wall -Werror -o hang hang.c -luring
	# shellcheck disable=SC2016
	expect_exit 1 timeout 120 "$ZT" vm --kernel 6.12 --geometry dm-linear -- \
		sh -c 'DM_DISABLE_UDEV=1 ./hang --destroy-data "$ZT_DEVICE"'
	expect_text out 'ok    line 6'
	expect_text out 'observed none in time'
}

# The guest's own drive is the one that the recipe for dm asks of QEMU.
test_the_recipe_in_a_program_makes_a_device_that_shows_the_fault() {
	local name names=(polled-split-on-dm write-plug-of-each-path write-inside-a-physical-block)
	echo 'export DM_DISABLE_UDEV=1' >try.sh
	for name in "${names[@]}"; do
		"$ZT" reproduce "kernel-faults/$name" -o "$name.c"
		cc -Wall -Werror -o "$name" "$name.c" -luring
		sed -n '/To make a fitting/,/^ \*$/s/^ \*   //p' "$name.c" | grep -Ev '^(truncate|Add|-)' >>try.sh
		echo "./$name --destroy-data \$dev; echo $name exits \$?" >>try.sh
	done
	expect_exit 0 "$ZT" vm --kernel 6.12 -- sh try.sh
	for name in "${names[@]}"; do
		expect_text out "$name exits 1"
	done
}

test_a_mail_states_what_the_runs_showed() {
	expect_exit 0 "$ZT" reproduce kernel-faults/write-in-the-gap --format mail --kernel 6.12 --repeat 2
	expect_text out 'Subject: [BUG] a refused write beyond the capacity'
	expect_text out 'shows it in 2 of 2 runs'
	expect_text out 'observed  EIO'
	expect_text out 'static void workload(void)'
	expect_no_text out "$TOP"
}
