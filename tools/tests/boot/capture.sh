#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The capture under load: nothing is lost where the kernel skips programs.

# The invariants hold each landing that BPF saw against its CQE's.
loses_nothing() {
	expect_exit 0 "$ZT" run --kernel "$1" "$TOP/tools/tests/data/load"
	expect_equal "$(tail -n 1 out)" '2 passed, 0 failed, 0 skipped'
	"$ZT" show --kind lost results/load/two-devices/trace.zt >facts
	grep -E 'rescued=[1-9]' facts || fail 'the kernel skipped no program, so the test shows nothing'
}

# 6.12 has no tracepoints for zone write plugs, so the probes there are on functions.
test_a_preempted_function_probe_loses_nothing() {
	expect_exit 0 "$ZT" run --kernel 6.12 --append preempt=full --jobs 1 --repeat "${ROUNDS:-20}" \
		block/submitters-keep-their-zones-in-order
}

test_100000_appends_lose_nothing_on_6_1() {
	loses_nothing 6.1
}

test_100000_appends_lose_nothing_on_6_12() {
	loses_nothing 6.12
}

test_100000_appends_lose_nothing_on_latest() {
	loses_nothing latest
}
