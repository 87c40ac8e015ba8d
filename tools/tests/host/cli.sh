#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The command line that every subcommand shares.

test_every_command_has_help_with_an_example() {
	local name count=0
	for name in $("$ZT" --help | sed -n 's/^  \([a-z]*\) .*/\1/p'); do
		expect_exit 0 "$ZT" "$name" --help
		expect_text out "usage: zonetest $name"
		expect_text out 'example:'
		count=$((count + 1))
	done
	[ "$count" -gt 0 ] || fail 'the overview lists no command'
}

test_mistakes_exit_2_and_name_the_nearest_word() {
	expect_exit 2 "$ZT"
	expect_exit 2 "$ZT" chekc
	expect_text err "did you mean 'check'?"
	expect_exit 2 "$ZT" check --al x
	expect_text err "did you mean '--all'?"
	expect_exit 2 "$ZT" check
	expect_text err 'an argument is missing'
	expect_exit 2 "$ZT" check no-such-trace
	expect_text err no-such-trace
}

test_a_full_standard_output_is_no_success() {
	expect_exit 0 "$ZT" --version
	expect_text out 'zonetest '
	! "$ZT" --version >/dev/full 2>err || fail 'it exited 0'
	expect_text err 'No space left'
}
