#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Runs zonetest against each seeded kernel fault, and tabulates which are caught.
set -euo pipefail

here=$(dirname "$(readlink -f "$0")")
top=$(readlink -f "$here/../..")
zonetest=${ZT:-$top/build/zonetest}
out=$top/build/mutants
set=invented
mode=run
jobs=1
kernel=
faults=()
declare -A kind_of part_of
declare -A explore_seconds=([invented]=60 [history]=300)

die() {
	echo "mutants: $*" >&2
	exit 2
}

usage() {
	die "usage: run.sh [--set invented|history] [--mode run|explore] [--jobs N] [--kernel PATH] [-o DIR] [FAULT...]"
}

parse_options() {
	while [ $# -gt 0 ]; do
		case $1 in
		--set) set=${2-} ;;
		--mode) mode=${2-} ;;
		--jobs) jobs=${2-} ;;
		--kernel) kernel=${2-} ;;
		-o) out=${2-} ;;
		-*) usage ;;
		*)
			[[ " ${faults[*]} " = *" $1 "* ]] || faults+=("$1")
			shift
			continue
			;;
		esac
		[ -n "${2-}" ] || usage
		shift 2
	done
	[[ $set =~ ^(invented|history)$ ]] || die "the set is invented or history, not '$set'"
	[[ $mode =~ ^(run|explore)$ ]] || die "the mode is run or explore, not '$mode'"
	[[ $jobs =~ ^[1-9][0-9]{0,3}$ ]] || die "jobs is a number from 1 to 9999, not '$jobs'"
	[ -x "$zonetest" ] || die "there is no $zonetest: run make"
}

choose_faults() {
	local name kind part all=() list=$here/faults.txt

	[ "$set" = invented ] || list=$here/history.txt
	while read -r name kind part _; do
		kind_of[$name]=$kind
		part_of[$name]=$part
		all+=("$name")
	done < <(grep '^[a-z]' "$list")
	[ ${#faults[@]} -gt 0 ] || faults=("${all[@]}")
	for name in "${faults[@]}"; do
		[[ $name && ${kind_of[$name]-} ]] || die "no fault is named '$name': see $list"
	done
}

# A saved verdict holds only for the same kernel, program, cases, expected files and geometries.
inputs_hash() {
	local image=$kernel

	[ ! -d "$kernel" ] || image=$kernel/vmlinux
	[ -f "$image" ] || die "there is no kernel at $image"
	{
		cat "$image" "$zonetest"
		cd "$top"
		find cases expected vm/geometries -type f -print0 |
			LC_ALL=C sort -z | xargs -0r sha256sum
	} | sha256sum | cut -c1-12
}

# boot FOLDER FAULTS GUESTS [ARGUMENT...]: one run with that comma list of faults; its exit status.
boot() {
	local folder=$1 on=$2 command=(run --jobs "$3" "${@:4}")

	[ "$mode" = run ] || command=(explore --seed 1 --time "${explore_seconds[$set]}" --fail-fast --shrink-time 20)
	rm -rf "$folder"
	mkdir -p "$folder"
	"$zonetest" "${command[@]}" --kernel "$kernel" --append "zt_fault=$on" \
		-o "$folder/results" </dev/null >"$folder/log" 2>&1
}

# cases_with VERDICT FOLDER: the cases of that run whose verdict matches the pattern.
cases_with() {
	awk -v verdict="^($1)$" '/^[A-Z]/ && $1 ~ verdict && !seen[$2]++ { print $2 }' "$2/log"
}

run_control() {
	local folder=$store/control status=0

	[ ! -f "$folder/passed" ] || return 0
	echo "Control run, with no fault" >&2
	boot "$folder" none "$jobs" --fail-fast || status=$?
	if [ "$status" != 0 ]; then
		tail -n 20 "$folder/log" >&2
		echo "mutants: the control run exited $status, so a failure would prove nothing: $folder/log" >&2
		exit 125
	fi
	touch "$folder/passed"
}

# Counts the commands that a case sends: each line times its zones, its xN and its repeat blocks.
count_commands() {
	awk 'BEGIN { rounds[depth = 0] = 1 }
	{ sub(/#.*/, ""); while (sub(/^[ \t]*when[ \t]+[^ \t]+/, "")); }
	$1 ~ /^(race|batch|link|repeat)$/ {
		depth++
		rounds[depth] = rounds[depth - 1] * ($1 == "repeat" ? $2 : 1)
	}
	$1 == "end" { depth-- }
	$1 ~ /^(append|write|read|flush|open|close|finish|reset|offline|report|set|zrwa|nvme)(-|$)/ {
		times = 1 + gsub(/,/, ",", $2)
		for (i = 2; i <= NF; i++)
			if (sub(/^x=?/, "", $i) && $i ~ /^[0-9]+$/)
				times *= $i
		total += times * rounds[depth]
	}
	END { print total + 0 }' "$1"
}

# Prints "COMMANDS CASE" for the failure in a folder, with - for what is unknown.
catcher() {
	local folder=$1 found

	if [ "$mode" = run ]; then
		found=$(cases_with FAIL "$folder" | sed -n 1p)
		echo "- ${found:--}"
		return
	fi
	found=$(find "$folder" -name '*.case' -printf '%P\n' | LC_ALL=C sort | sed -n 1p)
	if [ -n "$found" ]; then
		echo "$(count_commands "$folder/$found") $found"
	else
		echo "- -"
	fi
}

save_verdict() {
	echo "$2" >"$store/$1/verdict.tmp"
	mv "$store/$1/verdict.tmp" "$store/$1/verdict"
	[[ $2 = undecided* ]] || echo "$1: $(describe "$1")" >&2
}

# try_fault NAME VERDICT [CASE...]: runs one fault alone. It gets VERDICT if those cases pass.
try_fault() {
	local name=$1 verdict="$2 - -" folder=$store/$1 status=0 broken

	shift 2
	boot "$folder" "$name" 1 --fail-fast "$@" || status=$?
	# A broken case proves nothing, but it must not hide a failure behind it.
	if [[ $mode:$status = run:125 && $(cases_with BROKEN "$folder") ]]; then
		status=0
		boot "$folder" "$name" 1 "$@" || status=$?
	fi
	broken=$(cases_with BROKEN "$folder" | sed -n 1p)
	case $status:$broken in
	0:*) ;;
	1:*) verdict="caught $(catcher "$folder")" ;;
	125:?*) verdict="broken - $broken" ;;
	*) verdict="unjudged - $status" ;;
	esac
	save_verdict "$name" "$verdict"
}

# A case that has caught the fault before saves a run of the whole suite.
try_last_catcher() {
	local case

	case=$(awk -v name="$1" '$1 == name { print $2 }' "$here/catchers.txt")
	if [ -n "$case" ]; then
		try_fault "$1" undecided "$case"
	else
		mkdir -p "$store/$1"
		save_verdict "$1" "undecided - -"
	fi
}

describe() {
	local verdict commands detail

	read -r verdict commands detail <"$store/$1/verdict"
	case $verdict:$commands:$detail in
	survived:*) echo "SURVIVED" ;;
	broken:*) echo "NOT JUDGED (it breaks $detail)" ;;
	unjudged:*) echo "NOT JUDGED (exit $detail)" ;;
	caught:-:-) echo "caught, with no case named" ;;
	caught:-:*) echo "caught by $detail" ;;
	*) echo "caught by $detail (commands: $commands)" ;;
	esac
}

# faults_with PATTERN NAME...: those whose saved verdict matches. One never tried has "none".
faults_with() {
	local name verdict

	for name in "${@:2}"; do
		verdict=none
		[ ! -f "$store/$name/verdict" ] || read -r verdict _ <"$store/$name/verdict"
		[[ ! $verdict =~ ^($1)$ ]] || echo "$name"
	done
}

# for_each 'NAME...' FUNCTION [ARGUMENT...]: calls it with each name first, some at a time.
for_each() {
	local name running=0

	for name in $1; do
		if [ "$running" -ge "$jobs" ]; then
			wait -n
			running=$((running - 1))
		fi
		"$2" "$name" "${@:3}" &
		running=$((running + 1))
	done
	wait
}

# try_together NAME...: the whole suite is slow, so these faults share one run of it. What fails
# there is tried on each of them alone, and those that pass it share the next run.
try_together() {
	local folder=$store/together status=0 name failed left

	if [ $# -le 1 ]; then
		for_each "$*" try_fault survived
		return
	fi
	echo "The whole suite, with these together: $*" >&2
	boot "$folder" "$(tr ' ' , <<<"$*")" "$jobs" || status=$?
	if [ "$status" = 0 ]; then
		for name; do
			save_verdict "$name" "survived - -"
		done
		return
	fi
	mapfile -t failed < <(cases_with 'FAIL|BROKEN' "$folder")
	[ ${#failed[@]} = 0 ] || for_each "$*" try_fault undecided "${failed[@]}"
	mapfile -t left < <(faults_with undecided "$@")
	if [ ${#left[@]} -lt $# ]; then
		try_together "${left[@]}"
	else
		# No single fault explains that run, for example because the guest did not boot.
		try_together "${@:1:$#/2}"
		try_together "${@:$#/2+1}"
	fi
}

try_faults() {
	local open undecided

	open=$(faults_with 'none|broken|unjudged' "${faults[@]}")
	if [ "$mode" = explore ]; then
		for_each "$open" try_fault survived
		return
	fi
	for_each "$open" try_last_catcher
	mapfile -t undecided < <(faults_with undecided "${faults[@]}")
	try_together "${undecided[@]}"
}

print_table() {
	local name

	printf '%-29s %-11s %s\n' FAULT KIND RESULT
	for name in "${faults[@]}"; do
		printf '%-29s %-11s %s\n' "$name" "${kind_of[$name]}" "$(describe "$name")"
	done
	echo "Logs and traces: $store"
}

# print_share PART TARGET: fails when the share of that part's faults caught is under the target.
print_share() {
	local name target=$2 label=

	[ "$1" = all ] || label="$1: "
	for name in "${faults[@]}"; do
		[[ $1 != all && ${part_of[$name]} != "$1" ]] || cat "$store/$name/verdict"
	done | sort -k2,2n | awk -v target="$target" -v label="$label" '
	{ count[$1]++ }
	$2 != "-" { size[++n] = $2 }
	END {
		if (!NR)
			exit
		if (n)
			print "Median commands in a saved case:", (size[int((n + 1) / 2)] + size[int(n / 2) + 1]) / 2
		printf "%s%d of %d caught (%.1f%%, target %d%%), %d survived, %d not judged\n", label,
			count["caught"], NR, 100 * count["caught"] / NR, target, count["survived"],
			count["unjudged"] + count["broken"]
		exit (100 * count["caught"] < target * NR)
	}'
}

parse_options "$@"
choose_faults
[ -n "$kernel" ] || kernel=$("$here/build.sh")
hash=$(inputs_hash)
mkdir -p "$out/$mode-$hash"
store=$(readlink -f "$out/$mode-$hash")
exec 9>"$store/lock"
flock -n 9 || die "another run is using $store"
run_control
try_faults
if [ "$(inputs_hash)" != "$hash" ]; then
	mv -T "$store" "$store.mixed-$$"
	die "the kernel, the program or a case changed during the run; its verdicts are set aside in $store.mixed-$$"
fi
print_table
status=0
case $mode:$set in
run:invented) print_share all 95 || status=1 ;;
explore:invented) print_share all 92 || status=1 ;;
explore:history) print_share all 50 || status=1 ;;
*)
	print_share training 90 || status=1
	print_share held-out 75 || status=1
	print_share fresh 75 || status=1
	;;
esac
[ "$status" = 0 ]
