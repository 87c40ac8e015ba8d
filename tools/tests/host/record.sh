#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# record refuses bad input before it traces anything.

# refused MESSAGE OPTION...
refused() {
	expect_exit 2 "$ZT" record "${@:2}"
	expect_text err "$1"
}

test_bad_options_are_refused() {
	echo earlier >t.zt
	refused 'name a device with -d'
	refused missing -d ./missing -o t.zt
	refused 'list.txt' -I list.txt
	refused "did you mean 'zone-reset'" -d ./missing -a zone-rest
	refused "did you mean 'block.issue'" -d ./missing --events block.isue
	refused 'not hexadecimal from 1 to 7fffff' -d ./missing -A 800000
	refused 'not none (1), rt (2)' -d ./missing --prio-mask 16
	refused 'not zt, blktrace or blktrace2' -d ./missing --format text
	refused 'can be at most 1G' -d ./missing -b 4294967296 -n 4294967296
	refused 'a time above 0' -d ./missing -w 0
	refused 'Ctrl-C' -d ./missing -k
	expect_equal "$(<t.zt)" earlier
}
