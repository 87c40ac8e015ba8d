#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Runs fuzzers one after another, from the top of the checkout: run.sh FOLDER SECONDS NAME...
# Each keeps its corpus, its log and any finding in FOLDER.
set -u
shopt -s nullglob

folder=$1 seconds=$2
shift 2
data=framework/tests/data

# Under the sanitizers an input's cost follows its length, so long seeds are cut.
seeds_of() {
	longest=2048
	case $1 in
	case) seeds=(cases/*/*.case) ;;
	expected) seeds=(expected/*/*.expect "$data"/*.expect) ;;
	profile) seeds=(expected/*.profile expected/*/*.profile) ;;
	trace) seeds=(tools/fuzz/seeds/*.zt) longest=12288 ;;
	blktrace) seeds=("$data"/blktrace/*.blktrace.*) ;;
	blkparse) seeds=("$data"/blktrace/*.txt) ;;
	esac
}

# The default of 256 MiB makes every allocation touch new pages.
export ASAN_OPTIONS=${ASAN_OPTIONS:-quarantine_size_mb=16}

status=0
for name in "$@"; do
	corpus=$folder/$name-corpus log=$folder/$name.log
	mkdir -p "$corpus"
	seeds_of "$name"
	for seed in "${seeds[@]}"; do
		head -c "$longest" "$seed" >"$corpus/${seed//\//-}"
	done
	if "$folder/$name-fuzzer" -max_total_time="$seconds" -timeout=20 -close_fd_mask=2 \
		-max_len="$longest" -entropic_scale_per_exec_time=1 \
		-artifact_prefix="$folder/$name-" "$corpus" >"$log" 2>&1; then
		echo "$name: no finding; $(tail -n 1 "$log")"
	else
		status=1
		echo "$name: FINDING; the log is $log"
		grep -E -m 12 'ERROR|runtime error|^ +#[0-9] |Test unit written' "$log"
	fi
done
exit $status
