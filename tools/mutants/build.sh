#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Builds the small Linux 6.12 that holds both sets of seeded faults, and prints its build folder.
set -euo pipefail

here=$(dirname "$(readlink -f "$0")")
zonetest=${ZT:-$here/../../build/zonetest}
cache=${XDG_CACHE_HOME:-$HOME/.cache}/zonetest/mutants
tree=$cache/source
folder=$cache/build
package=linux-source-6.12
faults=("$here/faults.patch" "$here/history.patch")

die() {
	echo "build.sh: $*" >&2
	exit 2
}

fetch() {
	local work=$cache/fetch

	[ ! -d "$tree" ] || return 0
	echo "Fetching $package"
	rm -rf "$work" "$cache/pristine" "$folder"
	mkdir -p "$work/linux"
	(cd "$work" && apt-get download "$package") ||
		die "cannot download $package; it is in Debian 12 and 13 (try apt-get update)"
	dpkg-deb -x "$work"/*.deb "$work/deb"
	tar -xf "$work/deb/usr/src/$package.tar.xz" -C "$work/linux" --strip-components=1
	mv "$work/linux" "$tree"
	rm -rf "$work"
}

# Keeps the original of each file that the given patches change. That of a new file is empty.
save_originals() {
	local file

	sed -n 's|^--- a/\([^[:space:]]*\).*|\1|p' "$@" | while read -r file; do
		[ ! -f "$cache/pristine/$file" ] || continue
		mkdir -p "$(dirname "$cache/pristine/$file")"
		touch -a "$tree/$file"
		cp "$tree/$file" "$cache/original.tmp"
		mv "$cache/original.tmp" "$cache/pristine/$file"
	done
}

# Makes the tree Debian's source plus exactly these patches. They are applied to copies of the
# originals, so no failure leaves the tree half patched and only changed files are rebuilt.
set_patches() {
	local stage=$cache/stage patch file

	save_originals "$@"
	rm -rf "$stage"
	cp -r "$cache/pristine" "$stage"
	for patch; do
		patch -s -f -p1 --no-backup-if-mismatch -d "$stage" <"$patch" ||
			die "$patch does not apply to $tree"
	done
	find "$stage" -type f -printf '%P\n' | while read -r file; do
		cmp -s "$stage/$file" "$tree/$file" || cp "$stage/$file" "$tree/$file"
	done
	rm -rf "$stage"
}

# build NAME PATCH...: leaves vmlinux-NAME, which has BTF but no DWARF.
build() {
	local image=$cache/vmlinux-$1

	echo "Building $image"
	shift
	set_patches "$@"
	# With a fixed identity, an unchanged source gives an unchanged image.
	KBUILD_BUILD_USER=zonetest KBUILD_BUILD_HOST=mutants KBUILD_BUILD_VERSION=1 \
		KBUILD_BUILD_TIMESTAMP=1970-01-01 "$zonetest" build "$tree" -o "$folder" ||
		die "the kernel did not build"
	objcopy --strip-debug "$folder/vmlinux" "$image.tmp"
	mv "$image.tmp" "$image"
}

case $#:${1-} in
0: | 1:--fixed) ;;
*) die "usage: build.sh [--fixed]" ;;
esac

mkdir -p "$cache"
exec 9>"$cache/lock"
flock 9
{
	command -v patch >/dev/null || die "patch is not installed"
	fetch
	if [ $# = 1 ]; then
		build fixed "${faults[@]}" "$here/fix-passthrough-status.patch"
	fi
	build faults "${faults[@]}"
} >&2
echo "$folder"
