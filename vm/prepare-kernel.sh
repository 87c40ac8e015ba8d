#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Makes a kernel ready to boot and prints its folder: prepare-kernel.sh CHOICE CACHE
# The folder holds image and release, and where they are known, config and modules/.
# If CHOICE is no kernel, it prints the reason instead and exits 2.
set -euo pipefail
shopt -s nullglob
export LC_ALL=C PATH=$PATH:/usr/sbin:/sbin
choice=$1 cache=$2

exec 3>&1
refuse() {
	echo "$*" >&3
	exit 2
}

# number FILE OFFSET BYTES
number() {
	od -An -j "$2" -N "$3" -t "u$3" "$1" 2>/dev/null | tr -d ' '
}

is_elf() { [ "$(number "$1" 0 4)" = $((0x464c457f)) ]; }
is_bzimage() { [ "$(number "$1" $((0x202)) 4)" = $((0x53726448)) ]; }

# slice FILE OFFSET [BYTES]
slice() {
	dd if="$1" bs=1M iflag=skip_bytes,count_bytes skip="$2" ${3:+count="$3"} status=none
}

# Prints the ELF file inside a bzImage. The payload's last four bytes are its size.
unwrap() {
	local start size tool
	start=$((($(number "$1" $((0x1f1)) 1) + 1) * 512 + $(number "$1" $((0x248)) 4)))
	size=$(($(number "$1" $((0x24c)) 4) - 4))
	case $(printf %04x "$(number "$1" "$start" 2)") in
	8b1f) tool=gzip size=$((size + 4)) ;;
	37fd) tool=xz ;;
	b528) tool=zstd ;;
	2102) tool=lz4 ;;
	*) return 1 ;;
	esac
	slice "$1" "$start" "$size" | "$tool" -dc
}

# Prints the configuration that CONFIG_IKCONFIG builds in.
built_in_config() {
	local offset
	offset=$(grep -abo -m1 IKCFG_ST "$1" | sed -n '1s/:.*//p')
	[ -z "$offset" ] || slice "$1" $((offset + 8)) | gzip -dcq
}

release_of() {
	if is_elf "$1"; then
		grep -aoE -m1 'Linux version [0-9]+\.[0-9]+[!-~]* \(' "$1" | awk 'NR == 1 { print $3 }'
	else
		slice "$1" $(($(number "$1" $((0x20e)) 2) + 512)) 80 | tr '\0' ' ' | cut -d' ' -f1
	fi
}

# take_image IMAGE [CONFIG...]: QEMU enters an ELF kernel by PVH, and saves decompressing it.
take_image() {
	local image=$1 config text
	if is_elf "$image"; then
		cp "$image" "$new/elf"
	else
		unwrap "$image" >"$new/elf" 2>/dev/null || : >"$new/elf"
	fi
	# The readers may fail and yet have answered, but a failure to write must stop the script.
	text=$(release_of "$image") || :
	[ -n "$text" ] || refuse "$image: is not a Linux kernel"
	echo "$text" >"$new/release"
	text=$(built_in_config "$new/elf" 2>/dev/null) || :
	printf %s "${text:+$text$'\n'}" >"$new/config"
	for config in "${@:2}"; do
		[ -s "$new/config" ] || [ ! -r "$config" ] || cp "$config" "$new/config"
	done
	[ -s "$new/config" ] || rm "$new/config"
	# The note: a name of 4 bytes, an address, type 18, "Xen".
	if grep -aqP '\x04\0\0\0[\x04\x08]\0\0\0\x12\0\0\0Xen\0' "$new/elf"; then
		mv "$new/elf" "$new/image"
	elif is_bzimage "$image"; then
		rm "$new/elf"
		cp "$image" "$new/image"
	else
		refuse "$image: QEMU boots an ELF kernel only with CONFIG_PVH=y; give its bzImage"
	fi
}

# Indexes the modules in $new/lib/modules/RELEASE.
index_modules() {
	local release
	release=$(<"$new/release")
	ln -s . "$new/usr" # depmod looks in lib/ or usr/lib/, as it was built
	depmod -b "$new" "$release"
	ln -s "lib/modules/$release" "$new/modules"
}

prepare_debian() {
	local root=$new/package images modules used
	mkdir -p "$root" "$new/lib/modules"
	"$(dirname "$0")/fetch-kernel.sh" "$choice" "$root" >&2 || exit 1
	images=("$root"/boot/vmlinuz-* "$root"/usr/lib/modules/*/vmlinuz*)
	take_image "${images[0]}" "$root"/boot/config-* "$root"/usr/lib/modules/*/config*
	mv "$root"/{,usr/}lib/modules/* "$new/lib/modules"
	rm -rf "$root"
	# Emulated CPUs decompress slowly, so do it here for what guests load.
	modules=$new/lib/modules/$(<"$new/release")
	used='(block|crypto|lib|net/9p|fs/(9p|netfs|btrfs|f2fs|zonefs|configfs))/.*'
	used+='|drivers/(nvme|virtio|char|block/null_blk)/.*'
	used+='|.*/(scsi_(mod|common|debug)|sd_mod|dm-mod)\..*'
	find "$modules" -regextype posix-extended -name '*.ko.xz' -regex ".*/kernel/($used)" -print0 |
		xargs -0r -P2 -n32 xz -d
	index_modules
}

prepare_tree() {
	local modules
	take_image "$image" "$tree/.config"
	[ "${#tree_modules[@]}" -gt 0 ] || return 0
	modules=$new/lib/modules/$(<"$new/release")
	mkdir -p "$modules/kernel"
	printf '%s\0' "${tree_modules[@]}" | xargs -0 ln -st "$modules/kernel"
	printf 'kernel/%s\n' "${tree_modules[@]##*/}" >"$modules/modules.order"
	cp "$tree"/modules.builtin* "$modules"
	index_modules
}

# An installed or unpacked image has its modules and configuration in the usual places.
prepare_image() {
	local folder=${image%/*} name=${image##*/} modules release
	take_image "$image" "$folder/config-${name#*-}" "$folder/config"
	release=$(<"$new/release")
	for modules in "${module_folders[@]}"; do
		[[ ${modules##*/} = "$release" && -d $modules/kernel ]] || continue
		if [ -f "$modules/modules.dep" ]; then
			ln -s "$(realpath "$modules")" "$new/modules"
		else
			mkdir -p "$new/lib/modules"
			cp -rs "$(realpath "$modules")" "$new/lib/modules/$release"
			index_modules
		fi
		break
	done
}

host_image() {
	local file
	while read -r file; do
		[ ! -f "$file" ] || { echo "$file" && return; }
	done < <(
		printf '%s\n' "/boot/vmlinuz-$(uname -r)" "/lib/modules/$(uname -r)/vmlinuz"
		printf '%s\n' /boot/vmlinuz-* | sort -rV
	)
	refuse "this machine has no kernel image in /boot; use --kernel 6.1, 6.12, latest or a path"
}

# Sets image, and tree if the image is a build tree's own.
locate() {
	local path=$choice
	[ "$choice" != host ] || path=$(host_image)
	[ -e "$path" ] || refuse "no kernel '$choice': give 6.1, 6.12, latest, host, or the path" \
		"of a bzImage, a vmlinux or a build tree"
	image=$(realpath -- "$path")
	if [ -d "$image" ]; then
		tree=$image image=$image/arch/x86/boot/bzImage
		# Also true if there is no bzImage.
		[ ! "$tree/vmlinux" -nt "$image" ] || image=$tree/vmlinux
		[ -f "$image" ] || refuse "$choice: holds no arch/x86/boot/bzImage or vmlinux; build it first"
	else
		tree=${image%/arch/x86/boot/bzImage}
		tree=${tree%/vmlinux}
		[ -f "$tree/.config" ] || tree=
	fi
	[ -r "$image" ] || refuse "$image: cannot be read"
	if [ ! -f "$image" ] || ! { is_elf "$image" || is_bzimage "$image"; }; then
		refuse "$image: is neither a bzImage nor an ELF vmlinux"
	fi
	module_folders=("${image%/*}"/{,../,../../../}{,usr/}lib/modules/* /lib/modules/*)
	[ -z "$tree" ] || [ ! -f "$tree/modules.order" ] || while read -r path; do
		[ ! -f "$tree/${path%.*}.ko" ] || tree_modules+=("$tree/${path%.*}.ko")
	done <"$tree/modules.order"
}

fingerprint() {
	printf '%s\0' "$@" | { xargs -0 stat -Lc '%n %s %y' 2>&1 || :; } | sha256sum | cut -c1-16
}

prepare() {
	if [ -n "$tree" ]; then
		prepare_tree
	elif [ -n "$image" ]; then
		prepare_image
	else
		prepare_debian
	fi
}

image='' tree='' tree_modules=() module_folders=()
case $choice in
6.1 | 6.12 | latest)
	name=$choice
	;;
*)
	locate
	# A rebuild gets a new folder, so that a run of the earlier build is not disturbed.
	name=local-$(fingerprint "$image" "$tree/.config" "${image%/*}"/config* \
		"${tree_modules[@]}" "${module_folders[@]}")
	;;
esac

if [ ! -d "$cache/$name" ]; then
	if ! mkdir -p "$cache" || [ ! -w "$cache" ]; then
		echo "zonetest: cannot write in $cache; set XDG_CACHE_HOME to another folder" >&2
		exit 1
	fi
	exec 9>"$cache/$name.lock"
	flock -n 9 || {
		echo "zonetest: waiting for another run that prepares this kernel" >&2
		flock 9
	}
fi
if [ ! -d "$cache/$name" ]; then
	new=$cache/$name.part
	trap 'rm -rf "$new"' EXIT
	rm -rf "$new"
	mkdir "$new"
	prepare
	mv -T "$new" "$cache/$name"
	# A bisection leaves many builds behind: drop those unused for a day.
	find "$cache" -maxdepth 1 -name 'local-*' -mtime +0 -exec rm -rf {} +
fi
touch -c "$cache/$name" 2>/dev/null || :
echo "$cache/$name"
