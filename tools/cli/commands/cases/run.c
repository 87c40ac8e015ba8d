// SPDX-License-Identifier: GPL-2.0-or-later
/* zonetest run: runs cases in guests or on a device, and judges them. */
#include <limits.h>
#include <sys/stat.h>

#include "results/export.h"
#include "runner/interrupt.h"
#include "runner/run_loop.h"
#include "tools/backend/options.h"
#include "tools/cli/guest_options.h"

#define REPEAT_FOLDER "again"

static const char *folder = "results";
static const char *shard;
static const char *variant;
static uint64_t rounds = 1;
static uint64_t guests;
static bool fail_fast;
static bool all_variants;
static bool strict;
static bool shell;
static zt_strings excluded;
static const char *baseline_folder;

static const struct cli_option options[] = {
	{ "output", 'o', "DIR", "the result folder (default results)", .text = &folder },
	{ "repeat", 0, "N", "run every case N times", .count = &rounds },
	{ "jobs", 'j', "N", "run N guests at a time (default 2 for a long run, else 1)",
	  .count = &guests },
	{ "shard", 0, "K/N", "run the Kth of N equal parts of the cases", .text = &shard },
	{ "variant", 0, "LABEL", "run only the variants whose label fits this glob",
	  .text = &variant },
	{ "all-variants", 0, NULL, "run each case on every driver that it can apply to",
	  .flag = &all_variants },
	{ "fail-fast", 0, NULL, "stop at the first case that fails or is broken",
	  .flag = &fail_fast },
	{ "exclude", 0, "GLOB", "leave out the cases or groups that fit; may be repeated",
	  .list = &excluded },
	{ "baseline", 0, "DIR", "fail only on what is new against this earlier result folder",
	  .text = &baseline_folder },
	{ "strict", 0, NULL, "let known bugs fail", .flag = &strict },
	{ "shell", 0, NULL, "stop at the first failure, and give a shell in its guest",
	  .flag = &shell },
	{ 0 },
};

static int exit_status(const struct zt_results *results, bool whole)
{
	struct zt_totals totals = zt_results_totals(results);

	if (totals.failed > totals.broken)
		return CLI_FAILED;
	return whole && totals.passed && !totals.broken ? CLI_PASSED : CLI_CANNOT_JUDGE;
}

static bool save(const struct zt_results *results, const char *path)
{
	struct zt_error err;

	if (zt_results_write(results, path, &err)) {
		cli_report(CLI_CANNOT_JUDGE, &err);
		return false;
	}
	/* The page is a convenience: no verdict depends on it. */
	if (!zt_interrupted() && zt_results_page(results, path, &err))
		zt_warn("%s", err.message);
	return true;
}

/* A run empties its result folder, so the command that repeats one case gets a folder below it. */
static void add_repeat_options(struct zt_text *command, const char *path)
{
	bool is_repeat = zt_ends_with(path, "/" REPEAT_FOLDER);
	ZT_AUTOFREE char *own = zt_format("%s%s", path, is_repeat ? "" : "/" REPEAT_FOLDER);

	backend_options_repeat(command);
	if (strict)
		zt_text_printf(command, " --strict");
	zt_text_printf(command, " -o ");
	zt_text_shell_word(command, own);
}

static int read_baseline(struct zt_results *baseline, struct zt_error *err)
{
	struct stat earlier, output;

	if (!stat(baseline_folder, &earlier) && !stat(folder, &output) &&
	    earlier.st_dev == output.st_dev && earlier.st_ino == output.st_ino)
		return zt_fail(
			err, -EINVAL,
			"this run would replace its baseline %s: choose another folder with -o",
			baseline_folder);
	return zt_results_read(baseline, baseline_folder, err);
}

static int run_plan(struct zt_run_plan *plan, struct zt_backend *backend,
		    const struct zt_results *baseline)
{
	struct zt_text start = { 0 }, end = { 0 };
	struct zt_run_loop_options choices = { .fail_fast = fail_fast || shell,
					       .strict = strict,
					       .baseline = baseline };
	struct zt_results results = { 0 };
	struct zt_console_output display;
	struct zt_error err;
	bool whole;
	int status;

	zt_text_shell_word(&start, program_invocation_name);
	zt_text_printf(&start, " run");
	add_repeat_options(&end, plan->folder.path);
	choices.command_start = zt_text_str(&start);
	choices.command_end = zt_text_str(&end);
	zt_console_output_start(&display, stdout, plan->case_runs.count);
	if (baseline)
		zt_facts_set(&results.facts, ZT_FACT_BASELINE, "%s", baseline_folder);
	whole = !zt_run_loop(plan, backend, &choices, &display, &results, &err);
	if (!whole)
		cli_report(CLI_CANNOT_JUDGE, &err);
	whole &= save(&results, plan->folder.path);
	zt_console_output_summary(&display, &results);
	status = exit_status(&results, whole);
	if (shell && whole && zt_results_totals(&results).failed)
		backend->shell(backend);
	zt_results_free(&results);
	zt_text_free(&start);
	zt_text_free(&end);
	return status;
}

static int run(const struct cli_args *args)
{
	struct zt_results baseline = { 0 };
	struct zt_backend *backend;
	struct zt_run_plan plan;
	struct zt_error err;
	int status;

	if ((baseline_folder && read_baseline(&baseline, &err)) ||
	    zt_run_plan_load(&plan, &args->operands, &excluded, shard, &err)) {
		zt_results_free(&baseline);
		return cli_report(CLI_BAD_INPUT, &err);
	}
	status = backend_open(&backend, folder, ZT_MIN(guests, UINT_MAX));
	if (status == CLI_PASSED) {
		backend->keeps_last_guest = shell;
		backend->results = folder;
		backend->all_variants = all_variants;
		if (shell && (!backend->shell || guests > 1))
			status = cli_complain(
				CLI_BAD_INPUT,
				"--shell needs one guest: leave out --device and --jobs");
		else if (zt_run_plan_make_jobs(&plan, backend, rounds, variant, folder, &err))
			status = cli_report(CLI_BAD_INPUT, &err);
		else
			status = run_plan(&plan, backend, baseline_folder ? &baseline : NULL);
		backend->close(backend);
	}
	zt_run_plan_free(&plan);
	zt_results_free(&baseline);
	backend_exit_if_interrupted();
	return status;
}

CLI_COMMAND(run) = {
	.name = "run",
	.usage = "[OPTION...] [CASE|GROUP|PATH...]",
	.summary = "Run cases in a throwaway guest, or on a device",
	.example = "zonetest run --kernel latest append lifecycle/open-close-finish-reset",
	.options = { options, guest_options, backend_options },
	.max_operands = CLI_ANY_NUMBER,
	.run = run,
};
