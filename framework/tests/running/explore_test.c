// SPDX-License-Identifier: GPL-2.0-or-later
/* The generator of workloads, and the shrinker. */
#include "check/faults/hazards.h"
#include "explore/generate.h"
#include "explore/geometries.h"
#include "explore/shrink.h"
#include "explore/variations.h"
#include "tests/fake_device.h"
#include "tests/suite.h"
#include "workload/execute.h"

static struct zt_explored_device device;
static struct zt_device *drive;

static struct zt_generator generator_for(uint64_t seed, bool passthrough)
{
	static const char *const settings[][2] = {
		{ "zones", "16" },
		{ "open-zones", "4" },
		{ "driver", "nvme" },
		{ "base-driver", "nvme" },
		{ "geometry", "device" },
		{ "kernel", "6.12.122" },
		{ "qemu", "7.2.0" },
		{ "scheduler", "none" },
		{ "write-granularity", "4096" },
		{ "passthrough-limit", "131072" },
		{ "zrwa-size", "65536" },
		{ "zrwa-granule", "16384" },
		{ "extension-size", "64" },
	};
	static const char *const features[] = { "write-zeroes", "qemu",	  "poll",
						"blktrace",	"ftrace", "write-plugging",
						"zrwa",		"zde",	  "injection",
						"degrade",	"data",	  "uring-reset-all",
						"write-cache" };

	drive = fake_device();
	for (size_t i = 0; i < ZT_COUNT(settings); i++)
		zt_facts_set_named(&drive->facts, settings[i][0], "%s", settings[i][1]);
	for (size_t i = 0; i < ZT_COUNT(features); i++) {
		ZT_AUTOFREE char *name = zt_format("has:%s", features[i]);

		zt_facts_set_named(&drive->facts, name, "1");
	}
	zt_facts_free(&device.facts);
	device = (struct zt_explored_device){ .zones = ZT_GENERATOR_ZONES, .in_guest = true };
	zt_vec_for_each(fact, &drive->facts.all)
		if (passthrough || strcmp(fact->name, "has:passthrough") != 0)
			zt_facts_set_named(&device.facts, fact->name, "%s", fact->value);
	return (struct zt_generator){ seed, &device };
}

/* This machine stands for the guest, and need not have its schedulers and file systems. */
static void assert_runs(const struct zt_text *text)
{
	struct zt_facts facts = { 0 };
	zt_strings reasons = { 0 };
	struct zt_error err;
	struct zt_case test;

	if (zt_case_parse(&test, "made", text->data, text->length, &err))
		ck_abort_msg("%s in\n%s", err.message, text->data);
	zt_facts_merge(&facts, &device.facts);
	if (!strstr(text->data, "mount"))
		zt_workload_skips(&test, test.variants.items, drive, &facts, &reasons);
	zt_case_hazards(&test, test.variants.items, &facts, &reasons);
	zt_vec_for_each(reason, &reasons)
		if (!strstr(*reason, "the scheduler") && !strstr(*reason, "needs transfers of"))
			ck_abort_msg("%s in\n%s", *reason, text->data);
	zt_strings_free(&reasons);
	zt_facts_free(&facts);
	zt_case_free(&test);
}

/* Every third is a mutation of the one before. */
static char *workloads(struct zt_generator *generator, size_t count)
{
	struct zt_text all = { 0 }, text = { 0 };
	struct zt_outline outline, other;

	while (count--) {
		zt_outline_make(generator, ++generator->number % 3 ? &outline : &other);
		if (generator->number % 3 == 0)
			zt_outline_mutate(generator, &outline, &other);
		zt_generate(generator, &outline, &text);
		assert_runs(&text);
		zt_text_append(&all, text.data, text.length);
	}
	zt_text_free(&text);
	return zt_text_take(&all);
}

START_TEST(a_seed_determines_the_workloads)
{
	struct zt_generator first = generator_for(7, true), same = first, other = first;
	ZT_AUTOFREE char *a = workloads(&first, 20), *b = workloads(&same, 20), *c = NULL;

	other.seed++;
	c = workloads(&other, 20);
	ck_assert(!strcmp(a, b));
	ck_assert(strcmp(strstr(a, "\nstep"), strstr(c, "\nstep")) != 0);
}

START_TEST(the_first_workloads_use_the_language)
{
	static const char *const words[] = {
		"  race\n",	"  link\n",	"  batch\n",	 " range",	  " fua",
		" prio=",	" threads=",	" async",	 " fixed",	  " sqpoll",
		" iopoll",	" vectored",	"reset-all u",	 "close-all",	  "witness ft",
		" at=",		"scheduler",	"  flush",	 "engine aio",	  "engine=sync",
		" buffered",	" bad=",	"mount zonefs",	 "  set ",	  "controller",
		" retry",	"  degrade ",	"zrwa-flush",	 "set-extension", "  nvme 0x79",
		" pid=self",	"step ordered", " unprivileged", "bad=namespace", "-> refused",
		"inject flush",
	};
	struct zt_generator generator = generator_for(1, true);
	ZT_AUTOFREE char *text = workloads(&generator, 150);

	for (size_t i = 0; i < ZT_COUNT(words); i++)
		ck_assert_contains(text, words[i]);
}

START_TEST(steering_soon_tries_every_pair)
{
	struct zt_generator generator = generator_for(_i, true);

	free(workloads(&generator, 100));
	for (int block = 0; block < 2; block++)
		for (size_t op = 0; op < ZT_COUNT(zt_zone_operations); op++)
			for (size_t i = 0; i < ZT_COUNT(zt_reachable_states); i++)
				ck_assert(!zt_route_offers(&device.facts, block,
							   zt_zone_operations[op]) ||
					  generator.tried[zt_reachable_states[i]]
							 [zt_zone_operations[op]][block]);
}

START_TEST(workloads_keep_to_a_real_device_and_its_zones)
{
	static const char *const absent[] = { "-all",	"passthrough", "append", "bad=",
					      "mount",	"controller",  "  set ", "rescan",
					      "  nvme", "inject",      "degrade" };
	struct zt_generator generator = generator_for(1, false);
	ZT_AUTOFREE char *text = NULL;

	zt_facts_free(&device.facts);
	zt_vec_for_each(fact, &drive->facts.all)
		if (!strstr("has:passthrough has:zrwa has:zde", fact->name))
			zt_facts_set_named(&device.facts, fact->name, "%s", fact->value);
	device.zones = 1 + _i;
	device.confined = true;
	device.in_guest = false;
	text = workloads(&generator, 150);
	for (size_t i = 0; i < ZT_COUNT(absent); i++)
		ck_assert_msg(!strstr(text, absent[i]), "%s", absent[i]);
}

START_TEST(old_kernels_are_spared_their_known_crashes)
{
	struct zt_generator generator = generator_for(1, true);
	ZT_AUTOFREE char *text = NULL;

	zt_facts_set(&device.facts, ZT_FACT_KERNEL, "6.1.195");
	text = workloads(&generator, 200);
	ck_assert_ptr_null(strstr(text, "controller"));
	ck_assert_ptr_null(strstr(text, "zonefs"));
}

START_TEST(the_guests_take_turns)
{
	zt_guest_plans plans = { 0 };
	uint64_t first, second;

	zt_guest_plans_usual(&plans, true);
	first = plans.items[0].workloads;
	second = plans.items[1].workloads;
	ck_assert_uint_eq(zt_guest_plan_for(&plans, first)->cpus, 0);
	ck_assert_uint_eq(zt_guest_plan_for(&plans, first + 1)->cpus, 4);
	ck_assert_uint_eq(zt_guest_plan_for(&plans, first + second + 1)->cpus, 0);
	ck_assert_uint_eq(zt_guest_plan_for(&plans, 3 * first + second)->cpus, 0);
	ck_assert_uint_eq(zt_guest_plan_for(&plans, 3 * first + second + 1)->cpus, 4);
	zt_vec_for_each(plan, &plans)
		zt_vec_for_each(driver, &plan->drivers)
			ck_assert(zt_strings_has(&plan->turns, *driver));
	zt_guest_plans_free(&plans);
}

#define HEADER "title T\nroute block\nzone a b c\nstep explore\n"

static const char workload[] = "title T\nroute block\nscheduler mq-deadline\nzone a b c\n"
			       "step explore\n"
			       "  write a 8K fua -> any\n"
			       "  open a,b,c range -> any\n"
			       "  race\n"
			       "    read c 4K -> any\n"
			       "    append b 12K x32 depth=8 async route=passthrough -> any\n"
			       "  end\n"
			       "  close b -> any\n"
			       "  flush -> any\n";

/* Fails if zone b is opened, and then appended to five times or more. */
static int open_then_append(void *runs, const char *text)
{
	const char *open = strstr(text, "open "), *append = strstr(text, "append b");
	const char *count = append ? strstr(append, " x") : NULL;

	if (!(*(int *)runs)--)
		return -ETIME;
	return open && memchr(open, 'b', strcspn(open, "-")) && count &&
	       strtol(count + 2, NULL, 10) >= 5;
}

static int shrink(struct zt_text *text, int (*fails)(void *, const char *), int runs,
		  unsigned int suspect)
{
	zt_text_printf(text, "%s", workload);
	return zt_shrink(&(struct zt_shrinker){ fails, &runs, suspect }, text);
}

START_TEST(shrinks_to_what_the_failure_needs)
{
	struct zt_text text = { 0 };

	ck_assert_int_eq(shrink(&text, open_then_append, 60, _i ? 10 : 0), 0);
	ck_assert_str_eq(text.data, HEADER "  open b -> any\n  append b block x8 -> any\n");
	ck_assert_uint_eq(zt_shrink_count_lines(text.data), 2);
	zt_text_free(&text);
}

START_TEST(keeps_its_gains_when_stopped)
{
	struct zt_text text = { 0 };
	int runs = 1;

	ck_assert_int_eq(shrink(&text, open_then_append, 2, 10), -ETIME);
	ck_assert_uint_eq(zt_shrink_count_lines(text.data), 2);
	ck_assert_int_eq(open_then_append(&runs, text.data), 1);
	zt_text_free(&text);
}

/* A fault that strikes one close in many. */
static int many_closes(void *runs, const char *text)
{
	const char *repeat = strstr(text, "repeat ");

	return repeat && strstr(text, "close") &&
	       strtol(repeat + strlen("repeat "), NULL, 10) >= 20;
}

START_TEST(repeats_a_line_that_rarely_fails)
{
	struct zt_text text = { 0 };

	ck_assert_int_eq(shrink(&text, many_closes, 0, 12), 0);
	ck_assert_str_eq(text.data, HEADER "  repeat 24\n    close b -> any\n  end\n");
	zt_text_free(&text);
}

/* The last write fails. Without the reset or the report, it would on a healthy kernel too. */
static int last_write_fails(void *unused, const char *text)
{
	return !!strstr(text, "write a block\n");
}

START_TEST(a_wanted_result_keeps_the_lines_that_it_depends_on)
{
	struct zt_shrinker shrinker = { last_write_fails, .keeps = ZT_SHRINK_KEEPS_STARTS + _i };
	struct zt_text text = { 0 };

	zt_text_printf(&text,
		       HEADER "  finish a -> any\nstep refused\n  reset a,b,c range\n"
			      "  write a 8K at=4K x8 engine=sync -> EIO\n  report a\n"
			      "  write a block\n  finish a\nstep explore-2\n  flush -> any\n");
	ck_assert_int_eq(zt_shrink(&shrinker, &text), 0);
	ck_assert_contains(text.data, "zone a b c\nstep refused\n"
				      "  write a 8K at=4K x2 engine=sync -> EIO\n  report a\n");
	ck_assert(zt_ends_with(text.data, _i ? "  finish a\n" : "  write a block\n"));
	zt_text_free(&text);
}

/* The fault needs a scheduler and an engine that queues, and null_blk cannot run the case. */
static int run_variation(void *unused, const char *text)
{
	if (strstr(text, "geometry null_blk"))
		return ZT_VARIATION_CANNOT_RUN;
	if (strstr(text, "engine sync") && !strstr(text, "engine="))
		return ZT_VARIATION_PASSES;
	return strstr(text, "scheduler none") ? ZT_VARIATION_PASSES : ZT_VARIATION_FAILS;
}

START_TEST(variations_tell_what_a_failure_needs)
{
	char *names[] = { "tiny", "null_blk", "/a b/mine.geometry" };
	const zt_strings geometries = { names, ZT_COUNT(names) };
	const struct zt_variations variations = { run_variation, NULL, "none bfq", &geometries,
						  "faulty" };
	struct zt_text report = { 0 };

	zt_try_variations(&variations,
			  "title T\nroute block\ngeometry tiny\nscheduler bfq\nzone a\nstep s\n"
			  "  write a 4K x8 depth=8 engine=aio\n",
			  &report);
	ck_assert_str_eq(report.data,
			 "the engine matters: it passes with sync; fails with uring, aio\n"
			 "the scheduler matters: it passes with none; fails with bfq\n"
			 "the driver does not matter: it fails with faulty, tiny, mine.geometry; "
			 "cannot run with null_blk\n");
	zt_text_clear(&report);
	zt_try_variations(&variations, HEADER "  write a 4K x8 link\n", &report);
	ck_assert_contains(
		report.data,
		"the engine may matter: it fails with uring; cannot run with aio, sync\n");
	zt_text_free(&report);
}

ZT_SUITE(explore)
{
	tcase_add_test(tests, a_seed_determines_the_workloads);
	tcase_add_test(tests, the_first_workloads_use_the_language);
	tcase_add_loop_test(tests, steering_soon_tries_every_pair, 0, 5);
	tcase_add_loop_test(tests, workloads_keep_to_a_real_device_and_its_zones, 0, 3);
	tcase_add_loop_test(tests, shrinks_to_what_the_failure_needs, 0, 2);
	tcase_add_test(tests, old_kernels_are_spared_their_known_crashes);
	tcase_add_test(tests, the_guests_take_turns);
	tcase_add_loop_test(tests, a_wanted_result_keeps_the_lines_that_it_depends_on, 0, 2);
	tcase_add_test(tests, variations_tell_what_a_failure_needs);
	tcase_add_test(tests, keeps_its_gains_when_stopped);
	tcase_add_test(tests, repeats_a_line_that_rarely_fails);
}
