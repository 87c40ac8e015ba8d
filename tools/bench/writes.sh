#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The executor's work for each untraced 4 KiB passthrough write at depth 32, against fio's. The
# guest has one CPU, and the kernel's CPU time there counts instructions. Each program runs at two
# lengths, so that its start-up cancels out.
set -euo pipefail
ZT=$(realpath "${ZT:-$(dirname "$0")/../../build/zonetest}")
export ZT
short=3200
long=35200

if [ "${1:-}" != --in-guest ]; then
	exec "$ZT" vm --icount --geometry large --kernel "${KERNEL:-6.12}" -- "$0" --in-guest
fi

node=$(realpath "$ZT_DEVICE")
generic=/dev/$(basename "/sys/block/${node#/dev/}"/device/ng*)
cd "$(mktemp -d)"

# One submitter on one queue, so that writes to one zone arrive in order.
ours() {
	printf '%s\n' 'zone a=0' 'readback off' 'step s' "write a 4K x$1 depth=32" "state a implicit wp=$1*4K" >writes.case
	"$ZT" execute -q writes.case --device "$node" --destroy-data
}

peer() {
	fio --name=writes "--filename=$generic" --ioengine=io_uring_cmd --cmd_type=nvme --rw=write \
		--bs=4k --iodepth=32 "--number_ios=$1" --gtod_reduce=1 --minimal --output=fio.txt
}

# cpu_time PROGRAM WRITES: in milliseconds, which are millions of instructions.
cpu_time() {
	local TIMEFORMAT='%3U %3S' user system
	blkzone reset "$node"
	{ time "$@"; } 2>time.txt
	blkzone report -c 1 "$node" | grep -q "wptr $(printf '0x%06x' $(($2 * 8)))" || {
		echo "$1 did not make $2 writes" >&2
		return 1
	}
	read -r user system < <(tail -n 1 time.txt)
	echo $((10#${user/./} + 10#${system/./}))
}

cost() {
	local few many
	cpu_time "$1" 32 >/dev/null
	few=$(cpu_time "$1" $short)
	many=$(cpu_time "$1" $long)
	echo $(((many - few) * 1000000 / (long - short)))
}

shopt -s inherit_errexit
our_cost=$(cost ours)
peer_cost=$(cost peer)
awk -v ours="$our_cost" -v peer="$peer_cost" 'BEGIN {
	printf "untraced passthrough writes against fio: %.2fx (at most 1.0x); ", ours / peer
	printf "%d and %d instructions\n", ours, peer }'
