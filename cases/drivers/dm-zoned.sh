#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Writes blocks out of order through dm-zoned, has them reclaimed, and compares them with a copy.
set -eu

# format ZONE SUPER-BLOCK: one of the two sets of metadata, with an empty map and empty bitmaps.
format() {
	echo "$2" | base64 -d >metadata
	truncate -s 4K metadata
	head -c 4K /dev/zero | tr '\0' '\377' >>metadata
	truncate -s 264K metadata
	dd if=metadata of="$ZT_DEVICE" bs=1M seek="$1" oflag=direct status=none
}

# Each is a struct dmz_super of version 1, for 64 zones of 1M with 4 in reserve.
format 0 REJaRAEAAAABAAAAAAAAAAAAAAAAAAAAQgAAAAQAAAA6AAAAAQAAAEAAAACFPx6P
format 1 REJaRAEAAAABAAAAAAAAAAABAAAAAAAAQgAAAAQAAAA6AAAAAQAAAEAAAAAqGKu5
dmsetup create --noudevsync zoned --table "0 131072 zoned $ZT_DEVICE"
trap 'dmsetup remove --noudevsync zoned' EXIT
node=/dev/dm-$(dmsetup info -c --noheadings -o minor zoned)
truncate -s 8M copy
# These need more conventional zones than there are, so some must move to sequential ones.
for block in 40 7 300 600 850 1100 1400 1600 1900 41; do
	head -c 8K /dev/urandom >data
	dd if=data of=copy bs=4K seek=$block conv=notrunc status=none
	dd if=data of="$node" bs=4K seek=$block oflag=direct status=none
done
dd if="$node" bs=1M count=8 iflag=direct status=none | cmp - copy
