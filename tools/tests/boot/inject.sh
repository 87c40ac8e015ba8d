# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The injected faults that must not pass.

test_a_lie_is_blamed_on_the_device_and_an_unused_fault_breaks_its_case() {
	small_case landed 'geometry faulty' 'append a 8K' 'inject append a landed=0' 'append a 4K'
	small_case corrupt 'geometry faulty' 'inject append a corrupt' 'append a 4K'
	small_case unused 'geometry faulty' 'inject write a lose' 'append a 4K'
	small_case elsewhere '' 'inject append a lose' 'append a 4K'
	small_case misplaced '' 'append a 4K' 'write a 4K at=0'
	expect_exit 1 "$ZT" run t
	expect_text out 'the device is at fault: it lied about the landing place'
	expect_text out 'the device is at fault: it lied about the data'
	expect_text out 'unused.case:5:1: the fault never fired'
	expect_text out 'needs has:injection'
	# Only QEMU's record of the default drive can show this.
	expect_text out 'the submitter is at fault'
	expect_text out '0 passed, 4 failed, 1 skipped'
}

# The proxy numbers the faults of a case and of its "on" blocks together, and knows only its own zones.
test_a_fault_in_an_on_block_strikes_the_mapped_zone_and_must_fire() {
	local start=($'geometry faulty-single\nroute block' 'inject read a fail=read-error' 'read a 4K -> any'
		'create part dm-linear on=device from=4*size length=8*size' 'on part')
	small_case fires "${start[@]}" 'inject write a fail=write-fault' 'write a 4K -> write-fault' 'reset a' 'end'
	small_case unused "${start[@]}" 'inject write a fail=write-fault' 'end'
	small_case degrades "${start[@]}" 'write a 4K' 'degrade a read-only' 'state a read-only' 'end'
	expect_exit 125 "$ZT" run t
	expect_text out 'PASS  t/fires'
	expect_text out 'PASS  t/degrades'
	expect_text out 'unused.case:10:1: the fault never fired'
}
