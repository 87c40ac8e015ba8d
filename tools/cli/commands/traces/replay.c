// SPDX-License-Identifier: GPL-2.0-or-later
/* zonetest replay: issue a trace's requests again. */
#include <inttypes.h>
#include <unistd.h>

#include "base/file.h"
#include "base/temporary.h"
#include "blktrace/open.h"
#include "replay/replay.h"
#include "tools/cli/guest_options.h"
#include "trace/schema.h"
#include "vm/geometry.h"

static const char *device_path;
static struct zt_write_permission permission;
static struct zt_replay_options choices;

static const struct cli_option options[] = {
	{ "device", 'd', "DEV", "the zoned device to replay on; without it, a throwaway guest's",
	  .text = &device_path },
	{ "destroy-data", 0, NULL, "allow its data to be erased",
	  .flag = &permission.destroy_data },
	{ "zones", 0, "A-B", "refuse a trace that changes other zones", .text = &permission.zones },
	{ "fast", 0, NULL, "flat out, not at the original pace", .flag = &choices.fast },
	{ "prepare", 0, NULL, "first bring the zones to the trace's starting state",
	  .flag = &choices.prepare },
	{ "route", 0, "ROUTE", "passthrough or block; by default, as the trace needs",
	  .text = &choices.route },
	{ "source", 0, "MAJOR,MINOR", "which of the trace's devices", .text = &choices.source },
	{ "skip-unknown", 0, NULL, "leave out requests whose operation the format cannot tell",
	  .flag = &choices.skip_unknown },
	{ "skip-failed", 0, NULL, "leave out requests that failed in the trace",
	  .flag = &choices.skip_failed },
	{ "timeout", 0, "SECONDS", "give up after this time", .duration = &choices.time_limit },
	{ 0 },
};

static void print_left_out(uint64_t count, const char *why)
{
	if (count)
		printf("left out: %" PRIu64 " %s\n", count, why);
}

static void print_summary(const struct zt_replay *replay, const struct zt_device *device)
{
	const char *separator = ":";

	printf("replayed on %s by the %s route in %s", device->path,
	       replay->both_routes ? "block and the passthrough" : zt_route_name(replay->route),
	       zt_duration_label(replay->elapsed).text);
	for (int op = 0; op < ZT_OP_COUNT; op++) {
		if (!replay->done[op])
			continue;
		printf("%s %" PRIu64 " %s", separator, replay->done[op], zt_op_name(op));
		separator = ",";
	}
	printf("\n");
	if (replay->failed_again)
		printf("failed as in the trace: %" PRIu64 "\n", replay->failed_again);
	if (replay->failed_otherwise)
		printf("of those, with another status: %" PRIu64 "\n", replay->failed_otherwise);
	print_left_out(replay->failed, "that failed in the trace");
	print_left_out(replay->foreign, "discards and other commands");
	print_left_out(replay->unknown, "of which the trace cannot tell the operation");
	if (replay->zones_compared)
		printf("zones that end as in the trace: all %u\n", replay->zones_compared);
	else
		printf("the trace has no closing zone report to compare with\n");
}

/* A device that is gone makes requests fail with any error. */
static int report_failure(const struct zt_device *device, struct zt_error *err)
{
	return cli_report(zt_device_check_present(device, err) ? CLI_CANNOT_JUDGE : CLI_FAILED,
			  err);
}

static int replay_on_device(struct zt_replay *replay)
{
	struct zt_device device;
	struct zt_error err;
	int status = CLI_PASSED;

	if (zt_device_claim(&device, device_path, &permission, &err))
		return cli_report(CLI_BAD_INPUT, &err);
	if (zt_replay_fit(replay, &device, &choices, &err))
		status = cli_report(CLI_BAD_INPUT, &err);
	else if (zt_replay_run(replay, &device, &choices, &err))
		status = report_failure(&device, &err);
	else
		print_summary(replay, &device);
	zt_device_close(&device);
	return status;
}

static void warn_of_gaps(const struct zt_facts *facts)
{
	uint64_t lost;

	if (zt_facts_lost(facts, &lost) && lost)
		zt_warn("the trace lost %" PRIu64 " events, so requests may be missing", lost);
	if (zt_facts_get(facts, ZT_FACT_FILTERED))
		zt_warn("the trace was filtered, so requests may be missing");
}

static void forward(zt_strings *words, const char *option, const char *value)
{
	if (value)
		zt_strings_addf(words, "%s=%s", option, value);
}

/* A guest's device is new, so it is always prepared and needs no consent. */
static int replay_in_guest(const char *trace)
{
	struct zt_guest_config config = { 0 };
	zt_strings words = { 0 };
	int status;

	zt_strings_add(&words, "sh");
	zt_strings_add(&words, "-c");
	zt_strings_add(&words,
		       "exec \"$0\" replay -d \"$ZT_DEVICE\" --destroy-data --prepare \"$@\"");
	zt_strings_add(&words, zt_program_path());
	forward(&words, "--zones", permission.zones);
	forward(&words, "--route", choices.route);
	forward(&words, "--source", choices.source);
	if (choices.time_limit)
		zt_strings_addf(&words, "--timeout=%" PRIu64 "ns", choices.time_limit);
	if (choices.fast)
		zt_strings_add(&words, "--fast");
	if (choices.skip_unknown)
		zt_strings_add(&words, "--skip-unknown");
	if (choices.skip_failed)
		zt_strings_add(&words, "--skip-failed");
	zt_strings_add(&words, "--");
	zt_strings_add(&words, trace);
	zt_vec_push(&words, NULL);
	config.command = words.items;
	status = guest_command_run(&config);
	zt_strings_free(&words);
	return status;
}

/* A case's trace says which geometry it ran on. */
static void choose_geometry(const struct zt_facts *facts)
{
	const char *name = zt_facts_get(facts, ZT_FACT_GEOMETRY);
	zt_strings shipped = { 0 };
	struct zt_error ignored;

	zt_geometry_names(&shipped, &ignored);
	if (name && !guest_choices.geometries.count && zt_strings_has(&shipped, name))
		zt_strings_add(&guest_choices.geometries, name);
	zt_strings_free(&shipped);
}

/* The guest reads the trace again. A pipe cannot be read twice, so its events are saved for it. */
static int hand_to_guest(const char *path, struct zt_trace *trace)
{
	ZT_AUTOFREE char *folder = NULL;
	ZT_AUTOFREE char *copy = NULL;
	struct zt_error err;
	int status;

	choose_geometry(&trace->facts);
	if (strcmp(path, "-") != 0 && !zt_starts_with(path, "/dev/") &&
	    (zt_is_file(path) || access(path, F_OK)))
		return replay_in_guest(path);
	if (zt_temporary_folder(NULL, &folder, &err))
		return cli_report(CLI_CANNOT_JUDGE, &err);
	copy = zt_format("%s/trace.zt", folder);
	status = zt_trace_save(trace, copy, &err) ? cli_report(CLI_CANNOT_JUDGE, &err)
						  : replay_in_guest(copy);
	zt_temporary_remove(folder);
	return status;
}

static bool chose_a_guest(void)
{
	return guest_choices.kernel || guest_choices.append.count ||
	       guest_choices.geometries.count || guest_choices.modules.count;
}

static int run(const struct cli_args *args)
{
	const char *path = args->operands.items[0];
	struct zt_trace trace = { 0 };
	struct zt_replay replay;
	struct zt_error err;
	int status;

	if (!device_path && permission.destroy_data)
		return cli_complain(CLI_BAD_INPUT, "--destroy-data needs --device DEV");
	if (device_path && chose_a_guest())
		return cli_complain(
			CLI_BAD_INPUT,
			"--device uses this machine's kernel, so it takes no guest option");
	if (zt_trace_open(&trace, path, &err))
		return cli_report(CLI_BAD_INPUT, &err);
	if (zt_replay_read(&replay, &trace, &choices, &err)) {
		status = cli_complain(CLI_BAD_INPUT, "%s: %s", path, err.message);
	} else if (device_path) {
		warn_of_gaps(&trace.facts);
		/* Its memory is not needed while the replay runs. */
		zt_trace_free(&trace);
		status = replay_on_device(&replay);
	} else {
		status = hand_to_guest(path, &trace);
	}
	zt_trace_free(&trace);
	zt_replay_free(&replay);
	return status;
}

CLI_COMMAND(replay) = {
	.name = "replay",
	.usage = "TRACE [--device DEV --destroy-data] [OPTION...]",
	.summary = "Issue a trace's requests again",
	.example = "zonetest replay fio.zt --device /dev/nvme0n2 --destroy-data --prepare --fast",
	.options = { options, guest_options },
	.min_operands = 1,
	.max_operands = 1,
	.run = run,
};
