#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Installs zonetest from its tarball in a fresh Debian, and runs cases there as an ordinary user:
# tools/tests/try-debian.sh SUITE FOLDER [ARGUMENT OF 'zonetest run'...]
# Needs root. FOLDER is kept, and a second try reuses its packages and kernels.
set -euo pipefail

if [ $# -lt 2 ] || [ "$(id -u)" != 0 ]; then
	echo "usage, as root: $0 SUITE FOLDER [ARGUMENT...]" >&2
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
rm -rf "${ready:?}"/*
tar -xf "$(make -s -C "$top" dist BUILD="$ready/dist")" -C "$ready"

# The mounts vanish with the namespace.
unshare --mount --pid --fork --kill-child --mount-proc="$root/proc" chroot "$root" \
	env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin bash -ec '
	make -C /zonetest-trial/zonetest-* setup install
	rm -rf /zonetest-trial/*
	cd /home/tester
	runuser -u tester -- zonetest doctor
	runuser -u tester -- zonetest run "$@"' bash "$@"
