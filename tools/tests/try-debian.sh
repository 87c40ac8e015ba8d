#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Tries zonetest in a fresh Debian, from its tarball or, with --clone, from a clone of HEAD.
#   try-debian.sh [--clone] SUITE FOLDER [ARGUMENT OF 'zonetest run'...]
#     installs it, deletes the sources, and runs cases as an ordinary user;
#   try-debian.sh [--clone] SUITE FOLDER make [ARGUMENT...]
#     runs make there, and keeps the tree in FOLDER/zonetest-trial/tree.
# Needs root. FOLDER is kept, and a second try reuses its packages and kernels.
set -euo pipefail

clone=false
if [ "${1:-}" = --clone ]; then
	clone=true
	shift
fi
if [ $# -lt 2 ] || [ "$(id -u)" != 0 ]; then
	echo "usage, as root: $0 [--clone] SUITE FOLDER [make] [ARGUMENT...]" >&2
	exit 2
fi
suite=$1 root=$(realpath -m "$2")
shift 2
top=$(cd "$(dirname "$0")/../.." && pwd)
ready=$root/zonetest-trial

if [ ! -d "$ready" ]; then
	if [ -n "$(ls -A "$root" 2>/dev/null)" ]; then
		echo "$root: is not empty, and no earlier try finished making it" >&2
		exit 2
	fi
	"$top/tools/setup.sh" debootstrap
	debootstrap --variant=minbase --include=make "$suite" "$root" ${ZONETEST_MIRROR:+"$ZONETEST_MIRROR"}
	chroot "$root" useradd -m tester
	mkdir "$ready"
fi
exec 9<"$ready"
if ! flock -n 9; then
	echo "$root: another try is using it" >&2
	exit 2
fi
rm -rf "${ready:?}"/*
if "$clone"; then
	git clone -q "$top" "$ready/tree"
else
	mkdir "$ready/tree"
	tar -xf "$(make -s -C "$top" dist BUILD="$ready/dist")" -C "$ready/tree" --strip-components=1
fi

# The mounts vanish with the namespace.
# shellcheck disable=SC2016 # for the shell inside
unshare --mount --pid --fork --kill-child --mount-proc="$root/proc" chroot "$root" \
	env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin HOME=/root bash -ec '
	mount -t tmpfs shm /dev/shm
	mount -t devpts -o ptmxmode=666 devpts /dev/pts
	cd /zonetest-trial/tree
	tools/setup.sh
	if [ "${1:-}" = make ]; then
		"$@"
		exit
	fi
	make install
	cd /home/tester
	rm -rf /zonetest-trial/*
	runuser -u tester -- zonetest doctor
	runuser -u tester -- zonetest run "$@"' bash "$@" 9<&-
