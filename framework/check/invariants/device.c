// SPDX-License-Identifier: GPL-2.0-or-later
/* Judges what workload/audit found after a case, and holds the I/O accounting against the trace. */
#include <inttypes.h>

#include "check/check_context.h"

static void report_mismatch(const struct zt_check_context *ctx, enum zt_check check,
			    enum zt_fact_id expected)
{
	const struct zt_facts *facts = &ctx->trace->facts;

	if (zt_facts_get(facts, expected))
		zt_verdict_report(ctx->verdict, check, NULL, zt_facts_get(facts, expected),
				  zt_facts_get(facts, expected + 1) ?: "");
}

struct sector_counts {
	uint64_t least;
	uint64_t most;
};

static bool counts_as(const struct zt_event *event, bool written)
{
	if (written)
		return event->op == ZT_OP_WRITE || event->op == ZT_OP_APPEND ||
		       event->op == ZT_OP_WRITE_ZEROES;
	return event->op == ZT_OP_READ;
}

static bool is_accounted(const struct zt_check_context *ctx, const struct zt_event *event)
{
	if (event->dev == ctx->dev)
		return event->kind == (ctx->stacked ? ZT_EV_QUEUE : ZT_EV_COMPLETE);
	/* dm maps a polled bio again if the disk below would have had to wait. */
	return ctx->stacked && event->kind == ZT_EV_BIO_COMPLETE && event->status == -EAGAIN &&
	       event->flags & ZT_F_POLLED;
}

/*
 * A device with requests accounts for each as it completes, and a stacked one for each bio. Kernels
 * differ in whether they count passthrough and a bio that fails, so those widen the range.
 */
static struct sector_counts count_sectors(const struct zt_check_context *ctx, bool written)
{
	struct sector_counts counts = { 0 };

	zt_vec_for_each(event, &ctx->trace->events) {
		uint64_t sectors = event->bytes / ZT_SECTOR_BYTES;
		bool passthrough = event->flags & ZT_F_PASSTHROUGH;

		if (event->kind == ZT_EV_ISSUE && passthrough)
			counts.most = UINT64_MAX;
		if (passthrough || !counts_as(event, written))
			continue;
		if (ctx->stacked ? event->kind == ZT_EV_CMD_RESULT && !event->status &&
					   !(event->flags & ZT_F_BUFFERED)
				 : event->kind == ZT_EV_COMPLETE)
			counts.least +=
				ctx->stacked ? event->done_bytes / ZT_SECTOR_BYTES : sectors;
		if (counts.most != UINT64_MAX && is_accounted(ctx, event))
			counts.most += sectors;
	}
	return counts;
}

static void judge_accounting(const struct zt_check_context *ctx, enum zt_fact_id fact)
{
	const struct zt_facts *facts = &ctx->trace->facts;
	bool written = fact == ZT_FACT_ACCOUNTED_WRITTEN;
	uint64_t accounted = zt_facts_number(facts, fact);
	struct sector_counts seen;

	if (!zt_facts_get(facts, fact))
		return;
	seen = count_sectors(ctx, written);
	/* Outside a guest, udev and others may use the device just before or after the capture. */
	if (!zt_facts_get(facts, ZT_FACT_QEMU))
		seen.most = UINT64_MAX;
	if (accounted < seen.least || accounted > seen.most)
		zt_report_violation(ctx, ZT_CHECK_DEVICE_ACCOUNTING, NULL,
				    ZT_FMT("%" PRIu64 " sectors %s, as the trace shows",
					   accounted < seen.least ? seen.least : seen.most,
					   written ? "written" : "read"),
				    ZT_FMT("%" PRIu64 " in the device's stat file", accounted));
}

void zt_judge_device(const struct zt_check_context *ctx)
{
	report_mismatch(ctx, ZT_CHECK_DEVICE_LIMITS, ZT_FACT_LIMITS_EXPECTED);
	report_mismatch(ctx, ZT_CHECK_DEVICE_REPORT, ZT_FACT_REPORT_EXPECTED);
	report_mismatch(ctx, ZT_CHECK_DEVICE_LEFTOVER, ZT_FACT_LEFTOVER_EXPECTED);
	judge_accounting(ctx, ZT_FACT_ACCOUNTED_READ);
	judge_accounting(ctx, ZT_FACT_ACCOUNTED_WRITTEN);
}
