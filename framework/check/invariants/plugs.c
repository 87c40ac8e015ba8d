// SPDX-License-Identifier: GPL-2.0-or-later
/* Judges task plugs: a thread unplugs only requests that it has plugged. */
#include <inttypes.h>

#include "check/check_context.h"

static void judge_unplug(const struct zt_check_context *ctx, const struct zt_event *event,
			 uint64_t *held, uint64_t issued)
{
	/* blk_mq_commit_rqs() traces an unplug for the requests that it has just sent to a queue.
	 */
	if (event->count && event->count <= issued)
		return;
	if (!event->count || event->count > *held)
		zt_report_violation(
			ctx, ZT_CHECK_PLUG_COUNT, event,
			ZT_FMT("from 1 to %" PRIu64 ", by the thread's block.getrq events", *held),
			ZT_FMT("%" PRIu64, event->count));
	*held -= ZT_MIN(*held, event->count);
}

void zt_judge_plugs(const struct zt_check_context *ctx)
{
	const struct zt_trace *trace = ctx->trace;
	struct zt_map held = { 0 };   /* by thread */
	struct zt_map issued = { 0 }; /* likewise, since its last plug or unplug */
	long unseen = 0;	      /* sources of requests that have no block.getrq */

	if (!ctx->has_workload || !trace->by_kind[ZT_EV_UNPLUG].count)
		return;
	zt_vec_for_each(event, &trace->events) {
		if (event->flags & ZT_F_PASSTHROUGH)
			unseen += (event->kind == ZT_EV_CMD_SUBMIT) -
				  (event->kind == ZT_EV_CMD_RESULT);
		unseen += (event->kind == ZT_EV_EXEC_BEGIN) - (event->kind == ZT_EV_EXEC_END);
		/* The plug event follows the block.getrq of its first request. */
		if (event->kind == ZT_EV_PLUG)
			*zt_map_at(&held, event->pid) = 1;
		else if (event->kind == ZT_EV_GETRQ)
			++*zt_map_at(&held, event->pid);
		else if (event->kind == ZT_EV_ISSUE)
			++*zt_map_at(&issued, event->pid);
		else if (event->kind == ZT_EV_UNPLUG && !unseen)
			judge_unplug(ctx, event, zt_map_at(&held, event->pid),
				     zt_map_get(&issued, event->pid));
		if (event->kind == ZT_EV_PLUG || event->kind == ZT_EV_UNPLUG)
			*zt_map_at(&issued, event->pid) = 0;
	}
	zt_map_free(&issued);
	zt_map_free(&held);
}
