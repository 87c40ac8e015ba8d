#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Runs whose guests crash, hang, lose events or are interrupted.

# write_case NAME HEADER-LINE STEP-LINE...
write_case() {
	mkdir -p t
	printf '%s\n' "title $1" "$2" 'zone a' 'step s' "${@:3}" >"t/$1.case"
	echo invariants >"t/$1.expect"
}

# await FILE TEXT
await() {
	for _ in $(seq 600); do
		grep -qsF -- "$2" "$1" && return
		sleep 0.1
	done
	fail "no '$2' in $1: $(cat "$1")"
}

qemu_of() {
	pgrep -P "$1" qemu
}

test_a_crash_a_hang_and_a_stuck_command_fail_their_case_and_the_run_goes_on() {
	write_case 1-crash '' 'exec echo c >/proc/sysrq-trigger'
	# shellcheck disable=SC2016 # for the guest's shell
	write_case 2-hang 'timeout 1s' 'exec kill -STOP $PPID'
	write_case 3-stuck 'geometry stuck
timeout 1s' 'append a 4K'
	write_case 4-good '' 'append a 4K'
	expect_exit 1 "$ZT" run t
	expect_equal "$(tail -n 1 out)" '1 passed, 3 failed, 0 skipped'
	expect_text out 'FAIL  t/1-crash'
	expect_text out sysrq_handle_crash
	expect_text results/t/1-crash/console.log 'Kernel panic'
	expect_text out 'the guest hangs'
	grep -E 'the append at sector [0-9]+ is stuck' out
	expect_text out 'PASS  t/4-good'
	expect_exit 1 "$ZT" check results/t/1-crash/trace.zt t/1-crash.expect
	expect_exit 0 "$ZT" check results/t/4-good/trace.zt t/4-good.expect
}

test_a_ring_that_is_too_small_breaks_the_run() {
	write_case many '' 'append a 4K x1000 depth=32 batch'
	expect_exit 125 "$ZT" run --ring-size 4K t
	expect_text out 'BROKEN t/many'
	grep -E '[1-9][0-9]* events lost' out
	expect_text out '--ring-size 4K'
	expect_equal "$(tail -n 1 out)" '0 passed, 1 failed, 0 skipped'
}

test_a_killed_qemu_and_an_interrupt_leave_the_earlier_results() {
	local run qemu status=0
	write_case 1-good '' 'append a 4K'
	write_case 2-killed '' 'exec sleep 50'
	write_case 3-interrupted '' 'exec sleep 50'
	mkdir tmp
	TMPDIR=$PWD/tmp "$ZT" run t >out 2>err &
	run=$!
	await out 'PASS  t/1-good'
	kill -KILL "$(qemu_of "$run")"
	await out 'BROKEN t/2-killed'
	until qemu=$(qemu_of "$run"); do kill -0 "$run"; done
	kill -INT "$run"
	wait "$run" || status=$?
	expect_equal "$status" 130
	[ ! -e "/proc/$qemu" ] || fail 'QEMU outlived the run'
	expect_equal "$(ls -A tmp)" ''
	expect_equal "$(tail -n 1 out)" '1 passed, 1 failed, 0 skipped'
	expect_text results/results.json '"stopped": "interrupted"'
	expect_exit 0 "$ZT" check results/t/1-good/trace.zt
}
