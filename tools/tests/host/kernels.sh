# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Choosing, checking and downloading guest kernels, on made-up images and a mock of apt.

# fake_image FILE: the header of a bzImage of release 9.9.9-fake.
fake_image() {
	mkdir -p "$(dirname "$1")"
	{
		head -c $((0x202)) /dev/zero
		printf 'HdrS\0\0\0\0\0\0\0\0\0\1'
		head -c $((0x300 - 0x210)) /dev/zero
		printf '9.9.9-fake (nobody)\0'
	} >"$1"
}

# fake_tree FOLDER SED-SCRIPT: a build tree with the shipped options, edited.
fake_tree() {
	export XDG_CACHE_HOME=$PWD/cache
	fake_image "$1/arch/x86/boot/bzImage"
	{ echo CONFIG_X86_64=y && cat "$TOP/vm/kernel.config"; } | sed "$2" >"$1/.config"
}

# An apt whose download notes itself, then waits while the file "hold" exists.
mock_apt() {
	export XDG_CACHE_HOME=$PWD/cache PATH=$PWD/bin:$PATH MOCK=$PWD
	fake_image package/boot/vmlinuz-9.9.9-fake
	mkdir -p bin package/DEBIAN package/lib/modules/9.9.9-fake/kernel
	touch package/lib/modules/9.9.9-fake/modules.{order,builtin,builtin.modinfo}
	printf '%s\n' 'Package: linux' 'Version: 1' 'Architecture: all' 'Maintainer: none' \
		'Description: none' >package/DEBIAN/control
	chmod 755 package/DEBIAN
	dpkg-deb -b package kernel.deb >/dev/null
	cat >bin/apt-get <<-'END'
		#!/bin/bash
		case " $* " in
		*' indextargets '*Label*) echo http://mirror.invalid/debian/ ;;
		*' update '*) cat "$MOCK"/cache/*/*/*/package/apt/sources.list >"$MOCK/sources" ;;
		*' download '*)
			echo $$ >>"$MOCK/downloads"
			head -c 100 "$MOCK/kernel.deb" >kernel.deb
			while [ -e "$MOCK/hold" ]; do sleep 0.05; done
			[ ! -e "$MOCK/offline" ] && cp "$MOCK/kernel.deb" . ;;
		esac
	END
	cat >bin/apt-cache <<-'END'
		#!/bin/bash
		[[ $* = *fake ]] || echo '  Depends: linux-image-9.9.9-fake'
	END
	chmod +x bin/*
}

test_what_is_no_kernel_is_refused() {
	export XDG_CACHE_HOME=$PWD/cache
	expect_exit 2 "$ZT" vm --kernel 6.2 -- true
	expect_text err "no kernel '6.2': give 6.1, 6.12, latest"
	echo text >notes
	expect_exit 2 "$ZT" vm --kernel notes -- true
	expect_text err 'is neither a bzImage nor an ELF vmlinux'
	expect_exit 2 "$ZT" vm --kernel /bin/true -- true
	expect_text err 'is not a Linux kernel'
	expect_exit 2 "$ZT" vm --kernel . -- true
	expect_text err 'build it first'
}

test_missing_options_are_named_before_booting() {
	fake_tree 'my tree' '/9P_FS/d; /DEBUG_INFO_BTF/d; s/VIRTIO_CONSOLE=y/VIRTIO_CONSOLE=m/'
	expect_exit 125 "$ZT" vm --kernel 'my tree' -- true
	expect_text err 'kernel 9.9.9-fake lacks'
	expect_text err CONFIG_9P_FS
	expect_text err "CONFIG_VIRTIO_CONSOLE, for talking to the host: it is a module"
	expect_no_text err CONFIG_DEBUG_INFO_BTF
	expect_exit 1 "$ZT" doctor --kernel 'my tree/arch/x86/boot/bzImage'
	expect_text out 'MISSING  kernel 9.9.9-fake lacks CONFIG_DEBUG_INFO_BTF'
	expect_text out merge_config.sh
}

test_the_shipped_options_are_enough_and_a_rebuild_is_noticed() {
	fake_tree tree ''
	expect_exit 0 "$ZT" doctor --kernel tree
	fake_tree tree /IO_URING/d
	expect_exit 1 "$ZT" doctor --kernel tree
	expect_text out CONFIG_IO_URING
}

test_what_is_no_module_is_refused() {
	fake_tree tree ''
	expect_exit 2 "$ZT" vm --kernel tree --module absent.ko -- true
	expect_text err 'absent.ko: No such file'
	expect_exit 2 "$ZT" vm --kernel tree --module /bin/true -- true
	expect_text err 'is not a kernel module'
}

test_a_failed_download_is_not_cached_and_a_good_one_works_offline() {
	mock_apt
	touch offline
	expect_exit 125 "$ZT" doctor --kernel latest
	expect_equal "$(ls cache/zonetest/kernels)" latest.lock
	expect_text sources 'http://mirror.invalid/debian/ trixie-backports main'
	rm offline
	expect_exit 0 "$ZT" doctor --kernel latest
	touch offline
	expect_exit 0 "$ZT" doctor --kernel latest
	expect_text out '--kernel latest is 9.9.9-fake'
}

test_a_killed_download_leaves_no_broken_cache() {
	mock_apt
	touch hold
	setsid "$ZT" doctor --kernel 6.1 &
	await_text downloads .
	kill -KILL -- "-$!"
	rm hold
	[ ! -e cache/zonetest/kernels/6.1 ] || fail 'half a kernel is in the cache'
	expect_exit 0 "$ZT" doctor --kernel 6.1
	expect_equal "$(cat cache/zonetest/kernels/6.1/release)" 9.9.9-fake
	[ ! -e cache/zonetest/kernels/6.1.part ] || fail 'the first attempt is still there'
}

test_two_runs_share_one_download() {
	local first
	mock_apt
	touch hold
	"$ZT" doctor --kernel 6.1 &
	first=$!
	await_text downloads .
	"$ZT" doctor --kernel 6.1 2>second &
	await_text second 'waiting for another run'
	rm hold
	wait "$first"
	wait "$!"
	expect_equal "$(wc -l <downloads)" 1
}

test_geometry_mistakes_are_placed() {
	expect_exit 2 "$ZT" vm --geometry default,tigth -- true
	expect_text err "did you mean 'tight'"
	printf 'title Mine\r\nsize 1X\r\n' >mine.geometry
	expect_exit 2 "$ZT" vm --geometry mine.geometry -- true
	expect_text err "mine.geometry:2:6: '1X' is not a size"
	printf 'size 1G\ncontroler mdts=5\n' >mine.geometry
	expect_exit 2 "$ZT" vm --geometry mine.geometry -- true
	expect_text err "did you mean 'controller'"
	echo 'size 1G' >default.geometry
	expect_exit 2 "$ZT" vm --geometry default,default.geometry -- true
	expect_text err "two geometries are named 'default'"
}

test_without_security_updates_6_12_comes_from_debian_13() {
	mock_apt
	expect_exit 0 "$ZT" doctor --kernel 6.12
	expect_text sources 'http://mirror.invalid/debian/ trixie main'
}

# mock_qemu SHELL-TEXT: what QEMU does in place of booting.
mock_qemu() {
	fake_tree tree ''
	mock qemu-system-x86_64 "[ \$1 != --version ] || exec echo QEMU emulator version 9.0.0; $1"
	PATH=$PWD/bin:$PATH
}

test_every_command_tells_of_a_qemu_that_is_killed_while_booting() {
	local command
	mock_qemu 'kill -KILL $$'
	small_case one '' 'append a 4K'
	for command in 'run t' 'bless t' profile explore 'vm -- true' \
		"replay $TOP/framework/tests/data/both-routes-6.12.zt"; do
		# shellcheck disable=SC2086 # several words
		expect_exit 125 "$ZT" ${command%% *} --kernel tree ${command#"${command%% *}"}
		expect_text err 'the guest did not boot: QEMU was killed by signal 9'
	done
	expect_equal "$(cat t/one.expect)" invariants
}

test_two_scsi_debug_geometries_get_a_guest_each() {
	# shellcheck disable=SC2016 # for the mock
	mock_qemu 'echo "$*" >arguments; exit 1'
	small_case one 'geometry scsi_debug mine.geometry' flush
	printf '%s\n' 'driver scsi_debug' 'set zbc=managed dev_size_mb=77' >t/mine.geometry
	expect_exit 125 "$ZT" run --kernel tree t
	expect_text arguments scsi_debug.zbc
	expect_no_text arguments dev_size_mb=77
}

test_a_full_disk_leaves_no_damaged_kernel_in_the_cache() {
	local room
	fake_tree tree ''
	{ printf '#%4096s\n' '' && cat tree/.config; } | gzip >config.gz
	{ printf '\177ELF Linux version 9.9.9-fake (nobody) IKCFG_ST' && cat config.gz &&
		printf '\4\0\0\0\4\0\0\0\22\0\0\0Xen\0'; } >vmlinux
	for room in '0 tree' '4 vmlinux'; do
		expect_exit 125 without_room "${room% *}" "$ZT" doctor --kernel "${room#* }"
		expect_text err 'File too large'
		expect_exit 0 "$ZT" doctor --kernel "${room#* }"
		expect_no_text out 'are unknown'
	done
}
