#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The upper layers' probes, on zoned F2FS.

# Leaves a full zone that is garbage but for sub/old, whose name the kernel then forgets.
age_file_system() {
	mkdir "$1/sub"
	dd if=/dev/zero of="$1/sub/old" bs=256K count=1 conv=fsync status=none
	dd if=/dev/zero of="$1/filler" bs=1M count=13 conv=fsync status=none
	rm "$1/filler"
	umount "$1"
	mount -t f2fs /dev/zonetest/f2fs-conventional "$1"
}

test_every_layer_is_seen_and_every_byte_has_its_file() {
	local workload=${ZT%/*}/layers-workload
	mkfs.f2fs -q -f -m -c "$(realpath /dev/zonetest/f2fs)" /dev/zonetest/f2fs-conventional
	mkdir 'a mount'
	mount -t f2fs /dev/zonetest/f2fs-conventional 'a mount'
	trap 'umount "a mount"' EXIT
	age_file_system 'a mount'

	# Unmounting makes F2FS send the zone resets that it has put off.
	# shellcheck disable=SC2016 # the inner shell expands these
	expect_exit 0 "$ZT" record -d /dev/zonetest/f2fs -o trace.zt --binary "$workload" \
		--function job --function write_file -- \
		sh -c '"$0" "$1" && umount "$1" && mount -t f2fs "$2" "$1"' \
		"$workload" 'a mount' /dev/zonetest/f2fs-conventional
	expect_no_text err skipped
	expect_exit 0 "$ZT" check trace.zt "$TOP/tools/tests/data/layers.expect"

	"$ZT" export trace.zt --format perfetto -o timeline.json
	jq -r '.traceEvents | (map(select(.ph == "X" and .cat == "File data" and (.args.file // "" | test("sub/|doomed"))))
			| group_by([.args.file, .args.op])[]
			| "\(.[0].args.file) \(.[0].args.op) \(map(.args.bytes) | add / 1024)"),
		(map(select(.name == "f2fs.zone-reset").args.sector | tonumber) | sort) ==
		(map(select(.cat == "Block layer" and .name == "reset").args.sector) | sort)' \
		timeline.json >files
	diff - files <<-'END'
		doomed write 8
		sub/<two> "2" write 256
		sub/old read 256
		sub/old write 256
		sub/renamed read 64
		sub/renamed write 256
		true
	END
}
