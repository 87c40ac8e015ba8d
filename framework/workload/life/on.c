// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The block "on": runs lines on a device that the case has created, with a workload of their own.
 *
 * A trace is about one device. So the block counts as an external command there, and all that it
 * leaves in the trace are assertions.
 */
#include "trace/schema.h"
#include "workload/execute.h"
#include "workload/life/life.h"

struct filter {
	struct zt_workload *inner;
	const char *name;
	zt_event_sink sink;
	void *context;
	struct zt_map wanted; /* by command: the text of its statuses */
	bool some_failed;
};

/* The judge allows these lines after a failed request, but does not see this device's requests. */
static void allow_request_errors(struct filter *filter, const struct zt_event *result)
{
	static const char *const patterns[] = { " error, dev *, sector * op 0x",
						"nvme*n*: *(sct 0x* / sc 0x*)",
						": * callbacks suppressed" };

	for (size_t i = 0; !filter->some_failed && i < ZT_COUNT(patterns); i++)
		zt_session_record_text(
			filter->inner->session,
			&(struct zt_event){ .kind = ZT_EV_LOG_ALLOW, .line = result->line },
			patterns[i]);
	filter->some_failed = true;
}

static void judge_result(struct filter *filter, const struct zt_event *result)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the map holds numbers. */
	const char *wanted = (const char *)*zt_map_at(&filter->wanted, result->id) ?: "ok";
	struct zt_label status = zt_status_label(result->status);
	ZT_AUTOFREE char *what = NULL;

	zt_map_remove(&filter->wanted, result->id);
	if (result->status)
		allow_request_errors(filter, result);
	if (!strcmp(wanted, "any") || zt_statuses_have(wanted, status.text))
		return;
	what = zt_workload_describe_place(filter->inner, zt_op_name(result->op), result->sector);
	zt_workload_assert(filter->inner, result->line, 0, false, what, wanted, status.text);
}

static int filter_event(void *context, const struct zt_event *event)
{
	struct filter *filter = context;
	struct zt_event copy = *event;
	ZT_AUTOFREE char *text = NULL;

	if (event->kind == ZT_EV_CMD_SUBMIT)
		*zt_map_at(&filter->wanted, event->id) = (uintptr_t)event->text;
	else if (event->kind == ZT_EV_CMD_RESULT)
		judge_result(filter, event);
	else if (event->kind == ZT_EV_LOG_ALLOW || event->kind == ZT_EV_CRASH)
		return filter->sink(filter->context, event);
	if (event->kind != ZT_EV_ASSERT)
		return 0;
	text = zt_format("on %s: %s", filter->name, event->text);
	copy.id = 0;
	copy.text = text;
	copy.payload_size = strlen(text);
	return filter->sink(filter->context, &copy);
}

static void run_lines(struct zt_workload *inner, const struct zt_action *action)
{
	zt_workload_report_all(inner, action->place.line);
	zt_for_each_held(held, action) inner->run_line(inner, held);
	zt_workload_note_line(inner, action);
	zt_workload_end_lines(inner);
	zt_workload_read_back(inner, NULL);
	zt_workload_report_all(inner, action->place.line);
}

static void run_inner(struct zt_workload *outer, struct zt_workload *inner,
		      const struct zt_action *action)
{
	struct zt_session *session = outer->session;
	/* Not on the stack, which the time limit may take away. */
	struct filter *filter = zt_alloc(1, sizeof(*filter));

	*filter = (struct filter){ inner, inner->on->name, session->sink, session->sink_context };
	session->sink = session->sink ? filter_event : NULL;
	session->sink_context = filter;
	zt_session_use(session, inner->device);
	outer->inner = inner;
	run_lines(inner, action);
	outer->inner = NULL;
	zt_session_use(session, outer->device);
	session->sink = filter->sink;
	session->sink_context = filter->context;
	zt_map_free(&filter->wanted);
	free(filter);
}

static void run_on_device(struct zt_workload *outer, struct zt_created *created,
			  const struct zt_action *action)
{
	struct zt_session *session = outer->session;
	struct zt_workload *inner;
	struct zt_error cause, err;
	int ret;

	if (!zt_created_open(outer, created, action))
		return;
	if (!created->device.zoned) {
		zt_workload_assert(outer, action->place.line, 0, false, created->name,
				   "a zoned device", "one without zones");
		zt_created_close(outer, created);
		return;
	}
	ret = zt_workload_prepare_inner(&inner, outer, &created->device, &created->facts, &cause);
	if (!ret) {
		inner->on = created;
		run_inner(outer, inner, action);
		/* This unmounts and audits, so it may wait for the kernel. */
		zt_session_block(session);
		ret = zt_workload_restore(inner, &cause);
		zt_session_resume(session);
		zt_created_assert_audit(outer, created, action);
	}
	if (ret && created->present)
		zt_session_fail(
			session,
			zt_fail_at(&err, &action->place, "on %s: %s", created->name, cause.message),
			&err);
	zt_created_close(outer, created);
	if (!created->present)
		zt_created_check_gone(outer, created, action);
}

void zt_workload_run_on(struct zt_workload *workload, const struct zt_action *action)
{
	bool found = false;
	struct zt_error err;

	/* The device may stand on the device under test, or share its data. */
	zt_workload_give_up_data(workload);
	zt_workload_begin_change(workload, action);
	for (size_t i = 0; i < action->word_count && !zt_session_stopped(workload->session); i++) {
		struct zt_created *created = zt_created_find(workload, action->words[i].text);

		found |= created && (created->present || created->failed);
		if (created && created->present)
			run_on_device(workload, created, action);
	}
	if (!found)
		zt_session_fail(
			workload->session,
			zt_fail_at(&err, &action->place, "none of these devices exists now"), &err);
	zt_workload_end_change(workload, action, "", "");
}
