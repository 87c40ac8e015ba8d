#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Runs the test_* functions of the given files: tools/tests/lib.sh FILE...
# Each test runs under "set -e" in an empty folder, with $ZT (the program), $TOP (the checkout)
# and the helpers below. ONLY=PATTERN picks tests by name.
# In a guest: build/zonetest vm -- tools/tests/lib.sh tools/tests/guest/FILE.sh

TOP=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
ZT=${ZT:-$TOP/build/zonetest}
export TOP ZT

fail() {
	echo "$*" >&2
	exit 1
}

# expect_exit STATUS COMMAND...: leaves the command's output in the files out and err.
expect_exit() {
	local wanted=$1 status=0
	shift
	"$@" >out 2>err || status=$?
	[ "$status" = "$wanted" ] || fail "'$*' exited $status, not $wanted: $(tail -n 25 out err)"
}

# expect_text FILE TEXT
expect_text() {
	grep -qF -- "$2" "$1" || fail "no '$2' in $1: $(head -n 40 "$1")"
}

# expect_no_text FILE TEXT
expect_no_text() {
	[ -f "$1" ] || fail "there is no $1"
	! grep -F -- "$2" "$1" || fail "'$2' is in $1"
}

# expect_equal OBSERVED WANTED
expect_equal() {
	[ "$1" = "$2" ] || fail "got '$1', not '$2'"
}

# await_text FILE PATTERN
await_text() {
	for _ in {1..1200}; do
		! grep -qs -- "$2" "$1" || return 0
		sleep 0.05
	done
	fail "no '$2' came to $1: $(cat "$1")"
}

# mock NAME SHELL-TEXT: a program in the folder "bin".
mock() {
	mkdir -p bin
	printf '#!/bin/sh\n%s\n' "$2" >"bin/$1"
	chmod +x "bin/$1"
}

# without_room KIB COMMAND...: stands in for a full disk, as no file can grow past KIB.
# All its output goes to standard error.
without_room() (
	trap '' XFSZ
	(ulimit -f "$1" && exec "${@:2}") 2>&1 | cat >&2
)

# small_case NAME HEADER-LINE STEP-LINE...: t/NAME.case, judged by the invariants.
small_case() {
	mkdir -p t
	printf '%s\n' "title $1" "$2" 'zone a' 'step s' "${@:3}" >"t/$1.case"
	echo invariants >"t/$1.expect"
}

# at_exit COMMAND: shell text to run when the test ends, before what was asked for earlier.
at_exit() {
	undo="$1; ${undo:-}"
	trap 'eval "$undo"' EXIT
}

# own_disk SETTING=VALUE...: in a guest, sets $disk to a null_blk that lasts as long as the test,
# or until "rmdir $config".
own_disk() {
	local setting
	config=/sys/kernel/config/nullb/own$((++own_disks))
	modprobe null_blk nr_devices=0
	mountpoint -q /sys/kernel/config || mount -t configfs none /sys/kernel/config
	mkdir "$config"
	at_exit "[ ! -d $config ] || rmdir $config"
	for setting in size=64 blocksize=4096 irqmode=0 "$@" power=1; do
		echo "${setting#*=}" >"$config/${setting%=*}"
	done
	disk=/dev/${config##*/}
	[ -b "$disk" ] || disk=/dev/nullb$(<"$config/index")
}

# small_folder SIZE: in a guest, makes the folder "small", which holds no more than SIZE.
small_folder() {
	mkdir small
	mount -t tmpfs -o "size=$1" none small
	at_exit 'umount small'
}

run_test() {
	local file=$1 name=$2 folder=$3
	(
		set -eE -o pipefail
		trap 'echo "line $LINENO: $BASH_COMMAND failed" >&2' ERR
		# shellcheck source=/dev/null
		. "$file"
		cd "$folder"
		"$name"
	) </dev/null >"$folder.log" 2>&1
}

run_files() {
	local passed=0 failed=0 file name folder status started
	for file in "$@"; do
		while read -r name; do
			[[ $name =~ ${ONLY:-.} ]] || continue
			folder=$(mktemp -d -t zonetest-test.XXXXXX)
			started=$SECONDS
			run_test "$file" "$name" "$folder"
			status=$?
			if [ "$status" = 0 ]; then
				passed=$((passed + 1))
				echo "ok    ${file##*/} $name ($((SECONDS - started))s)"
			else
				failed=$((failed + 1))
				echo "FAIL  ${file##*/} $name"
				sed 's/^/      /' "$folder.log"
			fi
			rm -rf "$folder" "$folder.log"
		done < <(sed -n 's/^\(test_[a-z0-9_]*\)().*/\1/p' "$file")
	done
	echo "$passed passed, $failed failed"
	[ "$failed" = 0 ] && [ "$passed" -gt 0 ]
}

run_files "$@"
