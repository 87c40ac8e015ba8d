// SPDX-License-Identifier: GPL-2.0-or-later
/* Expected files: each rule holds and fails on a recorded trace, and mistakes are named. */
#include "base/file.h"
#include "blktrace/open.h"
#include "check/expect/fit_case.h"
#include "tests/judging.h"
#include "tests/script.h"
#include "tests/suite.h"

#define SETS \
	"in passthrough\nsent = 8 nvme.setup op=append bytes=16K\ndone = 8 nvme.complete op=append status=ok\n"

#define SHUT "shut = 2.. nvme.complete op=open|close|finish\n"

static const struct {
	const char *holds;
	const char *fails;
	const char *told;
} rules[] = {
	{ "9 block.issue op=append", "8 block.issue op=append", "observed  9" },
	{ "2..9 block.issue op=append zone=a", "10.. block.issue op=append", "at least 10" },
	{ "none block.issue op=append zone=b", "none block.issue op=append zone=a|b",
	  "expected  0" },
	{ "some block.issue op=write flags=fua", "some block.issue op=write flags!=fua",
	  "at least 1" },
	{ "1 uring.complete op=append status=zone-full", "1 uring.complete op=append route=block",
	  "observed  0" },
	{ "none block.issue zone=63", "none block.issue zone=64", "no such zone" },
	{ "in block\nnone cmd.result status=zone-full",
	  "in block\nnone cmd.result status=invalid-transition", "observed  1" },
	{ "in block\n1 block.error status=invalid-transition",
	  "in block\nnone block.complete status=invalid-transition", "observed  1" },
	{ "all done bytes=min(capacity,4*block)", "all done bytes=capacity", "16K, in 8 of 8" },
	{ "none block.issue op=report", "none block.issue zone=nowhere", "no such zone" },
	{ "all done bytes=4*$block-size landed<128K", "all done landed<112K", "112K, in 1 of 8" },
	{ "order sent < done by request", "order done < sent by request", "'done' before 'sent'" },
	{ "shut = 1 nvme.setup op=close\norder done < shut", "order sent < done",
	  "'sent' before 'done'" },
	{ "match sent done same op bytes", "more = 9 nvme.setup op=append\nmatch more done",
	  "is in 'done' too" },
	{ "match sent done by command", "match sent done by zone", "several" },
	{ "tiles done landed 0..128K", "tiles done landed 0..132K", "they end at 128K" },
	{ "tiles done landed 0..8*$block-size+96K", "tiles done offset 0..128K",
	  "the next extent at 16K" },
	{ "in split\nw = some block.issue op=write\nascending w offset by zone",
	  "ascending sent offset", "more than 0" },
	{ "sum sent bytes = 128K", "sum sent bytes > 128K", "observed  128K" },
	{ "distinct done landed = 8", "distinct done zone >= 2", "observed  1" },
	{ "depth sent done by zone <= 4", "depth sent done > 4", "expected  > 4" },
	{ "latency sent done p50 < $append", "latency sent done min > 1s", "expected  > 1s" },
	{ "latency sent done mean > 1us", "latency sent done max < 1us", "expected  < 1us" },
	{ "when route=passthrough none block.issue", "when route=block none block.issue",
	  "x.expect:4" },
	{ "when kernel<6.10\nnone block.issue\nelse\nsome block.issue\nend",
	  "when kernel<6.10\nelse\nnone block.issue\nend", "x.expect:6" },
	{ "in block\nnone block.issue op=append", "in elsewhere\nnone block.issue",
	  "a step named 'elsewhere'" },
	{ "w = any block.issue op=write\nall w bytes=8K",
	  "w = any block.issue op=read\nall w bytes=8K", "it is empty" },
	{ "depth sent done <= 4", "depth done sent <= 4", "'done' first" },
	{ "sum done landed = 448K", SHUT "sum shut landed < 1", "observed  none" },
	{ "distinct done landed > 1", SHUT "distinct shut landed = 1", "observed  none" },
	{ "match done done same landed", SHUT "match shut shut same landed", "observed  none" },
};

START_TEST(rule_holds_and_fails)
{
	ZT_AUTOFREE char *holds = zt_format(SETS "%s", rules[_i].holds);
	ZT_AUTOFREE char *fails = zt_format(SETS "%s", rules[_i].fails);
	struct zt_trace trace;

	zt_test_load(&trace, ZT_TEST_HEALTHY);
	zt_test_verdict(&trace, holds, ZT_PASSED, "");
	zt_test_verdict(&trace, fails, ZT_FAILED, rules[_i].told);
	zt_trace_free(&trace);
}
END_TEST

START_TEST(missing_evidence_is_broken)
{
	struct zt_trace empty = { 0 };
	struct zt_trace trace;

	zt_test_load(&trace, ZT_TEST_HEALTHY);
	zt_test_verdict(&trace, "# nothing\n", ZT_BROKEN, "none applies");
	zt_test_verdict(&trace, "when kernel<5 none block.issue\nx = any block.issue", ZT_BROKEN,
			"none applies");
	zt_test_verdict(&trace, "none f2fs.write", ZT_BROKEN, "f2fs.write was not captured");
	zt_test_verdict(&trace, SETS "latency sent done p50 < $apend", ZT_BROKEN, "'apend'");
	zt_test_verdict(&trace, "none block.issue bytes=$block-size-8K", ZT_BROKEN,
			"is -4096 here");
	zt_test_verdict(&trace, "none block.issue bytes=$zone-size*1024G", ZT_BROKEN, "too large");
	zt_test_verdict(&trace, "invariants", ZT_PASSED, "");
	zt_test_verdict(&empty, "invariants", ZT_BROKEN, "evidence.empty");
	zt_facts_set_number(&trace.facts, ZT_FACT_LOST_RING, 7);
	zt_test_verdict(&trace, "none block.issue", ZT_BROKEN, "7 events lost (ring: 7)");
	zt_trace_free(&empty);
	zt_trace_free(&trace);
}
END_TEST

/* As `record` gives it: no commands of a case, and here no geometry either. */
#define RECORDED                                                                  \
	"uring.submit id=1; block.issue id=2 link=1 op=append flags=passthrough;" \
	"block.complete id=2; uring.complete id=1;"
#define ISSUES "a = 1 block.issue\nb = 1 block.complete\n"

static const char *const unanswerable[][3] = {
	{ RECORDED, "none uring.submit op=append", "no commands" },
	{ RECORDED, "none uring.complete route=passthrough", "no commands" },
	{ RECORDED, ISSUES "depth a b by zone = 1", "zone size" },
	{ RECORDED, ISSUES "order a < b by zone", "zone size" },
	{ RECORDED, ISSUES "distinct a zone = 1", "zone size" },
	{ RECORDED, ISSUES "match a b same offset", "zone size" },
	{ RECORDED "exec.begin", "invariants", "evidence.exec" },
};

START_TEST(what_the_trace_cannot_answer_is_broken)
{
	struct zt_trace trace = { 0 };

	zt_test_script(&trace, unanswerable[_i][0]);
	zt_trace_index(&trace);
	zt_test_verdict(&trace, unanswerable[_i][1], ZT_BROKEN, unanswerable[_i][2]);
	zt_trace_free(&trace);
}
END_TEST

#define UNKNOWN_OP "does not tell the operation"

/* The same resets, appends and passthrough commands, in each version. */
static const struct {
	const char *stem;
	const char *rule;
	enum zt_outcome outcome;
	const char *told;
} by_operation[] = {
	{ "ops-6.12", "none block.issue op=reset route=block", ZT_BROKEN, UNKNOWN_OP },
	{ "ops-6.12", "none block.issue op=append route=block", ZT_BROKEN, UNKNOWN_OP },
	{ "ops-6.12", "a = some block.issue\nall a op!=finish", ZT_BROKEN, UNKNOWN_OP },
	{ "ops-6.12", "some block.issue op=write|append route=block", ZT_PASSED, "" },
	{ "ops-6.12", "none block.issue op=reset route=block bytes>0", ZT_PASSED, "" },
	{ "ops-v8", "none block.issue op=reset route=block", ZT_FAILED, "such events" },
	{ "ops-v8", "none block.issue op=offline route=passthrough", ZT_BROKEN, UNKNOWN_OP },
};

START_TEST(an_operation_that_the_format_hides_is_not_guessed)
{
	ZT_AUTOFREE char *path = zt_format(ZT_TEST_DATA "blktrace/%s", by_operation[_i].stem);
	struct zt_trace trace = { 0 };
	struct zt_error err;

	ck_assert_ok(zt_trace_open(&trace, path, &err), &err);
	zt_test_verdict(&trace, by_operation[_i].rule, by_operation[_i].outcome,
			by_operation[_i].told);
	zt_trace_free(&trace);
}
END_TEST

START_TEST(zone_reports_alone_are_nothing_to_judge)
{
	struct zt_trace trace = { 0 };

	zt_facts_set_number(&trace.facts, ZT_FACT_ZONES, 1);
	zt_facts_set_number(&trace.facts, ZT_FACT_ZONE_SIZE, 32768);
	zt_test_script(&trace, "zone.state capacity=64 state=empty");
	zt_trace_index(&trace);
	zt_test_verdict(&trace, "invariants", ZT_BROKEN, "evidence.empty");
	zt_trace_free(&trace);
}
END_TEST

static const char *const mistakes[][2] = {
	{ "ordr a < b", "x:1:1: unknown rule 'ordr'; did you mean 'order'?" },
	{ "when has:fua in a", "x:1:14: 'in' needs a line of its own" },
	{ "\n1 nvme.stup", "x:2:3: unknown" },
	{ "1 nvme.setup zoen=a", "x:1:14: unknown field 'zoen'; did you mean 'zone'?" },
	{ "1 nvme.setup op=read|apend", "x:1:22:" },
	{ "sent = 1 nvme.setup\nsum snet bytes = 1", "did you mean 'sent'?" },
	{ "a = 1 nvme.setup\nlatency a a p50 < 5", "x:2:19: '5' is not a time" },
	{ "none block.issue bytes=4K-8K", "x:1:24: '4K-8K' is outside the limits" },
	{ "none block.issue bytes>4611686018427387904*4", "is too large" },
	{ "5..2 block.issue", "ends before it starts" },
	{ "none nvme.complete status=EIO", "x:1:27: nvme.complete has an NVMe status" },
	{ "in read-back\nnone block.error", "x:2:1: this line can match nothing" },
	{ "when scheduler=mq-dedline none block.issue", "did you mean 'mq-deadline'?" },
	{ "known-bug kernel=6.1 check=case.staus \"why\"", "did you mean 'case.status'?" },
	{ "known-bug kernel=6.1 check=evidence.* \"why\"", "which no mark excuses" },
	{ "known-bug fault=zonefs-apend", "did you mean 'zonefs-append'?" },
	{ "known-bug fault=zonefs-append check=log", "has its own signature" },
	{ "known-bug fault=passthrough-status", "a rule, which must follow" },
	{ "a = 1 nvme.setup\norder a", "must be followed by" },
	{ "a = 1 nvme.setup\nsum a bytes = 1 2", "the end of the line" },
	{ "trace\nopen a - ok", "x:1:1: this 'trace' has no 'end'" },
	{ "when route=block\nnone block.issue", "this 'when' has no 'end'" },
	{ "when has:zone.plg none block.issue", "zone.plug" },
	{ "end", "has no 'when'" },
	{ "known-bug kernel=6.1 \"why\"", "needs check= or a rule" },
	{ "any block.issue", "checks nothing" },
	{ "trace\nend none block.issue", "x:2:5: 'end' stands alone" },
};

START_TEST(mistake_is_named)
{
	struct zt_expect *expect;
	struct zt_error err;

	ck_assert_int_lt(
		zt_expect_parse("x", mistakes[_i][0], strlen(mistakes[_i][0]), &expect, &err), 0);
	ck_assert_contains(err.message, mistakes[_i][1]);
}
END_TEST

static const char *const misfits[][2] = {
	{ "in frist\nnone block.issue", "x:1:4: unknown step 'frist'; did you mean 'first'?" },
	{ "none block.issue zone=a|b", "x:1:18: unknown zone 'b'" },
	{ "when geometry=tigth none block.issue",
	  "x:1:6: unknown geometry 'tigth'; did you mean 'tight'?" },
	{ "known-bug geometry!=nowhere check=log \"why\"", "unknown geometry 'nowhere'" },
	{ "when has:program:fio none block.issue", "only if a condition in the case names it" },
	{ "in first\nwhen geometry=mine|tight has:program:dd none block.issue zone=a|g[1]|7",
	  NULL },
	{ "in end\nsome zone.state", NULL },
	{ "when geometry=dm-crypt|scsi-512e none block.issue", NULL },
};

START_TEST(a_line_that_cannot_fit_its_case_is_refused)
{
	static const char text[] = "geometry sub/mine.geometry\nrequires has:program:dd\nzone a\n"
				   "zones g 2\nstep first\nappend a 4K\n";
	struct zt_expect *expect;
	struct zt_case test;
	struct zt_error err;
	int ret;

	ck_assert_ok(zt_case_parse(&test, "t.case", text, strlen(text), &err), &err);
	ck_assert_ok(zt_expect_parse("x", misfits[_i][0], strlen(misfits[_i][0]), &expect, &err),
		     &err);
	ret = zt_expect_fit_case(expect, &test, &err);
	if (misfits[_i][1]) {
		ck_assert_int_lt(ret, 0);
		ck_assert_contains(err.message, misfits[_i][1]);
	} else {
		ck_assert_ok(ret, &err);
	}
	zt_expect_free(expect);
	zt_case_free(&test);
}
END_TEST

START_TEST(only_a_near_miss_gets_a_suggestion)
{
	struct zt_expect *expect;
	struct zt_error err;

	ck_assert_int_lt(zt_expect_parse("x", "1 block.issue kprobe=1", 22, &expect, &err), 0);
	ck_assert_str_eq(err.message, "x:1:15: unknown field 'kprobe'");
}
END_TEST

START_TEST(only_upper_time_bounds_scale_on_a_debug_kernel)
{
	struct zt_trace trace;

	zt_test_load(&trace, ZT_TEST_HEALTHY);
	zt_test_verdict(&trace, SETS "latency sent done p50 < 10us", ZT_FAILED, "< 10");
	zt_test_facts(&trace.facts, "time-scale=10000");
	zt_test_verdict(&trace, SETS "latency sent done p50 < 10us", ZT_PASSED, "");
	zt_test_verdict(&trace, SETS "latency sent done p50 > 10us", ZT_PASSED, "");
	zt_test_verdict(&trace, SETS "depth sent done < 2", ZT_FAILED, "< 2");
	zt_trace_free(&trace);
}
END_TEST

static int bless(const char *old, const struct zt_trace *runs, size_t count,
		 struct zt_text *blessed, struct zt_error *err)
{
	const char *path = zt_test_path("x.expect");

	ck_assert_ok(zt_file_write(path, old, strlen(old), err), err);
	zt_text_clear(blessed);
	return zt_bless(path, runs, count, blessed, err);
}

START_TEST(bless_writes_only_golden_blocks)
{
	static const char rules_kept[] =
		"# mine\r\nin passthrough\r\na = some nvme.setup\r\nlatency a a max < 1ns # tight\r\n";
	ZT_AUTOFREE char *old = zt_format("%strace\r\nopen b - ok\r\nend", rules_kept);
	ZT_AUTOFREE char *first = NULL;
	struct zt_text blessed = { 0 };
	struct zt_trace trace;
	struct zt_error err;

	zt_test_load(&trace, ZT_TEST_HEALTHY);
	zt_test_verdict(&trace, old, ZT_FAILED, "x.expect:6: the golden trace");
	ck_assert_ok(bless(old, &trace, 1, &blessed, &err), &err);
	first = zt_text_take(&blessed);
	ck_assert(zt_starts_with(first, rules_kept));
	ck_assert_contains(
		first,
		"append a 16K  ok x8      uring.submit nvme.setup block.issue nvme.complete block.complete uring.complete\r\n");
	ck_assert_contains(first, "in split\r\n");
	zt_test_verdict(&trace, first, ZT_PASSED, "");
	ck_assert_ok(bless(first, &trace, 1, &blessed, &err), &err);
	ck_assert_str_eq(zt_text_str(&blessed), first);
	strstr(first, "x8")[1] = '7';
	zt_test_verdict(&trace, first, ZT_FAILED, "observed  append a 16K");
	zt_text_free(&blessed);
	zt_trace_free(&trace);
}
END_TEST

START_TEST(bless_splits_by_fact_or_refuses)
{
	struct zt_text blessed = { 0 };
	struct zt_trace runs[2];
	struct zt_error err;

	zt_test_load(&runs[0], ZT_TEST_HEALTHY);
	zt_test_load(&runs[1], ZT_TEST_HEALTHY);
	zt_vec_for_each(event, &runs[1].events)
		if (event->kind == ZT_EV_ZONE_NAME && !strcmp(event->text, "b"))
			event->text = "other";
	ck_assert_int_eq(bless("", runs, 2, &blessed, &err), -EPROTO);
	ck_assert_contains(err.message, "the runs disagree in 'passthrough'");
	zt_facts_set(&runs[1].facts, ZT_FACT_GEOMETRY, "512");
	ck_assert_ok(bless("", runs, 2, &blessed, &err), &err);
	ck_assert_contains(blessed.data, "when geometry=512 trace");
	ck_assert_contains(blessed.data, "in block\n  trace\n");
	zt_test_verdict(&runs[1], blessed.data, ZT_PASSED, "");
	zt_trace_add(&runs[1], &(struct zt_event){ .kind = ZT_EV_KERNEL_LOG, .text = "BUG" });
	zt_trace_index(&runs[1]);
	ck_assert_int_eq(bless("", runs, 2, &blessed, &err), -EPROTO);
	ck_assert_contains(err.message, "an invariant fails");
	zt_text_free(&blessed);
	zt_trace_free(&runs[0]);
	zt_trace_free(&runs[1]);
}
END_TEST

ZT_SUITE(expect)
{
	tcase_add_loop_test(tests, rule_holds_and_fails, 0, ZT_COUNT(rules));
	tcase_add_test(tests, missing_evidence_is_broken);
	tcase_add_loop_test(tests, what_the_trace_cannot_answer_is_broken, 0,
			    ZT_COUNT(unanswerable));
	tcase_add_loop_test(tests, an_operation_that_the_format_hides_is_not_guessed, 0,
			    ZT_COUNT(by_operation));
	tcase_add_test(tests, zone_reports_alone_are_nothing_to_judge);
	tcase_add_loop_test(tests, mistake_is_named, 0, ZT_COUNT(mistakes));
	tcase_add_loop_test(tests, a_line_that_cannot_fit_its_case_is_refused, 0,
			    ZT_COUNT(misfits));
	tcase_add_test(tests, only_a_near_miss_gets_a_suggestion);
	tcase_add_test(tests, only_upper_time_bounds_scale_on_a_debug_kernel);
	tcase_add_test(tests, bless_writes_only_golden_blocks);
	tcase_add_test(tests, bless_splits_by_fact_or_refuses);
}
