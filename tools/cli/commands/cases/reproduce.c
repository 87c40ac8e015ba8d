// SPDX-License-Identifier: GPL-2.0-or-later
/* zonetest reproduce: a case as a C program, a test for blktests, or a draft of a bug report. */
#include "reproduce/reproduce.h"
#include "base/file.h"
#include "base/overwrite.h"
#include "base/temporary.h"
#include "case/statement.h"
#include "runner/collect_traces.h"
#include "runner/run_plan.h"
#include "tools/backend/options.h"
#include "tools/cli/case_geometry.h"
#include "tools/cli/guest_options.h"

#define FORMATS "c|blktests|mail"
#define MOST_TESTS 999

enum format {
	FORMAT_C,
	FORMAT_BLKTESTS,
	FORMAT_MAIL
};

static const char *format_name = "c";
static const char *output;
static const char *label;
static uint64_t number = MOST_TESTS;
static uint64_t rounds = 3;
static zt_strings kernels;

static const struct cli_option options[] = {
	{ "format", 'f', "FORMAT", "c (the default), blktests or mail", .text = &format_name },
	{ "output", 'o', "OUT", "the file (default: standard output), or the folder for blktests",
	  .text = &output },
	{ "variant", 0, "LABEL", "the variant of the case (default: the first)", .text = &label },
	{ "number", 0, "N", "for blktests: the test's number in the group zbd (default 999)",
	  .count = &number },
	{ "repeat", 0, "N", "for mail: runs on each kernel (default 3)", .count = &rounds },
	{ "kernel", 0, "KERNEL", "for mail: as for run; a comma list or a repeat tries several",
	  .list = &kernels },
	{ 0 },
};

static int pick_variant(struct zt_reproducer *reproducer, struct zt_error *err)
{
	struct zt_suggestion suggestion = { .word = label };

	zt_vec_for_each(variant, &reproducer->test->variants) {
		reproducer->variant = variant;
		if (!label || !strcmp(variant->label, label))
			return 0;
		zt_suggestion_offer(&suggestion, variant->label);
	}
	return zt_fail_unknown(err, NULL, "variant", &suggestion);
}

static int write_program(struct zt_reproducer *reproducer, struct zt_text *program,
			 struct zt_error *err)
{
	ZT_AUTOFREE char *choice =
		zt_geometry_beside(reproducer->test, reproducer->variant->geometry);
	struct zt_geometry geometry;
	zt_strings unchecked = { 0 };
	int ret = zt_geometry_load(&geometry, choice, err);

	if (ret)
		return ret;
	reproducer->geometry = geometry.name;
	reproducer->multipath = geometry.multipath;
	reproducer->stacked = geometry.layers.count > 1;
	reproducer->is_nvme = zt_starts_with(zt_vec_last(&geometry.layers)->driver->name, "nvme");
	case_geometry_recipe(&geometry, &reproducer->device_recipe, &reproducer->null_blk_recipe);
	ret = zt_reproduce_c(reproducer, program, &unchecked, err);
	if (!ret && unchecked.count)
		zt_warn("the program does not check %zu of the expected file's rules; its first comment lists them",
			unchecked.count);
	zt_strings_free(&unchecked);
	zt_strings_free(&reproducer->device_recipe);
	zt_strings_free(&reproducer->null_blk_recipe);
	reproducer->geometry = NULL;
	zt_geometry_free(&geometry);
	return ret;
}

static int save(const struct zt_text *text)
{
	struct zt_error err;

	if (zt_file_write(output ?: "-", zt_text_str(text), text->length, &err))
		return cli_report(CLI_BAD_INPUT, &err);
	return CLI_PASSED;
}

static int save_blktests(const struct zt_reproducer *reproducer, const char *program)
{
	zt_strings files = { 0 };
	struct zt_error err;
	int ret = zt_reproduce_blktests(reproducer, program, output, number, &files, &err);

	for (size_t i = 0; !ret && i < files.count; i++)
		printf("wrote %s\n", files.items[i]);
	if (!ret) {
		const char *helper = strrchr(*zt_vec_last(&files), '/') + 1;

		printf("In blktests, add %.*s to C_URING_TARGETS in src/Makefile.\n",
		       (int)(strlen(helper) - strlen(".c")), helper);
	}
	zt_strings_free(&files);
	return ret ? cli_report(CLI_BAD_INPUT, &err) : CLI_PASSED;
}

static int run_on_kernel(struct zt_run_plan *plan, const struct zt_reproducer *reproducer,
			 const char *folder, zt_strings *paths)
{
	size_t variant = reproducer->variant - reproducer->test->variants.items;
	struct zt_backend *backend;
	struct zt_error err;
	int status = backend_open(&backend, folder, 1);

	if (status != CLI_PASSED)
		return status;
	if (zt_run_plan_make_jobs(plan, backend, rounds,
				  *reproducer->variant->label ? reproducer->variant->label : NULL,
				  folder, &err))
		status = cli_report(CLI_BAD_INPUT, &err);
	else if (zt_collect_traces(backend, &plan->jobs, &err))
		status = cli_report(CLI_CANNOT_JUDGE, &err);
	zt_vec_for_each(job, &plan->jobs) {
		if (status != CLI_PASSED || job->variant != variant)
			continue;
		if (!job->skipped.count)
			zt_strings_add(paths, job->trace_path);
		else if (job == plan->jobs.items)
			zt_warn("a kernel is left out, because it skips the case: %s",
				job->skipped.items[0]);
	}
	backend->close(backend);
	return status;
}

static int draft_mail(struct zt_run_plan *plan, const struct zt_reproducer *reproducer,
		      const char *program, const char *scratch)
{
	ZT_AUTOFREE char *list = kernels.count ? zt_strings_join(&kernels, ",") : NULL;
	struct zt_text mail = { 0 };
	zt_strings paths = { 0 };
	zt_traces runs = { 0 };
	struct zt_error err;
	char *rest = list;
	int status, turn = 0;

	do {
		ZT_AUTOFREE char *folder = zt_format("%s/%d", scratch, ++turn);

		guest_choices.kernel = strsep(&rest, ",");
		status = run_on_kernel(plan, reproducer, folder, &paths);
	} while (rest && status == CLI_PASSED);
	guest_choices.kernel = NULL;
	if (status == CLI_PASSED)
		status = zt_traces_load(&runs, &paths, &err) ||
					 zt_reproduce_mail(reproducer, program, runs.items,
							   runs.count, &mail, &err)
				 ? cli_report(CLI_CANNOT_JUDGE, &err)
				 : save(&mail);
	zt_traces_free(&runs);
	zt_strings_free(&paths);
	zt_text_free(&mail);
	return status;
}

static int reproduce_case(struct zt_run_plan *plan, enum format format)
{
	const struct zt_planned_case *planned = plan->cases.items;
	struct zt_reproducer reproducer = { planned->entry->name, &planned->test,
					    .expect = planned->expect };
	ZT_AUTOFREE char *scratch = NULL;
	struct zt_text program = { 0 };
	struct zt_error err;
	int status;

	if (zt_check_overwrite(output, planned->entry->path, &err) ||
	    zt_check_overwrite(output, planned->entry->expect_path, &err) ||
	    pick_variant(&reproducer, &err) || write_program(&reproducer, &program, &err))
		status = cli_report(CLI_BAD_INPUT, &err);
	else if (format == FORMAT_C)
		status = save(&program);
	else if (format == FORMAT_BLKTESTS)
		status = save_blktests(&reproducer, zt_text_str(&program));
	else if (zt_temporary_folder(NULL, &scratch, &err))
		status = cli_report(CLI_CANNOT_JUDGE, &err);
	else
		status = draft_mail(plan, &reproducer, zt_text_str(&program), scratch);
	if (scratch)
		zt_temporary_remove(scratch);
	zt_text_free(&program);
	return status;
}

static int reproduce(const struct cli_args *args)
{
	struct zt_run_plan plan;
	struct zt_error err;
	int format = zt_pick_word(format_name, FORMATS, "format", NULL, &err);
	int status;

	if (format < 0)
		return cli_report(CLI_BAD_INPUT, &err);
	if (format == FORMAT_BLKTESTS && (!output || !strcmp(output, "-") || number > MOST_TESTS))
		return cli_complain(CLI_BAD_INPUT,
				    "--format blktests needs -o DIR, and a --number up to %d",
				    MOST_TESTS);
	if (format != FORMAT_MAIL && (kernels.count || guest_option_in_use()))
		return cli_complain(
			CLI_BAD_INPUT,
			"only --format mail runs the case, so only it takes options for a guest");
	if (guest_choices.geometries.count)
		return cli_complain(
			CLI_BAD_INPUT,
			"the case names the geometry; choose one of its own with --variant");
	if (zt_run_plan_load(&plan, &args->operands, NULL, NULL, &err))
		return cli_report(CLI_BAD_INPUT, &err);
	if (plan.cases.count == 1)
		status = reproduce_case(&plan, format);
	else
		status = cli_complain(CLI_BAD_INPUT, "'%s' names %zu cases; give one",
				      args->operands.items[0], plan.cases.count);
	zt_run_plan_free(&plan);
	backend_exit_if_interrupted();
	return status;
}

CLI_COMMAND(reproduce) = {
	.name = "reproduce",
	.usage = "[OPTION...] CASE",
	.summary = "Turn a case into a C program, a test for blktests, or a bug report",
	.example = "zonetest reproduce kernel-faults/write-in-the-gap --format c -o r.c",
	/* The first guest option is --kernel, which takes only one. */
	.options = { options, &guest_options[1], backend_options },
	.min_operands = 1,
	.max_operands = 1,
	.run = reproduce,
};
