// SPDX-License-Identifier: GPL-2.0-or-later
/* Which devices the variants of a case run on. */
#include <string.h>

#include "runner/backend.h"
#include "tests/suite.h"

#define BODY "\nstep s\nflush"

static struct zt_error err;

static int check_geometry(struct zt_backend *backend, const char *geometry, struct zt_error *why)
{
	return strcmp(geometry, "tihgt") ? 0 : zt_fail(why, -ENOENT, "unknown geometry 'tihgt'");
}

/* Returns the geometries of the jobs, in order, or the error. */
static char *geometries_of(const char *text, struct zt_backend *backend)
{
	zt_strings geometries = { 0 };
	struct zt_case test = { 0 };
	zt_jobs jobs = { 0 };
	char *list;

	backend->check_geometry = check_geometry;
	ck_assert_ok(zt_case_parse(&test, "t.case", text, strlen(text), &err), &err);
	if (zt_jobs_add_case(&jobs, backend, &test, "group/t", &err))
		zt_strings_add(&geometries, err.message);
	zt_vec_for_each(job, &jobs)
		zt_strings_add(&geometries, job->geometry);
	list = zt_strings_join(&geometries, " ");
	zt_strings_free(&geometries);
	zt_jobs_free(&jobs);
	zt_case_free(&test);
	zt_facts_free(&backend->facts);
	zt_strings_free(&backend->stand_ins);
	return list;
}

static const struct {
	const char *text;
	const char *usual;
	const char *with_geometry; /* --geometry mine */
	const char *with_device;
} choices[] = {
	{ BODY, "default", "mine", "default" },
	{ "drivers all" BODY, "default multipath", "mine", "default" },
	{ "drivers some" BODY, "default multipath", "mine", "default" },
	{ "geometry tiny" BODY, "tiny", "tiny", "tiny" },
	{ "geometry tiny any" BODY, "tiny", "tiny mine", "default" },
	{ "geometry tiny default" BODY, "tiny default", "tiny mine", "tiny default" },
};

START_TEST(the_users_device_replaces_the_default)
{
	struct zt_backend backend = { 0 };
	ZT_AUTOFREE char *usual = geometries_of(choices[_i].text, &backend);
	ZT_AUTOFREE char *with_geometry = NULL, *with_device = NULL;

	zt_strings_add(&backend.stand_ins, "mine");
	with_geometry = geometries_of(choices[_i].text, &backend);
	zt_facts_set(&backend.facts, ZT_FACT_DEVICE, "nvme0n1");
	with_device = geometries_of(choices[_i].text, &backend);
	ck_assert_str_eq(usual, choices[_i].usual);
	ck_assert_str_eq(with_geometry, choices[_i].with_geometry);
	ck_assert_str_eq(with_device, choices[_i].with_device);
}

START_TEST(some_drivers_are_one_and_all_variants_are_all)
{
	struct zt_backend backend = { 0 }, thorough = { .all_variants = true };
	ZT_AUTOFREE char *some = geometries_of("route block\ndrivers some" BODY, &backend);
	ZT_AUTOFREE char *all = geometries_of("route block\ndrivers all" BODY, &backend);
	ZT_AUTOFREE char *unasked = geometries_of("route block" BODY, &thorough);

	ck_assert_ptr_nonnull(strchr(some, ' '));
	ck_assert_ptr_eq(strchr(some, ' '), strrchr(some, ' '));
	ck_assert_contains(all, "default null_blk scsi-512e multipath dm-crypt");
	ck_assert_contains(all, " zloop ");
	ck_assert_str_eq(unasked, all);
}

START_TEST(a_misspelt_geometry_in_a_condition_is_refused)
{
	struct zt_backend backend = { 0 };
	ZT_AUTOFREE char *result = geometries_of("step s\nwhen geometry=tihgt flush", &backend);

	ck_assert_str_eq(result, "t.case:2:6: unknown geometry 'tihgt'");
}

ZT_SUITE(variants)
{
	tcase_add_loop_test(tests, the_users_device_replaces_the_default, 0, ZT_COUNT(choices));
	tcase_add_test(tests, some_drivers_are_one_and_all_variants_are_all);
	tcase_add_test(tests, a_misspelt_geometry_in_a_condition_is_refused);
}
