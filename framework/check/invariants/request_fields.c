// SPDX-License-Identifier: GPL-2.0-or-later
/* Holds a request's events against one another: the block layer's account against the driver's. */
#include "check/check_context.h"
#include "zone/rules.h"

struct account {
	const struct zt_check_context *ctx;
	const struct zt_event *setup;
	const struct zt_event *issue;
	const struct zt_event *answer;
	const struct zt_event *completion;
	uint64_t completed_bytes;
};

static void compare_setup_with_issue(const struct account *account)
{
	const struct zt_event *issue = account->issue;
	const struct zt_event *setup = account->setup;

	if (issue->op == ZT_OP_DISCARD)
		return;
	zt_require_same_io(account->ctx, ZT_CHECK_REQUEST_IO, issue, setup);
	if ((issue->op == ZT_OP_WRITE || issue->op == ZT_OP_APPEND) &&
	    (issue->flags ^ setup->flags) & ZT_F_FUA)
		zt_require_same(account->ctx, ZT_CHECK_REQUEST_IO, "flags", issue, setup);
	if ((issue->flags ^ setup->flags) & ZT_F_ALL)
		zt_require_same(account->ctx, ZT_CHECK_REQUEST_IO, "flags", issue, setup);
}

static void compare_statuses(const struct account *account, const struct zt_event *completion)
{
	const struct zt_event *answer = account->answer;
	int32_t wanted = zt_zone_status_errno(answer->status);
	bool is_zone_error =
		answer->status >= ZT_ZS_BOUNDARY && answer->status <= ZT_ZS_INVALID_TRANSITION;

	/* Kernels differ in the errno that they give other NVMe errors. */
	if (!answer->status != !completion->status ||
	    (is_zone_error && completion->status != wanted))
		zt_report_violation(account->ctx, ZT_CHECK_REQUEST_STATUS, completion,
				    ZT_FMT("%s, as the device said %s",
					   zt_status_label(wanted).text,
					   zt_status_label(answer->status).text),
				    zt_status_label(completion->status).text);
	else if (completion->op == ZT_OP_APPEND && !completion->status &&
		 completion->landed != answer->landed)
		zt_require_same(account->ctx, ZT_CHECK_REQUEST_STATUS, "landed", answer,
				completion);
}

static void compare_completion(struct account *account, const struct zt_event *event)
{
	struct zt_event rest = *account->issue;

	if (account->answer && !(event->flags & ZT_F_PASSTHROUGH) && !account->completion)
		compare_statuses(account, event);
	account->completion = event;
	/* The flush machinery ends a write a second time, with no data. */
	if (account->completed_bytes && !event->bytes)
		return;
	/* With ordered appends, zloop issues an append at the place where it will land. */
	if (rest.op == ZT_OP_APPEND && account->ctx->zloop && account->ctx->zone_sectors &&
	    (event->status || event->landed == rest.sector))
		rest.sector -= rest.sector % account->ctx->zone_sectors;
	if (zt_op_has_extent(rest.op) && !(event->flags & ZT_F_PASSTHROUGH)) {
		rest.sector += account->completed_bytes / ZT_SECTOR_BYTES;
		rest.bytes -= ZT_MIN(rest.bytes, account->completed_bytes);
		/* NVMe never completes in parts. */
		if (!account->setup)
			rest.bytes = ZT_MIN(rest.bytes, event->bytes);
	}
	account->completed_bytes += event->bytes;
	zt_require_same_io(account->ctx, ZT_CHECK_REQUEST_IO, &rest, event);
}

static void compare_event(struct account *account, const struct zt_event *event)
{
	const struct zt_check_context *ctx = account->ctx;

	if (event->kind == ZT_EV_NVME_SETUP) {
		account->setup = event;
	} else if (event->kind == ZT_EV_ISSUE) {
		*account = (struct account){ ctx, account->setup, event };
		if (account->setup)
			compare_setup_with_issue(account);
	} else if (event->kind == ZT_EV_NVME_COMPLETE) {
		account->answer = event;
		if (account->setup)
			zt_require_same_io(ctx, ZT_CHECK_REQUEST_IO, account->setup, event);
		if (account->setup && account->setup->cid != event->cid)
			zt_require_same(ctx, ZT_CHECK_REQUEST_IO, "cid", account->setup, event);
	} else if (event->kind == ZT_EV_COMPLETE && account->issue) {
		compare_completion(account, event);
	} else if (event->kind == ZT_EV_ERROR && account->completion) {
		zt_require_same_io(ctx, ZT_CHECK_REQUEST_IO, account->completion, event);
		zt_require_same(ctx, ZT_CHECK_REQUEST_STATUS, "status", account->completion, event);
	}
}

/* Each bio enters a request once, by taking a new one or by merging. */
static void compare_bios(const struct zt_check_context *ctx,
			 const struct zt_indexed_request *request, const struct zt_event *issue)
{
	struct zt_event sum = { .kind = ZT_EV_GETRQ, .op = issue->op, .sector = UINT64_MAX };

	zt_list_for_each(event, ctx->trace, request->events) {
		if ((event->kind != ZT_EV_GETRQ && event->kind != ZT_EV_MERGE) ||
		    event->request != request->life.number)
			continue;
		sum.sector = ZT_MIN(sum.sector, event->sector);
		sum.bytes += event->bytes;
		if (event->op != issue->op)
			sum.op = event->op;
	}
	if (sum.sector == UINT64_MAX)
		zt_report_violation(ctx, ZT_CHECK_REQUEST_BIOS, issue,
				    "block.getrq before the request is issued", "none");
	else if (sum.bytes != issue->bytes)
		zt_report_violation(ctx, ZT_CHECK_REQUEST_BIOS, issue,
				    ZT_FMT("%s in block.getrq and block.merge events",
					   zt_size_label(issue->bytes).text),
				    zt_size_label(sum.bytes).text);
	else if (sum.op != ZT_OP_APPEND ||
		 ctx->nvme) /* Other drivers turn an append into a write. */
		zt_require_same_io(ctx, ZT_CHECK_REQUEST_BIOS, &sum, issue);
}

static void judge_request(const struct zt_check_context *ctx,
			  const struct zt_indexed_request *request)
{
	struct account account = { ctx };
	const struct zt_event *first_issue = NULL;

	zt_list_for_each(event, ctx->trace, request->events) {
		if (!zt_kind_is(event->kind, ZT_KIND_REQUEST) ||
		    event->request != request->life.number)
			continue;
		compare_event(&account, event);
		first_issue = first_issue ?: account.issue;
	}
	if (first_issue && ctx->has_workload && ctx->probed[ZT_EV_GETRQ] &&
	    !(first_issue->flags & ZT_F_PASSTHROUGH) && first_issue->op != ZT_OP_FLUSH &&
	    first_issue->op != ZT_OP_REPORT)
		compare_bios(ctx, request, first_issue);
}

void zt_judge_request_fields(const struct zt_check_context *ctx)
{
	const struct zt_trace *trace = ctx->trace;

	if (!ctx->has_identity)
		return;
	zt_vec_for_each(request, &trace->requests) {
		zt_look_ahead(trace, &trace->requests, request);
		judge_request(ctx, request);
	}
}
