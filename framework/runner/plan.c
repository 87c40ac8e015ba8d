// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads the chosen cases, and lays out their jobs. */
#include "runner/plan.h"

#include <fnmatch.h>
#include <unistd.h>

#include "capture/witness.h"

static int check_witnesses(const struct zt_case *test, struct zt_error *err)
{
	zt_vec_for_each(note, &test->witnesses) {
		ZT_AUTOFREE char *declaration = zt_strings_join(&note->words, " ");
		int ret = zt_witness_check(declaration, &note->place, err);

		if (ret)
			return ret;
	}
	return 0;
}

static int load_case(struct zt_plan *plan, const struct zt_suite_case *entry, struct zt_error *err)
{
	struct zt_planned_case *planned;
	struct zt_case test;
	int ret = zt_case_load(&test, entry->path, err);

	if (ret)
		return ret;
	planned = zt_vec_add(&plan->cases);
	*planned = (struct zt_planned_case){ .entry = entry, .test = test };
	ret = check_witnesses(&test, err);
	if (ret || (access(entry->expect_path, F_OK) && errno == ENOENT))
		return ret;
	ret = zt_expect_read(entry->expect_path, &planned->expect, err);
	if (ret)
		planned->expect = NULL;
	return ret;
}

int zt_plan_load(struct zt_plan *plan, const zt_strings *operands, const char *shard,
		 struct zt_error *err)
{
	int ret;

	*plan = (struct zt_plan){ 0 };
	ret = zt_suite_find(&plan->suite, operands, err);
	if (!ret && shard)
		ret = zt_suite_shard(&plan->suite, shard, err);
	for (size_t i = 0; !ret && i < plan->suite.count; i++)
		ret = load_case(plan, &plan->suite.items[i], err);
	if (ret)
		zt_plan_free(plan);
	return ret;
}

static void keep_matching(zt_jobs *jobs, size_t first, const char *variant)
{
	size_t kept = first;

	for (size_t i = first; i < jobs->count; i++) {
		if (!fnmatch(variant, jobs->items[i].label, 0))
			jobs->items[kept++] = jobs->items[i];
		else
			zt_job_free(&jobs->items[i]);
	}
	jobs->count = kept;
}

static int add_round(struct zt_plan *plan, struct zt_bench *bench, unsigned int round,
		     const char *variant, struct zt_error *err)
{
	zt_vec_for_each(planned, &plan->cases) {
		struct zt_turn turn = { planned, round, .first_job = plan->jobs.count };
		int ret = zt_jobs_add_case(&plan->jobs, bench, &planned->test, planned->entry->name,
					   err);

		if (ret)
			return ret;
		if (variant)
			keep_matching(&plan->jobs, turn.first_job, variant);
		turn.job_count = plan->jobs.count - turn.first_job;
		for (size_t i = turn.first_job; i < plan->jobs.count; i++)
			plan->jobs.items[i].owner = plan->turns.count;
		if (turn.job_count)
			zt_vec_push(&plan->turns, turn);
	}
	return 0;
}

static int take_folder(struct zt_plan *plan, const char *folder, struct zt_error *err)
{
	zt_strings places = { 0 };
	int ret;

	zt_vec_for_each(job, &plan->jobs)
		zt_vec_push(&places, zt_folder_place(job->name, job->label,
						     plan->turns.items[job->owner].round));
	zt_vec_for_each(turn, &plan->turns)
		zt_vec_push(&places, zt_folder_place(turn->planned->entry->name, "", turn->round));
	ret = zt_folder_take(&plan->folder, folder, &places, err);
	for (size_t i = 0; !ret && i < plan->jobs.count; i++)
		plan->jobs.items[i].trace_path =
			zt_format("%s/%s/" ZT_TRACE_NAME, plan->folder.path, places.items[i]);
	zt_strings_free(&places);
	return ret;
}

static void forget_jobs(struct zt_plan *plan)
{
	zt_jobs_free(&plan->jobs);
	zt_vec_free(&plan->turns);
	if (plan->folder.path)
		zt_folder_release(&plan->folder);
}

int zt_plan_lay_out(struct zt_plan *plan, struct zt_bench *bench, uint64_t rounds,
		    const char *variant, const char *folder, struct zt_error *err)
{
	int ret;

	forget_jobs(plan);
	ret = add_round(plan, bench, 1, variant, err);
	if (ret)
		return ret;
	if (variant && plan->cases.count && !plan->jobs.count)
		return zt_fail(
			err, -EINVAL,
			"no variant is labelled '%s'; 'zonetest list --variants' shows the labels",
			variant);
	if (plan->jobs.count && rounds > ZT_MAX_JOBS / plan->jobs.count)
		return zt_fail(err, -E2BIG,
			       "%zu variants in %llu rounds are over the limit of %d runs",
			       plan->jobs.count, (unsigned long long)rounds, ZT_MAX_JOBS);
	for (unsigned int round = 2; !ret && plan->jobs.count && round <= rounds; round++)
		ret = add_round(plan, bench, round, variant, err);
	return ret ? ret : take_folder(plan, folder, err);
}

void zt_plan_free(struct zt_plan *plan)
{
	forget_jobs(plan);
	zt_vec_for_each(planned, &plan->cases) {
		zt_case_free(&planned->test);
		if (planned->expect)
			zt_expect_free(planned->expect);
	}
	zt_vec_free(&plan->cases);
	zt_suite_free(&plan->suite);
}
