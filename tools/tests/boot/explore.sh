#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# explore in a guest of its own.

test_a_seeded_run_reaches_every_pair_with_no_false_alarm() {
	expect_exit 0 "$ZT" explore --seed 1 --count 40 -o found
	expect_text out '80 of 80 pairs of state and action reached'
	expect_text out '40 passed, 0 failed, 0 not judged'
	expect_equal "$(ls -A found)" ''
}

test_a_killed_qemu_leaves_its_workload_unjudged() {
	local status=0
	"$ZT" explore --seed 1 --count 8 --keep -o found >out 2>err &
	await_text found/1-2.case step
	kill -KILL "$(pgrep -P $! qemu)"
	wait $! || status=$?
	expect_equal "$status" 125
	expect_text out '7 passed, 0 failed, 1 not judged'
	"$ZT" show found/*.zt >shown
	expect_text shown 'QEMU was killed by signal 9'
}
