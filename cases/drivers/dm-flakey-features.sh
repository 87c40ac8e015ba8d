#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Writes the first block of zone a through each of dm-flakey's features for writes.
# shellcheck disable=SC2154 # zonetest sets ZT_ZONE_a.
set -eu

# down FEATURE...: a dm-flakey over zone a that is never up. Its node is in $node.
down() {
	dmsetup create --noudevsync flakey --table \
		"0 $((ZT_ZONE_SIZE / 512)) flakey $ZT_DEVICE $((ZT_ZONE_a / 512)) 0 1 $# $*"
	node=/dev/dm-$(dmsetup info -c --noheadings -o minor flakey)
}

reset_and_remove() {
	blkzone reset "$node"
	dmsetup remove --noudevsync flakey
}

write_block() {
	dd if=intact of="$node" bs=4K oflag=direct status=none
}

is_empty() {
	blkzone report -o $((ZT_ZONE_a / 512)) -c 1 "$ZT_DEVICE" | grep -q '(em)'
}

trap 'dmsetup remove --noudevsync flakey 2>/dev/null || :' EXIT
head -c 4K /dev/zero | tr '\0' a >intact
sed 's/a/Z/32' intact >spoilt

down corrupt_bio_byte 32 w 90 0
write_block
dd if="$ZT_DEVICE" bs=4K count=1 skip="$ZT_ZONE_a" iflag=direct,skip_bytes status=none | cmp - spoilt
reset_and_remove

down drop_writes
write_block
is_empty
reset_and_remove

down error_writes
if write_block; then
	echo "error_writes let a write pass" >&2
	exit 1
fi
is_empty
reset_and_remove
