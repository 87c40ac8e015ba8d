// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Says which side is at fault: the submitter, the block layer, the driver or the device. That takes
 * a record of every side, and it never changes a verdict.
 */
#include <inttypes.h>

#include "check/event_sets.h"
#include "check/model/model.h"
#include "inject/device_record.h"
#include "trace/schema.h"

#define DRIVER "the driver is at fault: "
#define BLOCK_LAYER "the block layer is at fault: "
#define DEVICE "the device is at fault: "

static bool is_of_driver(const struct zt_event *event)
{
	return event && (event->kind == ZT_EV_NVME_SETUP || event->kind == ZT_EV_NVME_COMPLETE ||
			 event->flags & ZT_F_PASSTHROUGH);
}

/* These checks compare two neighbours on a command's way, so they show where it went wrong. */
static const char *blame_by_check(const struct zt_finding *finding)
{
	const struct zt_event *event = finding->event;

	if (event && zt_kind_is(event->kind, ZT_KIND_URING))
		return NULL;
	switch (finding->id) {
	case ZT_CHECK_DRIVER_COMMAND:
		return DRIVER "the device received another command than nvme_setup_cmd traced";
	case ZT_CHECK_DRIVER_ANSWER:
		return DRIVER "nvme_complete_rq traced another answer than the device gave";
	case ZT_CHECK_DRIVER_RETRY:
		return DRIVER "it retried a command that the device had refused for good";
	case ZT_CHECK_REQUEST_STATUS:
		return event && event->kind == ZT_EV_COMPLETE ? DRIVER
			       "it ended a request with another result than the device's"
							      : NULL;
	case ZT_CHECK_REQUEST_IO:
	case ZT_CHECK_LAYERS_IO:
	case ZT_CHECK_LAYERS_RESULT:
	case ZT_CHECK_LAYERS_BIO:
	case ZT_CHECK_LAYERS_EXTENT:
	case ZT_CHECK_REQUEST_BIOS:
		/* No event lies between the block layer's part of a report and the driver's. */
		if (event && event->op == ZT_OP_REPORT && !is_of_driver(event))
			return NULL;
		return is_of_driver(event) ? DRIVER "it changed a command or its result"
					   : BLOCK_LAYER "it changed a command or its result";
	case ZT_CHECK_PLUG_ABORT:
		return BLOCK_LAYER "its zone write plug let a write pass after a failure";
	default:
		return NULL;
	}
}

static const struct zt_command *command_of(const struct zt_trace *trace,
					   const struct zt_finding *finding)
{
	const struct zt_event *event = finding->event;

	return event && zt_submit_of(trace, event) ? &trace->commands.items[event->command - 1]
						   : NULL;
}

static const char *blame_by_model(const struct zt_trace *trace, const struct zt_finding *finding)
{
	const struct zt_command *command = command_of(trace, finding);

	if (finding->id != ZT_CHECK_MODEL_STATUS && finding->id != ZT_CHECK_MODEL_LANDING)
		return NULL;
	if (finding->event && finding->event->kind == ZT_EV_NVME_COMPLETE)
		return DEVICE
			"it got the command as it was sent, and its answer breaks the zone rules";
	if (command && !command->requests.count)
		return BLOCK_LAYER "it ended a command that never reached the device";
	return NULL;
}

static char *blame_for_lie(const struct zt_trace *trace)
{
	zt_list_for_each(event, trace, trace->by_kind[ZT_EV_DEVICE_COMPLETE]) {
		bool landed = event->text && !strcmp(event->text, "landed");

		if (landed || (event->text && !strcmp(event->text, "corrupt")))
			return zt_format(DEVICE "it lied about %s of the %s at sector %" PRIu64
						"\nthe driver passed on what the device said",
					 landed ? "the landing place" : "the data",
					 zt_op_name(event->op), event->sector);
	}
	return NULL;
}

static bool ran_alone(const struct zt_trace *trace, const struct zt_command *command)
{
	zt_vec_for_each(other, &trace->commands)
		if (other != command && other->submit && other->submit < command->result &&
		    (!other->result || other->result > command->submit))
			return false;
	return true;
}

/* For a command that had to succeed, and about which no other check complains. */
static const char *blame_for_status(const struct zt_trace *trace, const struct zt_command *command,
				    const struct zt_device_view *views)
{
	const struct zt_event *answer =
		command->requests.count == 1 ? views[command->requests.items[0]].answer : NULL;
	struct zt_zone_rules rules;

	if (!answer || !answer->status || (command->submit->text && *command->submit->text) ||
	    command->submit->flags & (ZT_F_FILE | ZT_F_BUFFERED | ZT_F_IMPLIED))
		return NULL;
	/* Without the do-not-retry bit, the driver may have owed the command another try. */
	if (answer->text ? answer->flags & ZT_F_DO_NOT_RETRY : answer->status >> 8 == 2)
		return DEVICE "it failed the command, and the kernel passed that on";
	zt_zone_rules_read(&rules, &trace->facts);
	if (!answer->text && zt_zone_status_is_ruling(&rules, answer->status) &&
	    ran_alone(trace, command))
		return "the submitter is at fault: the device got the command as it was submitted, "
		       "and refused it by the zone rules";
	return NULL;
}

static const char *blame_for_wait(const struct zt_trace *trace, const struct zt_command *command,
				  const struct zt_device_view *views)
{
	for (size_t i = 0; i < command->requests.count; i++) {
		const struct zt_device_view *view = &views[command->requests.items[i]];

		if (!view->setup ||
		    trace->requests.items[command->requests.items[i] - 1].life.completed !=
			    ZT_NEVER)
			continue;
		if (!view->received)
			return DRIVER "it set the command up, but the device never received it";
		return view->answer ? DRIVER "the device answered, but the request never ended"
				    : DEVICE "it received the command, and has not answered";
	}
	return NULL;
}

/* Whether it may be only the effect of a fault on the way. */
static bool is_symptom(enum zt_check check)
{
	const char *name = zt_check_table[check].name;

	return zt_starts_with(name, "case.") || zt_starts_with(name, "model.") ||
	       zt_starts_with(name, "rule.");
}

static char *blame_for_symptom(const struct zt_trace *trace, const struct zt_verdict *verdict,
			       const struct zt_finding *symptom)
{
	const struct zt_command *command = command_of(trace, symptom);
	ZT_AUTOFREE struct zt_device_view *views = NULL;
	const char *text = NULL;
	bool unexplained = false;
	char *lie = NULL;

	zt_vec_for_each(finding, &verdict->findings) {
		if (finding->outcome != ZT_FAILED)
			continue;
		if (blame_by_check(finding))
			return zt_format("%s [%s]", blame_by_check(finding), finding->check);
		text = text ?: blame_by_model(trace, finding);
		unexplained |= !is_symptom(finding->id);
	}
	if (symptom->id == ZT_CHECK_MODEL_LANDING || symptom->id == ZT_CHECK_CASE_ASSERT)
		lie = blame_for_lie(trace);
	if (lie)
		return lie;
	views = zt_check_device_witness(trace, NULL);
	if (command && symptom->id == ZT_CHECK_CASE_STUCK)
		text = blame_for_wait(trace, command, views);
	else if (unexplained)
		text = NULL;
	else if (!text && command && symptom->id == ZT_CHECK_CASE_STATUS)
		text = blame_for_status(trace, command, views);
	return text ? zt_strdup(text) : NULL;
}

/* Whatever else fails after the driver has changed a command follows from that. */
static void put_driver_first(struct zt_verdict *verdict)
{
	struct zt_finding *first = verdict->findings.items;

	zt_vec_for_each(finding, &verdict->findings) {
		struct zt_finding moved = *finding;

		if (moved.outcome != ZT_FAILED ||
		    (moved.id != ZT_CHECK_DRIVER_COMMAND && moved.id != ZT_CHECK_DRIVER_ANSWER))
			continue;
		memmove(first + 1, first, (size_t)(finding - first) * sizeof(*first));
		*first = moved;
		return;
	}
}

void zt_add_blame(const struct zt_trace *trace, struct zt_verdict *verdict)
{
	struct zt_finding *first = verdict->findings.items;
	ZT_AUTOFREE char *blame = NULL, *cause = NULL;

	if (verdict->outcome != ZT_FAILED || !zt_device_has_record(trace))
		return;
	put_driver_first(verdict);
	if (blame_by_check(first))
		blame = zt_strdup(blame_by_check(first));
	else if (is_symptom(first->id) && !verdict->events_missing)
		blame = blame_for_symptom(trace, verdict, first);
	if (!blame)
		return;
	cause = first->cause;
	first->cause = zt_format("%s%s%s", cause ?: "", cause ? "\n" : "", blame);
}
