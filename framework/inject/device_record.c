// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The events device.receive and device.complete: whether they agree with the driver's events.
 *
 * QEMU's trace names no controller, and its clock is not the guest's. But the commands with one
 * queue and command id follow one another, so those that the driver saw answered are a subsequence
 * of those that QEMU received, and so are their answers. Each event gets the time of the driver's
 * event that it is matched with.
 */
#include "inject/device_record.h"

#include "base/map.h"
#include "inject/nvme_commands.h"

/* One sending of a request. */
struct attempt {
	const struct zt_event *setup;
	const struct zt_event *issue;
	const struct zt_event *completion;
	bool answered; /* within the record, so QEMU must have seen it */
	const struct zt_proxy_event *seen[ZT_PROXY_COMPLETED + 1];
};

/* The attempts with one tag, and QEMU's commands or answers with that tag. */
struct tag_list {
	ZT_VEC(struct attempt *) attempts;
	ZT_VEC(const struct zt_proxy_event *) seen; /* NULL once matched */
};

typedef ZT_VEC(struct attempt) attempt_list;

bool zt_device_keeps_record(const struct zt_facts *facts)
{
	return zt_facts_get(facts, ZT_FACT_CASE) && (zt_facts_has(facts, ZT_HAS_INJECTION) ||
						     zt_facts_probed(facts, ZT_EV_DEVICE_RECEIVE));
}

/* The proxy's record comes through the device, so a case that is stuck has not fetched it. */
bool zt_device_has_record(const struct zt_trace *trace)
{
	return zt_device_keeps_record(&trace->facts) &&
	       (!trace->by_kind[ZT_EV_CMD_STUCK].count ||
		zt_facts_probed(&trace->facts, ZT_EV_DEVICE_RECEIVE));
}

void zt_device_declare_record(struct zt_facts *facts)
{
	zt_facts_set_probed(facts, ZT_EV_DEVICE_RECEIVE);
	zt_facts_set_probed(facts, ZT_EV_DEVICE_COMPLETE);
}

uint64_t zt_device_record_end(const struct zt_trace *trace)
{
	const struct zt_list *results = &trace->by_kind[ZT_EV_CMD_RESULT];

	return results->count ? trace->events.items[results->items[results->count - 1]].time : 0;
}

uint64_t zt_device_tag(const struct zt_event *event)
{
	return (uint64_t)event->queue << 16 | event->cid;
}

static bool acts_on_zones(enum zt_op op)
{
	return op == ZT_OP_OPEN || op == ZT_OP_CLOSE || op == ZT_OP_FINISH || op == ZT_OP_RESET ||
	       op == ZT_OP_RESET_ALL || op == ZT_OP_OFFLINE;
}

bool zt_device_received(const struct zt_event *setup, const struct zt_event *received,
			bool tells_fua)
{
	uint32_t other_flags = setup->flags ^ received->flags;

	if (setup->opcode != received->opcode)
		return false;
	if (received->sector >= ZT_ABSURD_SECTOR)
		return true;
	if (zt_op_has_extent(setup->op))
		return setup->sector == received->sector && setup->bytes == received->bytes &&
		       !(tells_fua && other_flags & ZT_F_FUA);
	if (!acts_on_zones(setup->op) && !acts_on_zones(received->op))
		return setup->op != ZT_OP_REPORT || setup->sector == received->sector;
	return setup->op == received->op && !(other_flags & ZT_F_ALL) &&
	       (setup->op == ZT_OP_RESET_ALL || setup->flags & ZT_F_ALL ||
		setup->sector == received->sector);
}

uint64_t zt_device_answer_key(const struct zt_event *event)
{
	uint64_t key = zt_hash_mix(zt_device_tag(event), (uint32_t)event->status);

	return event->op == ZT_OP_APPEND && !event->status ? zt_hash_mix(key, event->landed) : key;
}

bool zt_is_device_answer(const struct zt_event *completion)
{
	return completion->queue && completion->status >= 0 &&
	       completion->status < ZT_NVME_HOST_STATUS;
}

static void find_attempts(const struct zt_trace *trace, attempt_list *attempts)
{
	const struct zt_list *steps = &trace->by_kind[ZT_EV_STEP];
	ZT_AUTOFREE size_t *latest = zt_alloc(trace->requests.count + 1, sizeof(*latest));
	uint64_t end = zt_device_record_end(trace);

	for (size_t i = steps->count ? steps->items[0] : SIZE_MAX; i < trace->events.count; i++) {
		const struct zt_event *event = &trace->events.items[i];
		size_t *number = &latest[event->request];
		struct attempt *attempt = *number ? &attempts->items[*number - 1] : NULL;

		if (event->kind == ZT_EV_NVME_SETUP && event->request) {
			zt_vec_push(attempts, (struct attempt){ event });
			*number = attempts->count;
		} else if (event->kind == ZT_EV_ISSUE && attempt) {
			attempt->issue = event;
		} else if (event->kind == ZT_EV_NVME_COMPLETE && attempt) {
			attempt->completion = event;
			attempt->answered = zt_is_device_answer(event) && event->time <= end;
			*number = 0;
		}
	}
}

/* An answer repeats the fields of its command, which QEMU's line does not have. */
static struct zt_event event_of(const struct attempt *attempt, const struct zt_proxy_event *seen)
{
	const struct zt_proxy_event *command = attempt->seen[ZT_PROXY_RECEIVED];
	struct zt_proxy_event whole = *seen;
	struct zt_event event;

	if (seen->kind == ZT_PROXY_COMPLETED) {
		whole = *command;
		whole.kind = seen->kind;
		whole.status = seen->status;
		whole.landed = seen->landed;
	}
	event = zt_event_from_proxy(&whole);
	event.dev = attempt->setup->dev;
	event.time = (attempt->issue ?: attempt->setup)->time;
	if (seen->kind == ZT_PROXY_COMPLETED && attempt->completion)
		event.time = ZT_MAX(event.time, attempt->completion->time - 1);
	return event;
}

static bool agrees(const struct attempt *attempt, const struct zt_proxy_event *seen)
{
	struct zt_event event = event_of(attempt, seen);

	if (seen->kind == ZT_PROXY_RECEIVED)
		return zt_device_received(attempt->setup, &event, false);
	return !attempt->answered ||
	       zt_device_answer_key(&event) == zt_device_answer_key(attempt->completion);
}

/* The first of seen[from..to) that is free and agrees, or else @to. */
static size_t find_agreeing(const struct tag_list *list, const struct attempt *attempt, size_t from,
			    size_t to)
{
	while (from < to && !(list->seen.items[from] && agrees(attempt, list->seen.items[from])))
		from++;
	return from;
}

static void match_tag(struct tag_list *list, enum zt_proxy_event_kind kind)
{
	size_t next = 0, needed = 0, count = list->seen.count;

	zt_vec_for_each(attempt, &list->attempts)
		needed += (*attempt)->answered;
	zt_vec_for_each(attempt, &list->attempts) {
		size_t limit, at;

		if (!(*attempt)->answered || next == count)
			continue;
		/* Leave one for each later attempt. If none agrees, the checks get the next. */
		needed--;
		limit = count - ZT_MIN(needed, count - next - 1);
		at = find_agreeing(list, *attempt, next, limit);
		at = at < limit ? at : next;
		(*attempt)->seen[kind] = list->seen.items[at];
		list->seen.items[at] = NULL;
		next = at + 1;
	}
	/* A command that timed out, or that a reset cancelled, may not have reached the device. */
	zt_vec_for_each(attempt, &list->attempts) {
		size_t at = (*attempt)->answered ? count : find_agreeing(list, *attempt, 0, count);

		if (at < count) {
			(*attempt)->seen[kind] = list->seen.items[at];
			list->seen.items[at] = NULL;
		}
	}
}

static void match(attempt_list *attempts, const zt_proxy_events *all, enum zt_proxy_event_kind kind)
{
	ZT_AUTOFREE struct tag_list *lists = zt_alloc(attempts->count + 1, sizeof(*lists));
	struct zt_map numbers = { 0 }; /* of the lists, from 1, by tag */

	zt_vec_for_each(attempt, attempts) {
		uint64_t *number;

		if (kind == ZT_PROXY_RECEIVED ? !attempt->issue && !attempt->answered
					      : !attempt->seen[ZT_PROXY_RECEIVED])
			continue;
		number = zt_map_at(&numbers, zt_device_tag(attempt->setup));
		*number = *number ?: numbers.count;
		zt_vec_push(&lists[*number].attempts, attempt);
	}
	zt_vec_for_each(seen, all) {
		const struct zt_event tag = { .queue = seen->queue, .cid = seen->command_id };
		uint64_t number = zt_map_get(&numbers, zt_device_tag(&tag));

		if (number && seen->kind == kind)
			zt_vec_push(&lists[number].seen, seen);
	}
	for (struct tag_list *list = lists + 1; list <= lists + numbers.count; list++) {
		match_tag(list, kind);
		zt_vec_free(&list->attempts);
		zt_vec_free(&list->seen);
	}
	zt_map_free(&numbers);
}

void zt_device_record_merge(struct zt_trace *trace, const zt_proxy_events *seen)
{
	ZT_VEC(struct zt_event) added = { 0 };
	attempt_list attempts = { 0 };

	find_attempts(trace, &attempts);
	match(&attempts, seen, ZT_PROXY_RECEIVED);
	match(&attempts, seen, ZT_PROXY_COMPLETED);
	zt_vec_for_each(attempt, &attempts)
		for (size_t i = 0; i < ZT_COUNT(attempt->seen) && attempt->seen[i]; i++)
			zt_vec_push(&added, event_of(attempt, attempt->seen[i]));
	/* Only now, because adding moves the events that the attempts point to. */
	zt_vec_for_each(event, &added)
		zt_trace_add(trace, event);
	zt_device_declare_record(&trace->facts);
	zt_vec_free(&added);
	zt_vec_free(&attempts);
}
