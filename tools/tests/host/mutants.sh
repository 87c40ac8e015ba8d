#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The seeded faults' driver, against a stand-in for zonetest that boots nothing.

# The stand-in exits with the number in the file exit.FAULT (exit.none for the control), or 0.
# With the file only.FAULT, it does so only in the whole suite or in the case that the file names.
# With the file hidden.FAULT, a broken case comes before the failure.
make_stand_in() {
	echo kernel >vmlinux
	cat >zonetest <<-'END'
		#!/bin/bash
		[[ $* =~ zt_fault=([a-z_,]+) ]] && on=${BASH_REMATCH[1]} mode=$1 status=0 name=
		cases=$(sed 's/^run --jobs [0-9]*//; s/ --fail-fast//; s/ --kernel.*//' <<<"$*")
		echo "$on" >>calls
		echo "$on:$cases" >>arguments
		for fault in $on ${on//,/ }; do
			[ -e "exit.$fault" ] || continue
			name=$(cat "only.$fault" 2>/dev/null) || name=group/$fault
			[[ ! -e only.$fault || -z $cases || $cases = *$name* ]] || continue
			status=$(cat "exit.$fault")
			break
		done
		if [ -e "hidden.$fault" ]; then
			echo 'BROKEN  a/no-device'
			[[ $status = 1 && $* != *--fail-fast* ]] || exit 125
		fi
		if [ "$status:$mode" = 1:run ]; then
			printf 'PASS  a/fine\nFAIL  %s 1.0s\nFAIL  z/later\n' "$name"
		elif [ "$status:$mode" = 1:explore ]; then
			mkdir -p "${!#}" && cp "case.$fault" "${!#}/found.case"
		fi
		exit "$status"
	END
	chmod +x zonetest
}

mutants() {
	ZT=./zonetest "$TOP/tools/mutants/run.sh" --kernel . -o 'my results' "$@"
}

test_only_exit_1_counts_as_caught() {
	make_stand_in
	echo 1 >exit.fua_dropped
	echo 125 >exit.open_skipped
	echo 2 >exit.stall_reap
	expect_exit 1 mutants --jobs 2 fua_dropped open_skipped stall_reap split_missing
	tr -s ' ' <out >table
	expect_text table 'fua_dropped command caught by group/fua_dropped'
	expect_text table 'open_skipped zone NOT JUDGED (exit 125)'
	expect_text table 'split_missing tracepoint SURVIVED'
	expect_text table '1 of 4 caught (25.0%, target 95%), 1 survived, 2 not judged'
	expect_exit 0 mutants fua_dropped
}

test_the_history_set_scores_each_part() {
	make_stand_in
	echo 1 >exit.reset_keeps_cache
	expect_exit 1 mutants --set history reset_keeps_cache action_needs_admin
	expect_text out 'training: 1 of 1 caught (100.0%, target 90%)'
	expect_text out 'held-out: 0 of 1 caught (0.0%, target 75%), 1 survived'
	expect_text arguments 'reset_keeps_cache: page-cache/reset-drops-pages'
	expect_exit 0 mutants --set history reset_keeps_cache
}

test_undecided_faults_share_the_whole_suite() {
	make_stand_in
	echo 1 >exit.open_skipped
	echo far/away >only.open_skipped
	expect_exit 1 mutants fua_dropped open_skipped stall_reap
	tr -s ' ' <out >table
	expect_text table 'open_skipped zone caught by far/away'
	expect_text table '1 of 3 caught (33.3%, target 95%), 2 survived'
	expect_equal "$(grep ':$' arguments | xargs)" \
		'none: fua_dropped,open_skipped,stall_reap: fua_dropped,stall_reap:'
}

test_a_failure_of_two_faults_together_catches_neither() {
	make_stand_in
	echo 1 >exit.fua_dropped,stall_reap
	expect_exit 1 mutants fua_dropped stall_reap
	expect_text out '0 of 2 caught (0.0%, target 95%), 2 survived'
	expect_equal "$(grep ':$' arguments | xargs)" 'none: fua_dropped,stall_reap: fua_dropped: stall_reap:'
}

test_a_broken_case_neither_catches_nor_hides() {
	make_stand_in
	echo 1 >exit.fua_dropped
	touch hidden.fua_dropped hidden.stall_reap
	expect_exit 1 mutants fua_dropped stall_reap
	tr -s ' ' <out >table
	expect_text table 'fua_dropped command caught by group/fua_dropped'
	expect_text table 'stall_reap stall NOT JUDGED (it breaks a/no-device)'
	expect_text table '0 survived, 1 not judged'
}

test_a_failed_control_stops_the_run() {
	make_stand_in
	echo 1 | tee exit.none >exit.fua_dropped
	expect_exit 125 mutants fua_dropped
	expect_text err 'the control run exited 1'
	expect_equal "$(cat calls)" none
}

test_resuming_repeats_only_what_is_unjudged_or_stale() {
	make_stand_in
	echo 1 >exit.fua_dropped
	echo 125 >exit.open_skipped
	expect_exit 1 mutants fua_dropped open_skipped split_missing
	rm calls
	expect_exit 1 mutants fua_dropped open_skipped split_missing
	expect_equal "$(cat calls)" open_skipped
	rm calls
	echo rebuilt >vmlinux
	expect_exit 0 mutants fua_dropped
	expect_equal "$(xargs <calls)" 'none fua_dropped'
}

test_verdicts_of_changing_inputs_are_set_aside() {
	make_stand_in
	sed -i '2i echo rebuilt >>vmlinux' zonetest
	expect_exit 2 mutants fua_dropped
	expect_text err 'changed during the run'
}

test_explore_reports_the_median_case() {
	make_stand_in
	echo 1 | tee exit.fua_dropped >exit.open_skipped
	printf 'title write\nzone a\nstep s\n  write a 4K x10\n  # reset a\n  flush\n' >case.fua_dropped
	printf 'zone a\nstep s\nrepeat 2\nwhen has:data open a,b\nend\nreset-all\nstate a empty\n' >case.open_skipped
	expect_exit 0 mutants --mode explore fua_dropped open_skipped
	expect_text out 'found.case (commands: 11)'
	expect_text out 'found.case (commands: 5)'
	expect_text out 'Median commands in a saved case: 8'
}

test_bad_usage_boots_nothing() {
	make_stand_in
	expect_exit 2 mutants no_such_fault
	expect_text err "no fault is named 'no_such_fault'"
	expect_exit 2 mutants --set history fua_dropped
	expect_exit 2 mutants --set future
	expect_exit 2 mutants --jobs 0
	expect_exit 2 mutants --mode guess
	expect_exit 2 mutants --jobs
	[ ! -e calls ] || fail "zonetest was started"
}

test_each_list_and_its_patch_name_the_same_faults() {
	local set

	for set in "$TOP"/tools/mutants/{faults,history}; do
		awk '/^[a-z]/ { print $1 }' "$set.txt" | sort >listed
		sed -n 's/^+\tX(\([a-z_]*\)).*/\1/p' "$set.patch" | sort >declared
		grep '^+' "$set.patch" | grep -v '^+#define' | grep -oE 'zt_(on|every)\([a-z_]+' |
			cut -d'(' -f2 | sort -u >used
		[ -s listed ] || fail "no fault is listed in $set.txt"
		diff listed declared
		expect_equal "$(comm -23 listed used)" ''
	done
}

test_each_catcher_is_a_case_and_each_fault_is_listed() {
	local name case

	while read -r name case; do
		[ -f "$TOP/cases/$case.case" ] || fail "there is no case $case"
		grep -q "^$name " "$TOP"/tools/mutants/{faults,history}.txt || fail "there is no fault $name"
	done < <(grep '^[a-z]' "$TOP/tools/mutants/catchers.txt")
}
