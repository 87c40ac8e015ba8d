#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Runs the parts of "make check" side by side, about one for each core, and adds up their results.
# PARTS='unit cases-6.1' picks parts. Logs and case results stay in BUILD/check.
set -u

build=${1:-build}
logs=$build/check
ZT=$(realpath "$build/zonetest")
export ZT

# The longest parts come first, so that the cores finish together.
all_parts='cases-6.12 cases-latest cases-6.1 boot guest-6.12 guest-latest guest-6.1 drives sanitized host unit lint'

make_alone() {
	MAKEFLAGS='' "${MAKE:-make}" -s -j1 BUILD="$build" "$@"
}

every_geometry() {
	local file names=default
	for file in vm/geometries/*.geometry; do
		file=$(basename "$file" .geometry)
		[ "$file" = default ] || names+=,$file
	done
	echo "$names"
}

run_part() {
	case $1 in
	cases-*) "$ZT" run --kernel "${1#cases-}" --jobs 1 -o "$logs/$1" ;;
	guest-*)
		# These tests judge zonetest and not the kernel, so they go without its slow memory checks.
		"$ZT" vm --kernel "${1#guest-}" --geometry "$(every_geometry)" --append slub_debug=- -- \
			tools/tests/lib.sh tools/tests/guest/*.sh
		;;
	host | boot) tools/tests/lib.sh "tools/tests/$1"/*.sh ;;
	drives) tools/tests/drives.sh quick "$logs/drives" ;;
	unit) make_alone unit ;;
	sanitized) make_alone unit-sanitized ;;
	lint) make_alone -k -j"$(nproc)" lint && echo '1 passed, 0 failed' ;;
	*) echo "unknown part '$1'; the parts are: $all_parts" && false ;;
	esac
}

# A part that ends badly, or without its totals, counts as one failure at least.
finish_part() {
	local part=$1 status=$2 seconds=$3 passed failed skipped
	read -r passed failed skipped < <(sed -nE \
		's/^([0-9]+) passed, ([0-9]+) failed(, ([0-9]+) skipped)?$/\1 \2 \4/p' "$logs/$part.log" | tail -n 1)
	if [ "$status" != 0 ] || [ -z "$passed" ]; then
		[ "${failed:-0}" != 0 ] || failed=1
		grep -vE '^(ok|PASS) ' "$logs/$part.log" | tail -n 200
	fi
	echo "${passed:-0} $failed ${skipped:-0}" >"$logs/$part.totals"
	printf '%-13s %4ds  passed: %s  failed: %s  skipped: %s\n' "$part" "$seconds" "${passed:-0}" "$failed" "${skipped:-0}"
}

work_through() {
	local part started
	for part in "$@"; do
		mkdir "$logs/$part.claimed" 2>/dev/null || continue
		started=$SECONDS
		run_part "$part" >"$logs/$part.log" 2>&1 </dev/null
		finish_part "$part" $? $((SECONDS - started))
	done
}

read -ra parts <<<"${PARTS:-$all_parts}"
rm -rf "$logs"
mkdir -p "$logs"
# Background jobs would ignore Ctrl-C, which a pipeline's members do not.
lanes() {
	if [ "$1" -gt 0 ]; then
		work_through "${parts[@]}" >&3 | lanes $(($1 - 1))
	elif [[ " ${parts[*]} " = *' lint '* ]]; then
		# Nothing in the linters can time out, so they get the time in which the guests are idle.
		renice -n 19 -p "$BASHPID" >/dev/null
		work_through lint >&3
	fi
}
lanes "$(($(nproc) < ${#parts[@]} ? $(nproc) : ${#parts[@]}))" 3>&1

for part in "${parts[@]}"; do
	cat "$logs/$part.totals" || echo 0 1 0
done | awk '{ passed += $1; failed += $2; skipped += $3 }
	END { print passed " passed, " failed " failed, " skipped " skipped"; exit failed > 0 }'
