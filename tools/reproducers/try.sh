#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Runs the C reproducer of each known fault on a kernel that has the fault, and on one that lacks it.
#   [DEBUG_KERNEL=BUILD-FOLDER] [ZLOOP_MODULES=FOLDER] tools/reproducers/try.sh [FAULT...]
set -uo pipefail

top=$(readlink -f "$(dirname "$0")/../..")
zonetest=${ZT:-$top/build/zonetest}
out=$top/build/reproducers
tried=0
shown=0

# run FAULT GEOMETRY KERNEL: the program's exit status, or that of zonetest if the guest dies.
run() {
	local kernel=$3 geometry=$2 more=()

	[ "$kernel" != debug ] || kernel=$DEBUG_KERNEL
	[[ $1 != zloop-* ]] || more=(--module "$ZLOOP_MODULES/$kernel/zloop.ko")
	[[ $geometry != */* ]] || geometry=$top/$geometry
	# shellcheck disable=SC2016 # the guest's shell expands these
	timeout 300 "$zonetest" vm --kernel "$kernel" --geometry "$geometry" "${more[@]}" -- \
		sh -c 'exec "$0" --destroy-data "$ZT_DEVICE"' "$out/$1" </dev/null >"$out/$1.$3.log" 2>&1
}

# try FAULT CASE GEOMETRY BAD GOOD PATTERN: prints what went wrong, or nothing.
try() {
	local case=$2 status=0

	[ "$case" != - ] || case=kernel-faults/$1
	if ! "$zonetest" reproduce "$case" -o "$out/$1.c" 2>"$out/$1.log" ||
		! cc -Wall -Werror -o "$out/$1" "$out/$1.c" -luring 2>"$out/$1.log"; then
		echo "no program: $out/$1.log"
		return
	fi
	run "$1" "$3" "$4" || status=$?
	if [[ $status = [02] ]] || ! grep -Eq "$6" "$out/$1.$4.log"; then
		echo "it does not show on $4 (exit $status): $out/$1.$4.log"
	elif [ "$5" != - ] && ! run "$1" "$3" "$5"; then
		echo "it does not exit 0 on $5: $out/$1.$5.log"
	fi
}

mkdir -p "$out"
while read -r fault case geometry bad good pattern; do
	[[ $# = 0 || " $* " = *" $fault "* ]] || continue
	needed=
	[ "$bad" != debug ] || needed=DEBUG_KERNEL
	[[ $fault != zloop-* ]] || needed=ZLOOP_MODULES
	if [[ $needed && ! ${!needed-} ]]; then
		printf '%-35s %s\n' "$fault" "not tried: set $needed"
		continue
	fi
	trouble=$(try "$fault" "$case" "$geometry" "$bad" "$good" "$pattern")
	printf '%-35s %s\n' "$fault" "${trouble:-ok}"
	tried=$((tried + 1))
	[ -n "$trouble" ] || shown=$((shown + 1))
done < <(grep '^[a-z]' "$top/tools/reproducers/trials.txt")
echo "$shown of $tried reproducers tell the kernels apart"
[[ $tried != 0 && $shown = "$tried" ]]
