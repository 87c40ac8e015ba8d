#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The command line that every subcommand shares.

test_every_command_has_help_with_an_example() {
	local name count=0
	for name in $("$ZT" --help | sed -n 's/^  \([a-z]*\) .*/\1/p'); do
		expect_exit 0 "$ZT" "$name" --help
		expect_text out "usage: zonetest $name"
		expect_text out 'example:'
		count=$((count + 1))
	done
	[ "$count" -gt 0 ] || fail 'the overview lists no command'
}

test_mistakes_exit_2_and_name_the_nearest_word() {
	expect_exit 2 "$ZT"
	expect_exit 2 "$ZT" chekc
	expect_text err "did you mean 'check'?"
	expect_exit 2 "$ZT" check --al x
	expect_text err "did you mean '--all'?"
	expect_exit 2 "$ZT" check
	expect_text err 'an argument is missing'
	expect_exit 2 "$ZT" check no-such-trace
	expect_text err no-such-trace
}

test_the_version_is_printed_or_its_loss_is_told() {
	expect_exit 0 "$ZT" --version
	expect_text out 'zonetest '
	! "$ZT" --version >/dev/full 2>err || fail 'it exited 0'
	expect_text err 'No space left'
}

test_every_command_that_prints_tells_of_a_full_disk() {
	cp "$TOP"/framework/tests/data/both-routes-6.{1,12}.zt .
	# full STATUS ARGUMENT...
	full() {
		# shellcheck disable=SC2016 # for the inner shell
		expect_exit "$1" sh -c '"$@" >/dev/full' sh "$ZT" "${@:2}"
		expect_equal "$(grep -c 'cannot write' err)" 1
	}
	full 2 list
	full 2 show both-routes-6.1.zt
	full 2 stats both-routes-6.1.zt
	full 2 check both-routes-6.1.zt
	full 1 diff both-routes-6.{1,12}.zt
	for format in blktrace blktrace2 fio perfetto html; do
		full 2 export both-routes-6.1.zt --format $format -o -
	done
}

test_an_export_to_a_full_disk_leaves_the_earlier_one() {
	local format before data=$TOP/framework/tests/data
	for format in blktrace blktrace2 fio perfetto html otf2; do
		mkdir $format
		expect_exit 0 "$ZT" export "$data/both-routes-6.1.zt" --format $format -o $format/t
		before=$(find $format -type f -exec cksum {} + | sort)
		expect_exit 2 without_room 0 "$ZT" export "$data/both-routes-6.12.zt" --format $format -o $format/t
		grep -i 'too large' err || fail "$format: $(cat err)"
		expect_equal "$(find $format -type f -exec cksum {} + | sort)" "$before"
	done
}

test_an_interrupted_export_leaves_only_the_earlier_one() {
	local signal pid status
	mkdir to
	echo earlier >to/set.blktrace.0
	mkfifo pipe
	for signal in INT TERM HUP; do
		env --default-signal "$ZT" export - --format blktrace -o to/set <pipe &
		pid=$! status=0
		exec 3>pipe
		cat "$TOP/framework/tests/data/blktrace/ops-6.12.blktrace.0" >&3
		for _ in {1..1200}; do
			[ -e "to/set.blktrace.0.$pid.part" ] || sleep 0.05
		done
		[ -e "to/set.blktrace.0.$pid.part" ] || fail 'the export did not begin'
		kill -"$signal" $pid
		wait $pid || status=$?
		exec 3>&-
		expect_equal "$(kill -l $status) $(ls to) $(<to/set.blktrace.0)" "$signal set.blktrace.0 earlier"
	done
}

# As for any filter, the signal ends it without a word.
test_a_closed_pipe_ends_every_command_that_prints() {
	local command
	cp "$TOP/framework/tests/data/both-routes-6.1.zt" t.zt
	mkfifo pipe
	# shellcheck disable=SC2094 # the reader only lets the writer open it
	exec 3<>pipe 4>pipe 3<&-
	for command in list {show,stats,check,'diff t.zt'}' t.zt' \
		'export t.zt -o - --format '{blktrace,fio,perfetto,html}; do
		expect_exit 141 env --default-signal=PIPE sh -c "\"\$ZT\" $command >&4"
	done
}
