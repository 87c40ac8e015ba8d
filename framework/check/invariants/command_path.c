// SPDX-License-Identifier: GPL-2.0-or-later
/* Follows each of the workload's commands through io_uring and, for passthrough, to the device. */
#include <inttypes.h>

#include "base/units.h"
#include "check/check_context.h"

/* Bookkeeping that follows a completion may trail behind the layers above. */
static void require_within(const struct zt_check_context *ctx, const struct zt_command *command,
			   const struct zt_event *start, const struct zt_event *end)
{
	zt_list_for_each(event, ctx->trace, command->events) {
		if (!zt_kind_is(event->kind, ZT_KIND_PROBED) || event->kind == ZT_EV_PLUG ||
		    event->kind == ZT_EV_UNPLUG)
			continue;
		/* A bio may merge into a request that is already waiting. */
		if (event < start &&
		    (event->command == start->command ||
		     zt_kind_is(event->kind, ZT_KIND_DISPATCHED)) &&
		    event->kind != ZT_EV_INSERT)
			zt_report_violation(ctx, ZT_CHECK_LAYERS_ORDER, event,
					    ZT_FMT("%s after %s", zt_kind_name(event->kind),
						   zt_kind_name(start->kind)),
					    "it came before");
		else if (event > end && event->kind != ZT_EV_BIO_COMPLETE &&
			 event->kind != ZT_EV_POLL)
			zt_report_violation(ctx, ZT_CHECK_LAYERS_ORDER, event,
					    ZT_FMT("%s before %s", zt_kind_name(event->kind),
						   zt_kind_name(end->kind)),
					    "it came after");
	}
}

static void judge_cqe(const struct zt_check_context *ctx, const struct zt_command *command,
		      const struct zt_event *cqe)
{
	const struct zt_event *submit = command->submit;
	const struct zt_event *result = command->result;
	bool passthrough = submit->flags & ZT_F_PASSTHROUGH;

	if (zt_cqe_status(cqe, submit) != result->status)
		zt_report_violation(
			ctx, ZT_CHECK_LAYERS_RESULT, cqe,
			ZT_FMT("%s, as the workload got", zt_status_label(result->status).text),
			ZT_FMT("%s in uring.complete",
			       zt_status_label(zt_cqe_status(cqe, submit)).text));
	else if (!passthrough && !result->status && (uint32_t)cqe->status != result->done_bytes)
		zt_report_violation(
			ctx, ZT_CHECK_LAYERS_RESULT, cqe,
			ZT_FMT("%" PRIu32 " bytes, as the workload got", result->done_bytes),
			ZT_FMT("%" PRId32 " in uring.complete", cqe->status));
	else if (passthrough && !result->status && submit->op == ZT_OP_APPEND &&
		 !(submit->flags & ZT_F_RAW) &&
		 cqe->cqe_extra * ctx->block_size != result->landed * ZT_SECTOR_BYTES)
		zt_report_violation(
			ctx, ZT_CHECK_LAYERS_RESULT, cqe,
			ZT_FMT("an LBA at sector %" PRIu64 ", as the workload got", result->landed),
			ZT_FMT("LBA %" PRIu64 " in uring.complete", cqe->cqe_extra));
}

static void judge_uring(const struct zt_check_context *ctx, const struct zt_command *command)
{
	const struct zt_event *sqe = zt_single_event(ctx, command, ZT_EV_URING_SUBMIT);
	const struct zt_event *cqe = zt_single_event(ctx, command, ZT_EV_URING_COMPLETE);

	if (sqe && cqe) {
		require_within(ctx, command, sqe, cqe);
		if (cqe->user_data != sqe->user_data)
			zt_require_same(ctx, ZT_CHECK_LAYERS_RESULT, "user-data", sqe, cqe);
		judge_cqe(ctx, command, cqe);
	}
}

static void judge_answer(const struct zt_check_context *ctx, const struct zt_command *command,
			 const struct zt_event *answer)
{
	const struct zt_event *result = command->result;

	/* The driver gave up on it, whatever the device said. */
	if (result->status == -EINTR)
		return;
	if (answer->status != result->status)
		zt_require_same(ctx, ZT_CHECK_LAYERS_RESULT, "status", answer, result);
	else if (!result->status && answer->op == ZT_OP_APPEND &&
		 !(command->submit->flags & ZT_F_RAW) && answer->landed != result->landed)
		zt_require_same(ctx, ZT_CHECK_LAYERS_RESULT, "landed", answer, result);
}

static void judge_passthrough(const struct zt_check_context *ctx, const struct zt_command *command)
{
	const struct zt_event *submit = command->submit;
	const struct zt_event *answer = NULL;

	/* An errno is the kernel's own refusal, which needs no request. */
	if (!command->requests.count && command->result->status < 0)
		return;
	/* A driver that is reconnecting ends a request before any event ties it to its command. */
	if (!command->requests.count && command->result->status >= ZT_NVME_HOST_STATUS &&
	    ctx->trace->by_kind[ZT_EV_EXEC_BEGIN].count)
		return;
	if (command->requests.count != 1) {
		zt_report_violation(ctx, ZT_CHECK_LAYERS_PRESENT, command->result, "one request",
				    ZT_FMT("%zu", command->requests.count));
		return;
	}
	zt_list_for_each(event, ctx->trace, command->events) {
		if (event->kind == ZT_EV_NVME_COMPLETE)
			answer = event;
		if (event->kind != ZT_EV_NVME_SETUP || submit->flags & ZT_F_RAW)
			continue;
		zt_require_same_io(ctx, ZT_CHECK_LAYERS_IO, submit, event);
		if ((submit->flags ^ event->flags) &
		    (ZT_F_FUA | ZT_F_ALL | ZT_F_ZRWA | ZT_F_PASSTHROUGH))
			zt_require_same(ctx, ZT_CHECK_LAYERS_IO, "flags", submit, event);
	}
	if (answer)
		judge_answer(ctx, command, answer);
	else if (command->result->status >= 0)
		zt_report_violation(ctx, ZT_CHECK_LAYERS_PRESENT, command->result,
				    "one nvme.complete", "0");
}

static bool is_stuck(const struct zt_trace *trace, const struct zt_command *command)
{
	zt_list_for_each(event, trace, command->events)
		if (event->kind == ZT_EV_CMD_STUCK)
			return true;
	return false;
}

static void judge_command(const struct zt_check_context *ctx, const struct zt_command *command)
{
	ctx->verdict->judged++;
	if (!command->result) {
		if (!is_stuck(ctx->trace, command))
			zt_report_violation(ctx, ZT_CHECK_LAYERS_PRESENT, command->submit,
					    "one cmd.result", "0");
		return;
	}
	zt_single_event(ctx, command, ZT_EV_CMD_RESULT);
	zt_require_same_io(ctx, ZT_CHECK_LAYERS_IO, command->submit, command->result);
	require_within(ctx, command, command->submit, command->result);
	if (!(command->submit->flags & ZT_F_IOCTL))
		judge_uring(ctx, command);
	if (command->submit->flags & ZT_F_PASSTHROUGH)
		judge_passthrough(ctx, command);
	else if (!(command->submit->flags & (ZT_F_BUFFERED | ZT_F_FILE)))
		zt_judge_block_command(ctx, command);
}

static bool needs_a_command(const struct zt_event *event)
{
	if (event->kind == ZT_EV_CMD_RESULT || event->kind == ZT_EV_URING_SUBMIT ||
	    event->kind == ZT_EV_URING_COMPLETE)
		return true;
	/* The kernel reads and reports of its own accord, as when it scans for partitions. */
	if (event->op == ZT_OP_READ || event->op == ZT_OP_REPORT || event->op == ZT_OP_OTHER ||
	    event->op == ZT_OP_FLUSH)
		return false;
	return event->kind == ZT_EV_ISSUE || event->kind == ZT_EV_QUEUE ||
	       event->kind == ZT_EV_GETRQ || event->kind == ZT_EV_MERGE ||
	       event->kind == ZT_EV_SPLIT;
}

typedef ZT_VEC(const struct zt_command *) command_list;

/* The flusher thread may reach a buffered write's pages before their writer does. */
static bool is_writeback(const command_list *buffered, const struct zt_event *event)
{
	uint64_t start = event->sector * ZT_SECTOR_BYTES;

	zt_vec_for_each(command, buffered) {
		const struct zt_event *submit = (*command)->submit, *result = (*command)->result;
		uint64_t dirtied = submit->sector * ZT_SECTOR_BYTES;

		if (event->op != ZT_OP_WRITE || event < submit || (result && event > result))
			continue;
		/* A device further down has sectors of its own. */
		if (event->dev != submit->dev || (start < dirtied + submit->bytes + ZT_PAGE_BYTES &&
						  dirtied < start + event->bytes + ZT_PAGE_BYTES))
			return true;
	}
	return false;
}

static void judge_strays(const struct zt_check_context *ctx)
{
	command_list buffered = { 0 };
	int running = 0;

	zt_vec_for_each(command, &ctx->trace->commands)
		if (command->submit && command->submit->op == ZT_OP_WRITE &&
		    command->submit->flags & ZT_F_BUFFERED)
			zt_vec_push(&buffered, command);
	zt_vec_for_each(event, &ctx->trace->events) {
		running += (event->kind == ZT_EV_EXEC_BEGIN) - (event->kind == ZT_EV_EXEC_END);
		if (running <= 0 && needs_a_command(event) && !zt_submit_of(ctx->trace, event) &&
		    !is_writeback(&buffered, event))
			zt_report_violation(
				ctx, ZT_CHECK_LAYERS_STRAY, event,
				ZT_FMT("a command behind this %s", zt_kind_name(event->kind)),
				"none");
	}
	zt_vec_free(&buffered);
}

void zt_judge_command_paths(const struct zt_check_context *ctx)
{
	const struct zt_trace *trace = ctx->trace;

	zt_vec_for_each(command, &trace->commands) {
		zt_look_ahead(trace, &trace->commands, command);
		if (command->submit)
			judge_command(ctx, command);
	}
	if (ctx->has_workload)
		judge_strays(ctx);
}
