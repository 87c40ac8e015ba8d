#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# zonetest check, on a recorded trace.

recorded=$TOP/framework/tests/data/both-routes-6.12.zt

test_a_healthy_trace_passes_from_a_file_or_a_pipe() {
	expect_exit 0 "$ZT" check "$recorded"
	expect_text out PASS
	expect_exit 0 "$ZT" check - <"$recorded"
}

test_another_cases_expected_file_names_the_first_difference() {
	expect_exit 1 "$ZT" check "$recorded" "$TOP/expected/append/concurrent.expect"
	expect_text out 'append/concurrent.expect:'
	expect_text out "a step named 'burst'"
	[ "$(wc -l <out)" -lt 25 ] || fail 'the report is too long'
}

test_a_cut_off_trace_never_passes() {
	head -c -1 "$recorded" >cut.zt
	expect_exit 125 "$ZT" check cut.zt
	expect_text out evidence.incomplete
}

test_a_mistake_in_the_expected_file_is_bad_input() {
	printf '\xef\xbb\xbfin block\r\n\tnone block.requeu' >x.expect
	expect_exit 2 "$ZT" check "$recorded" x.expect
	expect_text err "x.expect:2:7: unknown"
	expect_text err "block.requeue"
}

# Each of these once failed a healthy kernel; its name says how.
test_rare_but_legal_behaviour_passes() {
	local trace
	for trace in "$TOP"/framework/tests/data/healthy/*.zt; do
		expect_exit 0 "$ZT" check "$trace"
	done
}
