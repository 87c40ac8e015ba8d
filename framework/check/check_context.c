// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads a trace's facts once for the checks, and adds their findings. */
#include "check/check_context.h"

#define PATH_STATUS_TYPE 3

void zt_check_context_init(struct zt_check_context *ctx, const struct zt_trace *trace,
			   struct zt_verdict *verdict)
{
	const struct zt_facts *facts = &trace->facts;
	const char *format = zt_facts_get(facts, ZT_FACT_FORMAT);

	*ctx = (struct zt_check_context){
		.trace = trace,
		.verdict = verdict,
		.has_workload = zt_facts_get(facts, ZT_FACT_CASE),
		.has_identity = !format || !strcmp(format, "zt"),
		.nvme = zt_facts_is(facts, ZT_FACT_DRIVER, "nvme"),
		.zloop = zt_facts_is(facts, ZT_FACT_DRIVER, "zloop") ||
			 zt_facts_is(facts, ZT_FACT_BASE_DRIVER, "zloop"),
		.stacked = zt_facts_has(facts, ZT_HAS_STACKED) ||
			   zt_facts_has(facts, ZT_HAS_MULTIPATH),
		.scheduled = zt_facts_get(facts, ZT_FACT_SCHEDULER) &&
			     !zt_facts_is(facts, ZT_FACT_SCHEDULER, "none"),
		.has_fua = zt_facts_has(facts, ZT_HAS_FUA),
		.has_write_cache = zt_facts_has(facts, ZT_HAS_WRITE_CACHE),
		.dev = (uint32_t)zt_facts_number(facts, ZT_FACT_DEV),
		.block_size = zt_facts_number(facts, ZT_FACT_BLOCK_SIZE),
		.zone_sectors = zt_facts_number(facts, ZT_FACT_ZONE_SIZE) / ZT_SECTOR_BYTES,
	};
	for (int kind = ZT_EV_NONE + 1; kind < ZT_EV_COUNT; kind++)
		ctx->probed[kind] = zt_facts_probed(facts, kind);
}

/*
 * After a path error, NVMe multipath takes a request's bios away, ends the empty request without an
 * error, and submits the bios again. The checks on requests and bios cannot follow that.
 */
static bool failed_over(const struct zt_trace *trace, uint32_t number)
{
	bool path_error = false;

	zt_list_for_each(event, trace, trace->requests.items[number - 1].events) {
		if (event->kind == ZT_EV_NVME_COMPLETE)
			path_error = event->status >> 8 == PATH_STATUS_TYPE;
		if (event->kind == ZT_EV_COMPLETE && path_error && !event->bytes &&
		    !event->status && !(event->flags & ZT_F_PASSTHROUGH))
			return true;
	}
	return false;
}

static bool is_part_of_recovery(const struct zt_trace *trace, const struct zt_event *event)
{
	const struct zt_command *command =
		event->command ? &trace->commands.items[event->command - 1] : NULL;

	/* Whatever happens below it, a command has one SQE and one CQE. */
	if (zt_kind_is(event->kind, ZT_KIND_URING))
		return false;
	/* The zone reports of a driver that has reconnected look just like the case's. */
	if ((command && command->submit ? command->submit : event)->op == ZT_OP_REPORT &&
	    zt_facts_has(&trace->facts, ZT_HAS_INJECTION) && trace->by_kind[ZT_EV_EXEC_BEGIN].count)
		return true;
	if (!zt_facts_has(&trace->facts, ZT_HAS_ON_MULTIPATH))
		return false;
	for (size_t i = 0; command && i < command->requests.count; i++)
		if (failed_over(trace, command->requests.items[i]))
			return true;
	return event->request && failed_over(trace, event->request);
}

void zt_report_violation(const struct zt_check_context *ctx, enum zt_check check,
			 const struct zt_event *event, const char *expected, const char *observed)
{
	struct zt_finding_spec spec = { check, event, .needs_all_events = true };

	if (!event || !is_part_of_recovery(ctx->trace, event))
		zt_verdict_add(ctx->verdict, &spec, expected, observed);
}

static char *field_text(const struct zt_field *field, const struct zt_event *event,
			const char *joint)
{
	struct zt_text text = { 0 };

	zt_text_printf(&text, "%s=", field->name);
	zt_field_print(&text, field, zt_field_get(field, event));
	zt_text_printf(&text, "%s%s", joint, zt_kind_name(event->kind));
	return zt_text_take(&text);
}

void zt_require_same(const struct zt_check_context *ctx, enum zt_check check, const char *name,
		     const struct zt_event *reference, const struct zt_event *event)
{
	const struct zt_field *field = zt_kind_field(event->kind, name);
	ZT_AUTOFREE char *expected = NULL, *observed = NULL;

	if (!field || zt_field_get(field, reference) == zt_field_get(field, event))
		return;
	expected = field_text(field, reference, ", as in ");
	observed = field_text(field, event, " in ");
	zt_report_violation(ctx, check, event, expected, observed);
}

void zt_require_same_io(const struct zt_check_context *ctx, enum zt_check check,
			const struct zt_event *reference, const struct zt_event *event)
{
	if (reference->op != event->op)
		zt_require_same(ctx, check, "op", reference, event);
	else if (reference->sector != event->sector)
		zt_require_same(ctx, check, "sector", reference, event);
	else if (reference->bytes != event->bytes)
		zt_require_same(ctx, check, "bytes", reference, event);
}

const struct zt_event *zt_single_event(const struct zt_check_context *ctx,
				       const struct zt_command *command, enum zt_kind kind)
{
	const struct zt_event *found = NULL;
	size_t count = 0;

	zt_list_for_each(event, ctx->trace, command->events) {
		if (event->kind == kind) {
			found = event;
			count++;
		}
	}
	if (count != 1)
		zt_report_violation(ctx, ZT_CHECK_LAYERS_PRESENT, found ?: command->result,
				    ZT_FMT("one %s", zt_kind_name(kind)), ZT_FMT("%zu", count));
	return count == 1 ? found : NULL;
}
