// SPDX-License-Identifier: GPL-2.0-or-later
/* zonetest replay: issue a trace's requests again. */
#include <inttypes.h>

#include "format/open.h"
#include "tools/cli.h"
#include "trace/schema.h"
#include "workload/replay.h"

static const char *device_path;
static struct zt_consent consent;
static struct zt_replay_options choices;

static const struct cli_option options[] = {
	{ "device", 'd', "DEV", "the zoned device to replay on", .text = &device_path },
	{ "destroy-data", 0, NULL, "allow its data to be erased", .flag = &consent.destroy_data },
	{ "zones", 0, "A-B", "refuse a trace that changes other zones", .text = &consent.zones },
	{ "fast", 0, NULL, "flat out, not at the original pace", .flag = &choices.fast },
	{ "prepare", 0, NULL, "first bring the zones to the trace's starting state",
	  .flag = &choices.prepare },
	{ "route", 0, "ROUTE", "passthrough or block; by default, as the trace needs",
	  .text = &choices.route },
	{ "source", 0, "MAJOR,MINOR", "which of the trace's devices", .text = &choices.source },
	{ "skip-unknown", 0, NULL, "leave out requests whose operation the format cannot tell",
	  .flag = &choices.skip_unknown },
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

	printf("replayed on %s by the %s route in %s", device->path, zt_route_name(replay->route),
	       zt_duration_label(replay->elapsed).text);
	for (int op = 0; op < ZT_OP_COUNT; op++) {
		if (!replay->done[op])
			continue;
		printf("%s %" PRIu64 " %s", separator, replay->done[op], zt_op_name(op));
		separator = ",";
	}
	printf("\n");
	print_left_out(replay->refused, "that failed in the trace");
	print_left_out(replay->foreign, "discards and other commands");
	print_left_out(replay->unknown, "of which the trace cannot tell the operation");
	if (replay->zones_compared)
		printf("zones that end as in the trace: all %u\n", replay->zones_compared);
	else
		printf("the trace has no closing zone report to compare with\n");
}

static int replay_on_device(struct zt_replay *replay)
{
	struct zt_device device;
	struct zt_error err;
	int status = CLI_PASSED;

	if (zt_device_claim(&device, device_path, &consent, &err))
		return cli_report(CLI_BAD_INPUT, &err);
	if (zt_replay_fit(replay, &device, &choices, &err))
		status = cli_report(CLI_BAD_INPUT, &err);
	else if (zt_replay_run(replay, &device, &choices, &err))
		status = cli_report(CLI_FAILED, &err);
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
	if (zt_facts_get(facts, "filtered"))
		zt_warn("the trace was filtered, so requests may be missing");
}

static int run(const struct cli_args *args)
{
	struct zt_trace trace = { 0 };
	struct zt_replay replay;
	struct zt_error err;
	int status;

	if (!device_path)
		return cli_complain(
			CLI_BAD_INPUT,
			"replay needs --device DEV; in 'zonetest vm' that is $ZT_DEVICE");
	if (zt_trace_open(&trace, args->operands.items[0], &err))
		return cli_report(CLI_BAD_INPUT, &err);
	warn_of_gaps(&trace.facts);
	status = zt_replay_read(&replay, &trace, &choices, &err);
	zt_trace_free(&trace);
	if (status)
		status =
			cli_complain(CLI_BAD_INPUT, "%s: %s", args->operands.items[0], err.message);
	else
		status = replay_on_device(&replay);
	zt_replay_free(&replay);
	return status;
}

CLI_COMMAND(replay) = {
	.name = "replay",
	.usage = "TRACE --device DEV --destroy-data [OPTION...]",
	.summary = "Issue a trace's requests again",
	.example = "zonetest replay fio.zt --device /dev/nvme0n2 --destroy-data --prepare --fast",
	.options = { options },
	.min_operands = 1,
	.max_operands = 1,
	.run = run,
};
