#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# replay without a device.

test_replay_boots_a_guest_when_it_has_no_device() {
	cp "$TOP/framework/tests/data/both-routes-6.1.zt" "it's a trace"
	expect_exit 2 "$ZT" replay "it's a trace" --destroy-data
	# The kernel is missing, so an attempt to boot would give another message.
	expect_exit 2 "$ZT" replay "$TOP/Makefile" --kernel ./none
	expect_text err 'not a trace'
	expect_exit 0 "$ZT" replay - --fast --timeout 100 <"it's a trace"
	expect_text out '8 append'
	expect_text out 'failed as in the trace: 2'
	expect_text out 'zones that end as in the trace'
}

# This geometry's file lies in a folder below the others. The default drive has larger zones.
test_the_guest_gets_the_geometry_of_the_case() {
	small_case short $'geometry null_blk-short-zone\nroute block' 'write a 8K'
	expect_exit 0 "$ZT" run t
	expect_exit 0 "$ZT" replay results/t/short/trace.zt --fast
	expect_text out nullb
}
