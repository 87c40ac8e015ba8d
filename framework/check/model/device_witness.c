// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Holds what the device received and answered against what the driver's tracepoints say. A command
 * that changes after nvme_setup_cmd, or an answer that changes before nvme_complete_rq, is the
 * driver's fault.
 */
#include <inttypes.h>

#include "base/map.h"
#include "check/event_sets.h"
#include "check/model/model.h"
#include "inject/device_record.h"
#include "trace/schema.h"

/* Two paths can use one tag at once, and what a reset cancels stays in transit for ever. */
#define MOST_IN_TRANSIT 64

struct witness {
	const struct zt_trace *trace;
	struct zt_verdict *verdict;
	struct zt_device_view *views;
	bool tells_fua;
	/* What is in transit, as a list for each kind and tag. Each link is an index plus 1. */
	struct zt_map latest;
	uint32_t *earlier;
};

static struct zt_phrase describe(const struct zt_event *event, bool as_answer)
{
	if (!event)
		return zt_phrase("nothing with that command id");
	if (!as_answer && (event->sector == ZT_NO_SECTOR || event->op == ZT_OP_OTHER))
		return zt_phrase("opcode %#x", event->opcode);
	if (!as_answer && !zt_op_has_extent(event->op))
		return zt_phrase("%s%s at sector %" PRIu64, zt_op_name(event->op),
				 event->flags & ZT_F_ALL ? "-all" : "", event->sector);
	if (!as_answer)
		return zt_phrase("%s of %s at sector %" PRIu64 "%s", zt_op_name(event->op),
				 zt_size_label(event->bytes).text, event->sector,
				 event->flags & ZT_F_FUA ? " with FUA" : "");
	if (event->op == ZT_OP_APPEND && !event->status)
		return zt_phrase("ok, landed at sector %" PRIu64, event->landed);
	return zt_phrase("%s", zt_status_label(event->status).text);
}

/* Two events that disagree prove a fault even if the case ended early, unless some were lost. */
static void report(struct witness *witness, enum zt_check check, const struct zt_event *event,
		   bool has_both, const char *expected, const char *observed)
{
	const struct zt_facts *facts = &witness->trace->facts;
	uint64_t lost = 0;
	bool whole = zt_facts_lost(facts, &lost) && !lost && !zt_facts_get(facts, ZT_FACT_FILTERED);
	const struct zt_finding_spec spec = { check, event,
					      .needs_all_events = !has_both || !whole };

	if (witness->verdict)
		zt_verdict_add(witness->verdict, &spec, expected, observed);
}

static uint64_t *list_of(struct witness *witness, enum zt_kind kind, const struct zt_event *event)
{
	return zt_map_at(&witness->latest, (uint64_t)kind << 32 | zt_device_tag(event));
}

static void note_sent(struct witness *witness, const struct zt_event *event)
{
	uint64_t *latest = list_of(witness, event->kind, event);
	size_t index = (size_t)(event - witness->trace->events.items);

	witness->earlier[index] = (uint32_t)*latest;
	*latest = index + 1;
}

static bool agree(const struct witness *witness, const struct zt_event *sent,
		  const struct zt_event *arrived)
{
	if (sent->kind == ZT_EV_NVME_SETUP)
		return zt_device_received(sent, arrived, witness->tells_fua);
	return zt_device_answer_key(sent) == zt_device_answer_key(arrived);
}

/* Takes what agrees with @arrived out of transit, or else the latest with its tag, or NULL. */
static const struct zt_event *take_sent(struct witness *witness, enum zt_kind kind,
					const struct zt_event *arrived)
{
	const struct zt_event *events = witness->trace->events.items;
	uint64_t *latest = list_of(witness, kind, arrived);
	uint32_t at = (uint32_t)*latest, later = 0;

	for (int i = 0; at && !agree(witness, &events[at - 1], arrived); i++) {
		later = at;
		at = i < MOST_IN_TRANSIT ? witness->earlier[at - 1] : 0;
	}
	if (at && later) {
		witness->earlier[later - 1] = witness->earlier[at - 1];
	} else if (*latest) {
		at = (uint32_t)*latest;
		*latest = witness->earlier[at - 1];
	}
	return at ? &events[at - 1] : NULL;
}

static void check_command(struct witness *witness, const struct zt_event *received)
{
	const struct zt_event *setup = take_sent(witness, ZT_EV_NVME_SETUP, received);

	if (setup && setup->request)
		witness->views[setup->request].received = received;
	if (!setup || !agree(witness, setup, received))
		report(witness, ZT_CHECK_DRIVER_COMMAND, setup ?: received, setup,
		       ZT_FMT("%s, as the driver traced it", describe(setup, false).text),
		       ZT_FMT("%s at the device", describe(received, false).text));
}

/* The kernel's own fault injection puts a status into the driver. */
static bool is_injected(const struct zt_trace *trace, const struct zt_event *completion)
{
	return !zt_facts_has(&trace->facts, ZT_HAS_INJECTION) && completion->status &&
	       zt_injected_before(trace, completion);
}

static void check_answer(struct witness *witness, const struct zt_event *completion)
{
	const struct zt_event *answer = take_sent(witness, ZT_EV_DEVICE_COMPLETE, completion);

	witness->views[completion->request].answer = answer;
	if ((!answer || !agree(witness, answer, completion)) &&
	    !is_injected(witness->trace, completion))
		report(witness, ZT_CHECK_DRIVER_ANSWER, completion, answer,
		       ZT_FMT("%s, as the device sent it", describe(answer, true).text),
		       ZT_FMT("%s in the driver", describe(completion, true).text));
}

/* The driver may send a command again only if the device has not refused it for good. */
static void check_retry(struct witness *witness, const struct zt_event *setup)
{
	struct zt_device_view *view = &witness->views[setup->request];

	if (setup->request && view->answer && view->answer->flags & ZT_F_DO_NOT_RETRY)
		report(witness, ZT_CHECK_DRIVER_RETRY, setup, true,
		       ZT_FMT("no retry after %s with the do-not-retry bit",
			      zt_status_label(view->answer->status).text),
		       ZT_FMT("the %s is sent again", zt_op_name(setup->op)));
	*view = (struct zt_device_view){ .setup = setup };
}

/* An answer that is still in transit belongs to a request that the driver has not completed. */
static void find_unclaimed_answers(struct witness *witness)
{
	for (size_t i = 1; i <= witness->trace->requests.count; i++) {
		struct zt_device_view *view = &witness->views[i];
		uint64_t at = view->received && !view->answer
				      ? *list_of(witness, ZT_EV_DEVICE_COMPLETE, view->received)
				      : 0;

		if (at && &witness->trace->events.items[at - 1] > view->received)
			view->answer = &witness->trace->events.items[at - 1];
	}
}

struct zt_device_view *zt_check_device_witness(const struct zt_trace *trace,
					       struct zt_verdict *verdict)
{
	struct witness witness = { trace, verdict };
	uint64_t end = zt_device_record_end(trace);

	if (!zt_device_has_record(trace))
		return NULL;
	witness.tells_fua = zt_facts_has(&trace->facts, ZT_HAS_INJECTION);
	witness.views = zt_alloc(trace->requests.count + 1, sizeof(*witness.views));
	witness.earlier = zt_alloc(trace->events.count, sizeof(*witness.earlier));
	zt_vec_for_each(event, &trace->events) {
		if (event->kind == ZT_EV_NVME_SETUP)
			check_retry(&witness, event);
		if (event->kind == ZT_EV_NVME_SETUP || event->kind == ZT_EV_DEVICE_COMPLETE)
			note_sent(&witness, event);
		else if (event->kind == ZT_EV_DEVICE_RECEIVE)
			check_command(&witness, event);
		else if (event->kind == ZT_EV_NVME_COMPLETE && zt_is_device_answer(event) &&
			 event->time <= end &&
			 (event->command || witness.views[event->request].received))
			check_answer(&witness, event);
	}
	find_unclaimed_answers(&witness);
	zt_map_free(&witness.latest);
	free(witness.earlier);
	return witness.views;
}
