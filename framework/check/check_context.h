/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the checks on requests, bios and commands share. */
#ifndef ZT_CHECK_CHECK_CONTEXT_H
#define ZT_CHECK_CHECK_CONTEXT_H

#include "check/event_sets.h"
#include "check/invariants/invariants.h"
#include "trace/schema.h"

struct zt_check_context {
	const struct zt_trace *trace;
	struct zt_verdict *verdict;
	bool probed[ZT_EV_COUNT];
	bool has_workload; /* the trace spans a whole case, so nothing is in flight at its edges */
	bool has_identity;
	bool nvme;
	bool zloop;
	bool stacked;
	bool scheduled;
	bool has_fua;
	bool has_write_cache;
	uint32_t dev;
	uint64_t block_size;
	uint64_t zone_sectors;
};

void zt_check_context_init(struct zt_check_context *ctx, const struct zt_trace *trace,
			   struct zt_verdict *verdict);
/* Adds a finding, unless lost events could explain it. */
void zt_report_violation(const struct zt_check_context *ctx, enum zt_check check,
			 const struct zt_event *event, const char *expected, const char *observed);
/* Compares one field of @event with the same field of @reference. */
void zt_require_same(const struct zt_check_context *ctx, enum zt_check check, const char *name,
		     const struct zt_event *reference, const struct zt_event *event);
/* The same for op, sector and bytes. */
void zt_require_same_io(const struct zt_check_context *ctx, enum zt_check check,
			const struct zt_event *reference, const struct zt_event *event);

/* A command's one event of @kind, or NULL with a finding. */
const struct zt_event *zt_single_event(const struct zt_check_context *ctx,
				       const struct zt_command *command, enum zt_kind kind);
/* The block route's half of zt_judge_command_paths(). */
void zt_judge_block_command(const struct zt_check_context *ctx, const struct zt_command *command);

static inline uint64_t zt_end_sector(const struct zt_event *event)
{
	return event->sector + event->bytes / ZT_SECTOR_BYTES;
}

#endif
