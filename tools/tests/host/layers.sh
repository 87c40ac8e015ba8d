#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The worked example, before it boots anything.

test_the_example_installs_nothing_unasked() {
	mkdir bin
	ln -s "$(command -v dirname)" bin
	expect_exit 2 env PATH="$PWD/bin" "$TOP/tools/examples/rocksdb-f2fs.sh" -o left
	expect_text err 'make example ARGS=--install'
	[ ! -e left ] || fail 'it went on'
}
