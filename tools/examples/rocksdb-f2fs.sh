#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Formats F2FS on a guest's ZNS namespace, runs db_bench on it, and leaves the timeline.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
ZT=${ZT:-$here/../../build/zonetest}
usage="usage: $0 [--install] [--kernel KERNEL] [-o DIR]"

die() {
	echo "example: $2" >&2
	exit "$1"
}

in_guest() {
	local out=$1 mount=/run/f2fs conventional=/dev/zonetest/f2fs-conventional
	mkfs.f2fs -q -f -m -c "$(realpath "$ZT_DEVICE")" "$conventional"
	mkdir "$mount"
	mount -t f2fs "$conventional" "$mount"
	"$ZT" record -d "$ZT_DEVICE" -d "$conventional" -o "$out/trace.zt" --layers -- \
		db_bench --db="$mount/db" --benchmarks=fillrandom,compact --num=50000 --value_size=800 \
		--write_buffer_size=4194304 --target_file_size_base=4194304 --max_background_jobs=4 \
		--compression_type=none --seed=1 --progress_reports=false
	cp "$mount/db/LOG" "$out/LOG"
	umount "$mount"
}

# Holds the timeline against RocksDB's own log, and against the bytes that reached the zones.
judge() {
	local out=$1 flushes compactions named data logged_flushes logged_compactions
	jq -r -f "$here/rocksdb-f2fs.jq" "$out/timeline.json" >"$out/totals"
	read -r flushes compactions named data <"$out/totals"
	rm "$out/totals"
	logged_flushes=$(grep -c '"event": "flush_started"' "$out/LOG" || true)
	logged_compactions=$(grep -c '"event": "compaction_started"' "$out/LOG" || true)
	echo "flushes:     $flushes traced, $logged_flushes in RocksDB's LOG"
	echo "compactions: $compactions traced, $logged_compactions in RocksDB's LOG"
	echo "file data:   $named of $data bytes written to zones belong to a named file"
	[ "$flushes" -gt 0 ] && [ "$flushes" = "$logged_flushes" ] &&
		[ "$compactions" -gt 0 ] && [ "$compactions" = "$logged_compactions" ] &&
		[ "$data" -gt 0 ] && [ $((named * 100)) -ge $((data * 95)) ]
}

out=example kernel=6.12 install=false
while [ $# -gt 0 ]; do
	case $1 in
	--install) install=true ;;
	--kernel | -o | --in-guest)
		[ $# -gt 1 ] || die 2 "$1 needs a value; $usage"
		case $1 in
		--kernel) kernel=$2 ;;
		-o) out=$2 ;;
		*)
			in_guest "$2"
			exit
			;;
		esac
		shift
		;;
	-h | --help) echo "$usage" && exit ;;
	*) die 2 "$usage" ;;
	esac
	shift
done

PATH=$PATH:/usr/sbin:/sbin
! "$install" || "$here/../setup.sh" rocksdb-tools f2fs-tools jq
for program in db_bench mkfs.f2fs jq; do
	command -v "$program" >/dev/null ||
		die 2 "there is no $program. To install rocksdb-tools, f2fs-tools and jq: make example ARGS=--install"
done

mkdir -p -- "$out"
folder=$(realpath -- "$out")
export ZT
"$ZT" vm --kernel "$kernel" --geometry f2fs -o "$folder" -- "$here/${0##*/}" --in-guest "$folder"
"$ZT" export "$folder/trace.zt" --format perfetto -o "$folder/timeline.json"
"$ZT" export "$folder/trace.zt" --format html -o "$folder/report.html"
echo
judge "$folder" || die 1 "the trace in $out does not account for the run"
echo "Open $out/timeline.json in ui.perfetto.dev or chrome://tracing, and $out/report.html in a browser."
