// SPDX-License-Identifier: GPL-2.0-or-later
/* Judges the workload's own record: wanted statuses, assertions, crashes and the kernel log. */
#include <fnmatch.h>
#include <string.h>
#include <syslog.h>

#include "expect/judges.h"
#include "expect/view.h"
#include "trace/schema.h"
#include "zone/rules.h"

static bool is_wanted(const struct zt_event *submit, int32_t status)
{
	if (!submit->text || !*submit->text)
		return !status;
	for (const char *at = submit->text; *at; at += *at == '|') {
		ZT_AUTOFREE char *choice = zt_strndup(at, strcspn(at, "|"));
		struct zt_error unknown;
		int32_t wanted;

		at += strlen(choice);
		if (!strcmp(choice, "any"))
			return true;
		if (!zt_status_parse(choice, &wanted, NULL, &unknown) &&
		    (status == wanted || (!(submit->flags & ZT_F_PASSTHROUGH) && wanted > 0 &&
					  status == zt_zone_status_errno(wanted))))
			return true;
	}
	return false;
}

static void judge_result(const struct zt_command *command, struct zt_verdict *verdict)
{
	const struct zt_event *submit = command->submit;
	ZT_AUTOFREE char *what = NULL;

	if (!submit || !command->result || is_wanted(submit, command->result->status))
		return;
	what = zt_format("the %s returns what the case wants", zt_op_name(submit->op));
	zt_verdict_add(verdict,
		       &(struct zt_claim){
			       .check = "case.status", .what = what, .event = command->result },
		       "%s\n%s", submit->text && *submit->text ? submit->text : "ok",
		       zt_status_label(command->result->status).text);
}

static void judge_assertion(const struct zt_event *event, struct zt_verdict *verdict)
{
	const char *text = event->text ?: "";
	ZT_AUTOFREE char *what = zt_strndup(text, strcspn(text, "\n"));

	text += strlen(what);
	zt_verdict_add(verdict,
		       &(struct zt_claim){ .check = "case.assert", .what = what, .event = event },
		       "%s", text + (*text != '\0'));
}

/* Lines that tell of the machine's load, not of the kernel's health. */
static const char *const harmless_lines[] = {
	"*hrtimer: interrupt took*",
	"*perf: interrupt took too long*",
	"*clocksource:*",
	"*sched: RT throttling activated*",
	"*sched: DL replenish lagged*",
	"*workqueue: * hogged CPU *",
	/* Said once in a boot, to whoever first uses passthrough on a controller without SGLs. */
	"*using unchecked * buffer*",
};

static bool is_declared(const struct zt_trace *trace, const char *line)
{
	for (size_t i = 0; i < ZT_COUNT(harmless_lines); i++)
		if (!fnmatch(harmless_lines[i], line, 0))
			return true;
	zt_list_for_each(event, trace, trace->by_kind[ZT_EV_LOG_ALLOW]) {
		ZT_AUTOFREE char *anywhere = NULL;

		if (!event->text)
			continue;
		anywhere = zt_format("*%s*", event->text);
		if (!fnmatch(anywhere, line, 0))
			return true;
	}
	return false;
}

/* The kernel logs every request that fails; whether it should have failed is judged elsewhere. */
static bool tells_of_failed_request(const char *line)
{
	return !fnmatch("* error, dev *, sector * op 0x*", line, 0) ||
	       !fnmatch("nvme*n*: *(sct 0x* / sc 0x*)*", line, 0) ||
	       !fnmatch("*: * callbacks suppressed*", line, 0);
}

static bool some_request_failed(const struct zt_trace *trace)
{
	zt_vec_for_each(request, &trace->requests)
		if (request->life.status)
			return true;
	zt_vec_for_each(command, &trace->commands)
		if (command->result && command->result->status)
			return true;
	return false;
}

static void judge_log_line(const struct zt_trace *trace, const struct zt_event *event,
			   bool failures, struct zt_verdict *verdict)
{
	const char *line = event->text ?: "";

	if (event->level > LOG_WARNING || (failures && tells_of_failed_request(line)) ||
	    is_declared(trace, line))
		return;
	zt_verdict_add(verdict,
		       &(struct zt_claim){
			       .check = "log", .what = "the kernel log is clean", .event = event },
		       "no warning that the case does not declare\n%s", line);
}

static void judge_event(const struct zt_trace *trace, const struct zt_event *event, bool failures,
			struct zt_verdict *verdict)
{
	if (event->kind == ZT_EV_ASSERT && event->status)
		judge_assertion(event, verdict);
	else if (event->kind == ZT_EV_KERNEL_LOG)
		judge_log_line(trace, event, failures, verdict);
	else if (event->kind == ZT_EV_EXEC_END && event->status)
		zt_verdict_add(verdict,
			       &(struct zt_claim){ .check = "case.exec",
						   .what = "the external command succeeds",
						   .event = event },
			       "exit status 0\nexit status %d", event->status);
}

static void judge_crashes_and_hangs(const struct zt_trace *trace, struct zt_verdict *verdict)
{
	zt_vec_for_each(event, &trace->events) {
		if (event->kind == ZT_EV_CRASH)
			zt_verdict_add(verdict,
				       &(struct zt_claim){ .check = "crash",
							   .what = "the kernel survives",
							   .event = event },
				       "no panic and no hang\n%s", event->text ?: "");
		else if (event->kind == ZT_EV_CMD_STUCK)
			zt_verdict_add(
				verdict,
				&(struct zt_claim){ .check = "case.stuck",
						    .what = "every command ends",
						    .event = event },
				"a result within the time limit\nthe %s at sector %llu is stuck",
				zt_op_name(event->op), (unsigned long long)event->sector);
	}
}

void zt_judge_workload(const struct zt_trace *trace, struct zt_verdict *verdict)
{
	const struct zt_list *by_kind = trace->by_kind;
	bool failures = by_kind[ZT_EV_KERNEL_LOG].count && some_request_failed(trace);

	if (by_kind[ZT_EV_CRASH].count || by_kind[ZT_EV_CMD_STUCK].count)
		judge_crashes_and_hangs(trace, verdict);
	zt_vec_for_each(command, &trace->commands)
		judge_result(command, verdict);
	if (by_kind[ZT_EV_ASSERT].count || by_kind[ZT_EV_KERNEL_LOG].count ||
	    by_kind[ZT_EV_EXEC_END].count)
		zt_vec_for_each(event, &trace->events)
			judge_event(trace, event, failures, verdict);
}
