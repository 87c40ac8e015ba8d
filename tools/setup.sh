#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Installs the missing Debian packages of tools/packages.txt, or the missing ones of its arguments.
set -euo pipefail

wanted=("$@")
[ $# -gt 0 ] || mapfile -t wanted < <(awk '/^[^#]/ { print $1 }' "$(dirname "$0")/packages.txt")

if ! command -v dpkg-query >/dev/null || ! command -v apt-get >/dev/null; then
	echo "setup: this machine has no apt. Install its equivalents of: ${wanted[*]}" >&2
	exit 1
fi

# shellcheck disable=SC2016 # dpkg-query expands these
installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n')
missing=()
for package in "${wanted[@]}"; do
	grep -qxF "installed $package" <<<"$installed" || missing+=("$package")
done
if [ ${#missing[@]} = 0 ]; then
	echo "setup: all ${#wanted[@]} packages are installed"
	exit 0
fi

apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
if [ "$(id -u)" != 0 ]; then
	if ! command -v sudo >/dev/null; then
		echo "setup: there is no sudo. As root, run: apt-get install ${missing[*]}" >&2
		exit 1
	fi
	apt=(sudo "${apt[@]}")
fi

echo "setup: installing ${missing[*]}"
# One unreachable third-party repository fails the update, yet need not stop the installation.
"${apt[@]}" update || echo "setup: 'apt-get update' failed; trying the lists that are there" >&2
"${apt[@]}" install -y --no-install-recommends --no-remove "${missing[@]}" >/dev/null
echo "setup: done"
