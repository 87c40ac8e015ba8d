#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# explore in a guest of its own.

test_a_seeded_run_reaches_every_pair_with_no_false_alarm() {
	expect_exit 0 "$ZT" explore --seed 1 --count 40 -o found
	expect_text out '80 of 80 pairs of state and action reached'
	expect_text out '40 passed, 0 failed, 0 not judged'
	expect_equal "$(ls -A found)" ''
}
