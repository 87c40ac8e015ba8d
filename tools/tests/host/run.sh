#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# What run, list and bless do before any guest boots.

write_case() {
	mkdir -p "$(dirname "$1")"
	printf '%s\n' 'title Mine' "${@:2}" 'zone a' 'step s' 'append a 4K' >"$1"
}

names() {
	"$ZT" list "$@" | cut -d ' ' -f 1 | paste -s -d ' '
}

test_list_shows_every_shipped_case_and_each_has_an_expected_file() {
	local name
	expect_exit 0 "$ZT" list
	expect_equal "$(wc -l <out)" "$(find "$TOP/cases" -name '*.case' | wc -l)"
	while read -r name _; do
		[ -f "$TOP/expected/$name.expect" ] || fail "$name has no expected file"
	done <out
}

test_cases_are_chosen_by_name_group_glob_or_path() {
	write_case 'my suite/g/one.case'
	write_case 'my suite/h/two.case'
	expect_equal "$(names append/concurrent "$TOP/cases/append/concurrent.case")" append/concurrent
	expect_equal "$(names 'lifecycle/open-close-finish-rese?')" lifecycle/open-close-finish-reset
	expect_equal "$(names append)" "$(names "$TOP/cases/append/")"
	expect_equal "$(names 'my suite')" 'g/one h/two'
	expect_equal "$(names 'my suite/h/two')" h/two
	expect_equal "$(cd 'my suite/g' && names one.case)" g/one
}

test_shards_divide_the_cases() {
	"$ZT" list | cut -d ' ' -f 1 | sort >all
	for k in 1 2 3; do "$ZT" list --shard "$k/3"; done | cut -d ' ' -f 1 | sort >parts
	cmp all parts
	for shard in 0/3 4/3 2 1/x; do
		expect_exit 2 "$ZT" run --shard "$shard"
		expect_text err 'K from 1 to N'
	done
}

test_a_wrong_name_gets_the_nearest() {
	expect_exit 2 "$ZT" run append/concurent
	expect_text err "did you mean 'append/concurrent'"
	expect_exit 2 "$ZT" run lifecyle
	expect_text err "did you mean 'lifecycle'"
	expect_exit 2 "$ZT" run gone.case
	expect_text err 'gone.case: no such file'
	mkdir empty
	expect_exit 2 "$ZT" run empty
	expect_text err 'holds no .case file'
	write_case a/g/same.case
	write_case b/g/same.case
	expect_exit 2 "$ZT" run a b
	expect_text err 'two cases are named g/same'
}

test_a_mistake_in_any_file_stops_the_run_before_it_touches_results() {
	mkdir -p results suite/expected/g
	write_case suite/cases/g/good.case
	write_case suite/cases/g/other.case 'rout block'
	expect_exit 2 "$ZT" run suite
	expect_text err "other.case:2:1: unknown"
	write_case suite/cases/g/other.case 'geometry tihgt'
	expect_exit 2 "$ZT" run suite
	expect_text err 'other.case:2:'
	expect_text err "did you mean 'tight'"
	write_case suite/cases/g/other.case
	echo 'none block.requeu' >suite/expected/g/other.expect
	expect_exit 2 "$ZT" run suite
	expect_text err 'expected/g/other.expect:1:6'
	expect_equal "$(ls -A results)" ''
}

test_an_expected_file_beside_the_case_comes_first() {
	mkdir -p expected/g
	write_case cases/g/one.case
	echo nonsense >expected/g/one.expect
	expect_exit 2 "$ZT" list cases/g/one.case
	echo invariants >cases/g/one.expect
	expect_exit 0 "$ZT" list cases/g/one.case
}

test_options_that_make_no_sense_are_refused() {
	refused() {
		expect_exit 2 "$ZT" "${@:2}" append/concurrent
		expect_text err "$1"
	}
	refused '--zones goes with --device' run --zones 1-2
	refused '--destroy-data goes with --device' run --destroy-data
	refused 'leave out --kernel' run --device nothing --kernel 6.1
	refused '--jobs is at most' run --jobs 5000000000
	refused '--ring-size is at most' run --ring-size 2G
	refused "did you mean 'generic'" run --profile generik
	refused 'over the limit' run --repeat 99999999
	refused 'no variant is labelled' run --variant nothing
	refused 'is at least 2' bless --repeat 1
	refused 'leave out --kernel' bless --device nothing --kernel 6.1 --kernel latest
	[ ! -e results ]
}

test_a_file_is_no_device() {
	echo precious >file
	expect_exit 2 "$ZT" run --device ./file --destroy-data append/concurrent
	expect_equal "$(cat file)" precious
}

test_an_empty_shard_cannot_be_judged() {
	expect_exit 125 "$ZT" run --shard 2/2 append/concurrent
	expect_equal "$(tail -n 1 out)" '0 passed, 0 failed, 0 skipped'
}
