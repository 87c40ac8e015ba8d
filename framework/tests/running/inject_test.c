// SPDX-License-Identifier: GPL-2.0-or-later
/* The statements that make a device misbehave. */
#include "base/text.h"
#include "case/script.h"
#include "tests/suite.h"

static const char *const mistakes[][2] = {
	{ "inject apend a lose", "did you mean 'append'" },
	{ "inject append b lose", "unknown zone 'b'" },
	{ "inject append a nth=2", "needs an effect" },
	{ "inject append a loose", "did you mean 'lose'" },
	{ "inject append a lose corrupt", "only one effect" },
	{ "inject append a nth=0 lose", "not a number from 1" },
	{ "inject append a fail=EIO", "fails with an NVMe status" },
	{ "inject append a fail=ok", "fails with an NVMe status" },
	{ "inject append a delay=20", "not a time" },
	{ "inject append a lose retry", "retry goes with" },
	{ "inject write a landed=0", "does not go with write" },
	{ "inject read a partial=4K", "does not go with read" },
	{ "inject flush a lose", "a flush has no zone" },
	{ "inject identify a fail=internal-error", "an Identify has no zone" },
	{ "inject identify lose", "does not go with identify" },
	{ "inject write a byte=0:1", "does not go with write" },
	{ "inject report byte=4096:1", "is not OFFSET:VALUE" },
	{ "inject report byte=0:256", "is not OFFSET:VALUE" },
	{ "inject report byte=7", "is not OFFSET:VALUE" },
	{ "rescan twise", "did you mean 'twice'" },
	{ "inject alloc fail", "inject alloc FUNCTION [times=N] fail" },
	{ "inject alloc bio_split nth=2 fail", "inject alloc FUNCTION" },
	{ "inject alloc bio_split times=0 fail", "not a number from 1" },
	{ "degrade a readonly", "did you mean 'read-only'" },
	{ "path 2 down", "'2'" },
	{ "power-cut 7", "power-cut [seed=N]" },
};

static int parse(struct zt_case *test, const char *line, struct zt_error *err)
{
	ZT_AUTOFREE char *text = zt_format("zone a\nstep s\n%s\n", line);

	return zt_case_parse(test, "x.case", text, strlen(text), err);
}

START_TEST(mistakes_are_refused_with_their_line)
{
	struct zt_case test;
	struct zt_error err;

	ck_assert_int_ne(parse(&test, mistakes[_i][0], &err), 0);
	ck_assert_contains(err.message, "x.case:3:");
	ck_assert_contains(err.message, mistakes[_i][1]);
}
END_TEST

START_TEST(options_come_in_any_order_and_zones_are_optional)
{
	const struct zt_action *action;
	struct zt_case test;
	struct zt_error err;

	ck_assert_ok(parse(&test, "inject write retry times=2 fail-after=write-fault nth=3", &err),
		     &err);
	action = zt_vec_last(&test.script->actions);
	ck_assert_int_eq(action->zones.count, 0);
	ck_assert_int_eq(action->injection.effect, ZT_EFFECT_FAIL_AFTER);
	ck_assert_int_eq(action->injection.status, 0x280);
	ck_assert_int_eq(action->injection.nth, 3);
	ck_assert_int_eq(action->injection.times, 2);
	ck_assert(action->injection.retry);
	zt_case_free(&test);
}
END_TEST

ZT_SUITE(inject)
{
	tcase_add_loop_test(tests, mistakes_are_refused_with_their_line, 0, ZT_COUNT(mistakes));
	tcase_add_test(tests, options_come_in_any_order_and_zones_are_optional);
}
