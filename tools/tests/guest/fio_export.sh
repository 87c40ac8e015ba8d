#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# fio replays an exported log on a zoned device.

# The trace appends 96K to zone 1 and writes 32K to zone 2. Then it resets zone 1 and appends
# again, which fio cannot follow, as the export says.
test_fio_replays_appends_and_writes_up_to_a_reset() {
	"$ZT" export "$TOP/framework/tests/data/blktrace/refill.zt" --format fio -o log 2>notes
	expect_text notes "written again after a reset"
	awk '$2 == "write" && written[$3]++ { exit } { print }' log >first
	blkzone reset "$ZT_DEVICE"
	fio --name=replay --read_iolog=first --replay_redirect="$ZT_DEVICE" --direct=1 >report
	expect_text report "issued rwts: total=5,24,0,1"
	expect_equal "$(blkzone report -c 4 "$ZT_DEVICE" | grep -o 'wptr 0x[0-9a-f]*' | xargs)" \
		"wptr 0x000000 wptr 0x0000c0 wptr 0x000040 wptr 0x000000"
	blkzone reset "$ZT_DEVICE"
}
