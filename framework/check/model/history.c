// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Chooses the evidence for the zone model: each request that reached the device, from issue to
 * completion; the command itself where there is no such request; and each line of each report.
 */
#include <inttypes.h>
#include <string.h>

#include "check/event_sets.h"
#include "check/model/model.h"
#include "inject/device_record.h"
#include "trace/schema.h"

/* Any other error, such as an abort, may come of a controller's reset. */
#define IS_MEDIA_ERROR(status) ((status) >> 8 == 2)

/*
 * A command on all zones is an action on each, so a few events can stand for very many. A history
 * may hold this many actions, and so many more for each event.
 */
#define MOST_ACTIONS (1U << 20)
#define MOST_ACTIONS_PER_EVENT 32

struct builder {
	const struct zt_trace *trace;
	struct zt_history *history;
	const struct zt_zone_rules *rules;
	struct zt_verdict *verdict;
	uint32_t *capacities; /* as first reported, or 0 */
	bool *stale;
	struct zt_map injected; /* by zt_device_answer_key(): the failures that a case asked for */
	int64_t room;		/* for more actions; negative once it has run out */
	uint32_t dev;
	bool mapped;			      /* requests go to another device, in its terms */
	ZT_VEC(struct zt_zone_action) resets; /* of the controller; disjoint once merged */
};

static void add(struct builder *builder, struct zt_zone_action action, uint32_t zone)
{
	if (--builder->room < 0)
		return;
	action.zone = zone;
	action.capacity = builder->capacities[zone] ?: builder->rules->capacity;
	zt_vec_push(&builder->history->actions, action);
}

static void add_to_all(struct builder *builder, struct zt_zone_action action)
{
	action.kind = ZT_ACTION_MEMBER;
	action.sectors = 0;
	for (uint32_t zone = 0; zone < builder->rules->zones && builder->room >= 0; zone++)
		add(builder, action, zone);
}

static void forget(struct builder *builder, uint64_t start, uint64_t end)
{
	add_to_all(builder,
		   (struct zt_zone_action){ start, end, .op = ZT_OP_OTHER, .uncertain = true });
}

static void add_select_all(struct builder *builder, struct zt_zone_action action)
{
	if (action.status && !action.uncertain) {
		action.kind = ZT_ACTION_REFUSED;
		add(builder, action, 0);
		if (action.op != ZT_OP_OPEN || !(builder->rules->quirks & ZT_QUIRK_OPEN_ALL_STOPS))
			return;
		action.uncertain = true;
	}
	add_to_all(builder, action);
}

static bool is_harmless(enum zt_op op)
{
	return op == ZT_OP_READ || op == ZT_OP_FLUSH || op == ZT_OP_REPORT || op == ZT_OP_DISCARD;
}

/*
 * The proxy says which answers it falsified, but a mapped device's evidence is not those answers,
 * and other injectors do not say.
 */
static bool may_be_injected(const struct builder *builder, const struct zt_zone_action *action)
{
	return action->status && action->event &&
	       (builder->mapped || !zt_facts_has(&builder->trace->facts, ZT_HAS_INJECTION)) &&
	       zt_injected_before(builder->trace, action->event);
}

/* @action's offset and landing place are still sectors of the device. */
static void add_placed(struct builder *builder, struct zt_zone_action action)
{
	const struct zt_zone_rules *rules = builder->rules;
	uint64_t zone = ZT_MIN(action.offset / rules->zone_size, rules->zones - 1);
	bool worn = action.status == ZT_ZS_READ_ONLY || action.status == ZT_ZS_OFFLINE;

	if (action.op == ZT_OP_RESET_ALL) {
		action.op = ZT_OP_RESET;
		action.flags |= ZT_F_ALL;
	}
	if (action.flags & ZT_F_RAW || !zt_zone_knows(action.op)) {
		if (!is_harmless(action.op) && action.status != ZT_ZS_INVALID_OPCODE &&
		    action.status != ZT_ZS_INVALID_FIELD)
			forget(builder, action.start, action.end);
		return;
	}
	action.uncertain |= !zt_zone_status_is_ruling(builder->rules, action.status) ||
			    may_be_injected(builder, &action) ||
			    (worn && rules->quirks & ZT_QUIRK_WEARS_OUT);
	/* The block layer behind the kernel's target splits writes, and refuses any after a failed
	 * one. */
	if (rules->quirks & ZT_QUIRK_ANY_STATUS && zt_op_has_extent(action.op) &&
	    action.op != ZT_OP_READ) {
		action.uncertain |= action.status != 0;
		if (action.offset % rules->zone_size + action.sectors > rules->zone_size) {
			forget(builder, action.start, action.end);
			return;
		}
	}
	if (!zt_op_has_extent(action.op))
		action.sectors = action.op == ZT_OP_ZRWA_FLUSH ? builder->rules->block : 0;
	else if (!action.sectors)
		return;
	if (action.flags & ZT_F_ALL) {
		action.offset = 0;
		add_select_all(builder, action);
		return;
	}
	action.offset -= zone * rules->zone_size;
	if (action.op != ZT_OP_APPEND || action.status)
		action.landed = ZT_NO_SECTOR;
	else if (action.landed != ZT_NO_SECTOR)
		action.landed = ZT_MIN(action.landed - zone * rules->zone_size, ZT_NO_SECTOR - 1);
	add(builder, action, zone);
}

/* Open zones need not stay open when a controller is reset. */
static void note_recovery(struct builder *builder, const struct zt_zone_action *action)
{
	struct zt_zone_action *last = builder->resets.count ? zt_vec_last(&builder->resets) : NULL;

	if (last && action->start <= last->end && action->end >= last->start) {
		last->start = ZT_MIN(last->start, action->start);
		last->end = ZT_MAX(last->end, action->end);
		return;
	}
	zt_vec_push(&builder->resets,
		    ((struct zt_zone_action){ action->start, action->end, .uncertain = true }));
}

/* The requests of a multipath head are on its paths, which have other numbers or none. */
static bool is_for_our_device(const struct builder *builder,
			      const struct zt_indexed_request *request,
			      const struct zt_event *submit)
{
	const struct zt_facts *facts = &builder->trace->facts;

	if (submit || !zt_facts_has(facts, ZT_HAS_MULTIPATH))
		return (submit ? submit->dev : request->life.dev) == builder->dev;
	zt_list_for_each(event, builder->trace, request->events) {
		if (event->dev == builder->dev)
			return true;
	}
	/* Passthrough is never queued on the head. It is ours if no other device was traced. */
	return request->life.flags & ZT_F_PASSTHROUGH && !zt_facts_get(facts, ZT_FACT_DEVICES);
}

static void add_request(struct builder *builder, const struct zt_indexed_request *request)
{
	const struct zt_request *life = &request->life;
	const struct zt_event *submit =
		life->command ? builder->trace->commands.items[life->command - 1].submit : NULL;
	const struct zt_event *device_end = NULL;
	struct zt_zone_action action = {
		life->issued,		life->completed,
		.offset = life->sector, .sectors = life->bytes / ZT_SECTOR_BYTES,
		.landed = life->landed, .flags = life->flags,
		.status = life->status, .op = life->op
	};
	uint64_t first_issue = ZT_NEVER;
	bool recovered = false;

	if (life->pairing == ZT_NOT_FOR_DEVICE || !is_for_our_device(builder, request, submit))
		return;
	zt_list_for_each(event, builder->trace, request->events) {
		if (event->kind == ZT_EV_ISSUE)
			first_issue = ZT_MIN(first_issue, event->time);
		if (event->kind == ZT_EV_NVME_COMPLETE) {
			device_end = event;
			recovered |= !zt_zone_status_is_ruling(builder->rules, event->status) &&
				     !IS_MEDIA_ERROR(event->status);
		}
		if (event->kind == ZT_EV_COMPLETE || !action.event)
			action.event = event;
	}
	if (action.op == ZT_OP_APPEND && builder->rules->quirks & ZT_QUIRK_PLACES_APPENDS)
		action.offset -= action.offset % builder->rules->zone_size;
	if (device_end) {
		action.event = device_end;
		action.status = device_end->status;
		action.landed = device_end->landed;
	}
	action.flags |= submit ? submit->flags & ZT_F_RAW : 0;
	action.uncertain =
		life->pairing != ZT_MATCHED ||
		(device_end && zt_map_get(&builder->injected, zt_device_answer_key(device_end)));
	if (action.start == ZT_NEVER)
		action.start = submit ? submit->time : 0;
	if (first_issue < action.start) {
		struct zt_zone_action earlier = action;

		earlier.start = first_issue;
		earlier.end = action.start;
		earlier.uncertain = true;
		add_placed(builder, earlier);
	}
	add_placed(builder, action);
	action.start = ZT_MIN(action.start, first_issue);
	if (recovered)
		note_recovery(builder, &action);
}

static bool reached_device(const struct builder *builder, const struct zt_command *command)
{
	for (size_t i = 0; i < command->requests.count; i++) {
		const struct zt_request *life =
			&builder->trace->requests.items[command->requests.items[i] - 1].life;

		if (life->pairing != ZT_NOT_FOR_DEVICE &&
		    (life->issued != ZT_NEVER || !life->status))
			return true;
	}
	return false;
}

/* Whether the kernel's refusal is one that the zone's state must explain. */
static bool state_must_explain(const struct builder *builder, const struct zt_command *command)
{
	return zt_model_is_well_formed(builder->rules, command->submit) &&
	       zt_zone_status_is_ruling(builder->rules, command->result->status) &&
	       !(builder->stale && builder->stale[command - builder->trace->commands.items]);
}

/* The block layer cuts a command at each zone's end; a failure may be any piece's. */
static void add_pieces(struct builder *builder, struct zt_zone_action whole, bool issued)
{
	uint64_t size = builder->rules->zone_size, end = whole.offset + whole.sectors;
	bool wide = whole.offset % size + whole.sectors > size;

	if (whole.status && wide && !issued)
		return;
	whole.uncertain |= whole.status && wide;
	for (uint64_t at = whole.offset;
	     at < end && at / size < builder->rules->zones && builder->room >= 0;) {
		struct zt_zone_action piece = whole;

		piece.offset = at;
		piece.sectors = ZT_MIN(end - at, size - at % size);
		add_placed(builder, piece);
		at += piece.sectors;
	}
}

static void add_command(struct builder *builder, const struct zt_command *command)
{
	const struct zt_event *submit = command->submit, *result = command->result;
	bool issued = reached_device(builder, command);
	struct zt_zone_action action;

	/* What a file system makes of a command shows only in its bios and requests. */
	if (!submit || submit->flags & ZT_F_FILE || (issued && !builder->mapped) ||
	    submit->dev != builder->dev || submit->op == ZT_OP_FLUSH || submit->op == ZT_OP_REPORT)
		return;
	action = (struct zt_zone_action){ submit->time,
					  result ? result->time : ZT_NEVER,
					  result,
					  .offset = submit->sector,
					  .sectors = submit->bytes / ZT_SECTOR_BYTES,
					  .landed = result ? result->landed : ZT_NO_SECTOR,
					  .flags = submit->flags,
					  .status = result ? result->status : 0,
					  .op = submit->op,
					  .uncertain = !result };
	if (submit->flags & ZT_F_BUFFERED) {
		if (builder->mapped && submit->op != ZT_OP_READ)
			forget(builder, submit->time, ZT_NEVER);
		return;
	}
	if (action.status < 0 && !issued && !state_must_explain(builder, command))
		return;
	/* Some parts of a split write may have landed, or been refused by the kernel. */
	if (action.status && command->requests.count && submit->op != ZT_OP_READ && issued &&
	    (command->requests.count > 1 ||
	     builder->trace->requests.items[command->requests.items[0] - 1].life.bytes !=
		     submit->bytes))
		action.uncertain = true;
	if (submit->flags & ZT_F_PASSTHROUGH || !action.sectors || submit->op == ZT_OP_RESET_ALL)
		add_placed(builder, action);
	else
		add_pieces(builder, action, issued);
}

/* In a case, the bios of an external command are left out: nothing is known after it anyway. */
static bool is_foreign(const struct zt_trace *trace, const struct zt_event *queue)
{
	const struct zt_event *submit = zt_submit_of(trace, queue);

	return submit ? submit->flags & ZT_F_FILE : !zt_facts_get(&trace->facts, ZT_FACT_CASE);
}

static void add_bio(struct builder *builder, const struct zt_event *queue,
		    const struct zt_event *end)
{
	/* A bio may fail because of the kernel, or in part. So only a success is exact. */
	struct zt_zone_action action = { queue->time,
					 end ? end->time : ZT_NEVER,
					 end ?: queue,
					 .offset = queue->sector,
					 .sectors = queue->bytes / ZT_SECTOR_BYTES,
					 .landed = ZT_NO_SECTOR,
					 .op = queue->op,
					 .uncertain = !end || end->status };

	if (action.sectors && queue->op != ZT_OP_RESET_ALL)
		add_pieces(builder, action, true);
	else
		add_placed(builder, action);
}

/*
 * On a mapped device, the bios of other programs and of file systems are the only evidence in the
 * device's own sectors. A bio that is split is queued again, as its own rest, and those events add
 * nothing.
 */
static void add_foreign_bios(struct builder *builder)
{
	const struct zt_trace *trace = builder->trace;
	struct zt_map queued = {
		0
	}; /* by the bio's address: the index of its queue event, plus 1 */

	zt_vec_for_each(event, &trace->events) {
		uint64_t first;

		if (event->dev != builder->dev ||
		    (event->kind != ZT_EV_QUEUE && event->kind != ZT_EV_BIO_COMPLETE))
			continue;
		first = zt_map_get(&queued, event->id);
		if (event->kind == ZT_EV_BIO_COMPLETE && first) {
			add_bio(builder, &trace->events.items[first - 1], event);
			zt_map_remove(&queued, event->id);
		} else if (event->kind == ZT_EV_QUEUE && !is_harmless(event->op) &&
			   is_foreign(trace, event)) {
			if (first && trace->events.items[first - 1].bio == event->bio)
				continue;
			if (first)
				add_bio(builder, &trace->events.items[first - 1], NULL);
			*zt_map_at(&queued, event->id) = event - trace->events.items + 1;
		}
	}
	zt_map_for_each(slot, &queued)
		add_bio(builder, &trace->events.items[slot->value - 1], NULL);
	zt_map_free(&queued);
}

static void add_reported(struct builder *builder, const struct zt_event *event)
{
	const struct zt_command *report =
		event->command ? &builder->trace->commands.items[event->command - 1] : NULL;
	struct zt_zone_action action = { event->time,
					 event->time,
					 event,
					 .flags = event->flags,
					 .landed = ZT_MIN(event->wp - event->sector, UINT32_MAX),
					 .kind = ZT_ACTION_REPORTED,
					 .op = ZT_OP_REPORT,
					 .state = event->state };

	if (report && report->submit) {
		action.start = report->submit->time;
		action.flags |= report->submit->flags & ZT_F_PASSTHROUGH;
		if (report->result)
			action.end = report->result->time;
	}
	add(builder, action, event->sector / builder->rules->zone_size);
}

/* Whether a report's line describes a zone of this device, as the earlier ones did. */
static bool check_shape(struct builder *builder, const struct zt_event *event)
{
	const struct zt_zone_rules *rules = builder->rules;
	uint64_t zone = event->sector / rules->zone_size;
	struct zt_finding_spec spec = { ZT_CHECK_MODEL_GEOMETRY, event };

	if (event->sector % rules->zone_size || zone >= rules->zones) {
		zt_verdict_add(builder->verdict, &spec,
			       ZT_FMT("one of %u zones, %" PRIu64 " sectors apart", rules->zones,
				      rules->zone_size),
			       ZT_FMT("a zone at sector %" PRIu64, event->sector));
	} else if (event->state > ZT_ZONE_OFFLINE || !event->capacity ||
		   event->capacity > rules->zone_size) {
		zt_verdict_add(builder->verdict, &spec, "a valid state and capacity",
			       ZT_FMT("zone %" PRIu64 " has state %#x and a capacity of %" PRIu64
				      " sectors",
				      zone, event->state, event->capacity));
	} else if (builder->capacities[zone] && builder->capacities[zone] != event->capacity) {
		zt_verdict_add(
			builder->verdict, &spec,
			ZT_FMT("zone %" PRIu64 " has a capacity of %s, as first reported", zone,
			       zt_size_label(builder->capacities[zone] * ZT_SECTOR_BYTES).text),
			zt_size_label(event->capacity * ZT_SECTOR_BYTES).text);
	} else {
		builder->capacities[zone] = event->capacity;
		return true;
	}
	return false;
}

static void add_reports_and_gaps(struct builder *builder)
{
	const struct zt_trace *trace = builder->trace;

	zt_list_for_each(event, trace, trace->by_kind[ZT_EV_ZONE_STATE])
		if (event->dev == builder->dev && check_shape(builder, event))
			add_reported(builder, event);
	zt_list_for_each(event, trace, trace->by_kind[ZT_EV_EXEC_BEGIN])
		if (!(event->flags & ZT_F_META))
			forget(builder, event->time, event->time);
	zt_list_for_each(event, trace, trace->by_kind[ZT_EV_EXEC_END])
		if (!(event->flags & ZT_F_META))
			forget(builder, event->time, event->time);
}

static void add_evidence(struct builder *builder)
{
	const struct zt_trace *trace = builder->trace;

	add_reports_and_gaps(builder);
	zt_list_for_each(event, trace, trace->by_kind[ZT_EV_DEVICE_COMPLETE])
		if (event->text && event->status)
			*zt_map_at(&builder->injected, zt_device_answer_key(event)) = 1;
	for (size_t i = 0; !builder->mapped && i < trace->requests.count; i++) {
		zt_look_ahead(trace, &trace->requests, &trace->requests.items[i]);
		add_request(builder, &trace->requests.items[i]);
	}
	if (builder->mapped)
		add_foreign_bios(builder);
	zt_vec_for_each(command, &trace->commands)
		add_command(builder, command);
	zt_vec_for_each(reset, &builder->resets)
		add_to_all(builder, *reset);
}

static bool read_rules(struct zt_zone_rules *rules, const struct zt_facts *facts,
		       struct zt_verdict *verdict)
{
	static const struct zt_finding_spec usable = {
		ZT_CHECK_MODEL_GEOMETRY,
		.what = "the device's geometry is one that the model can follow", .broken = true
	};

	if (zt_zone_rules_read(rules, facts))
		return true;
	if (zt_facts_get(facts, ZT_FACT_ZONES))
		zt_verdict_add(
			verdict, &usable,
			ZT_FMT("1 to %u zones, below 2T each and no smaller than their capacity",
			       ZT_MODEL_MAX_ZONES),
			ZT_FMT("%s zones of %s, with a capacity of %s",
			       zt_facts_get(facts, ZT_FACT_ZONES),
			       zt_size_label(zt_facts_number(facts, ZT_FACT_ZONE_SIZE)).text,
			       zt_size_label(rules->capacity * ZT_SECTOR_BYTES).text));
	return false;
}

bool zt_model_history(const struct zt_trace *trace, struct zt_history *history,
		      struct zt_verdict *verdict)
{
	static const struct zt_finding_spec small = {
		ZT_CHECK_MODEL_SEARCH, .what = "the commands on many zones are few enough to follow"
	};
	const struct zt_facts *facts = &trace->facts;
	int64_t most = MOST_ACTIONS + MOST_ACTIONS_PER_EVENT * (int64_t)trace->events.count;
	struct builder builder = {
		trace,
		history,
		&history->rules,
		verdict,
		.room = most,
		.dev = zt_facts_number(facts, ZT_FACT_DEV),
		.mapped = zt_facts_has(facts, ZT_HAS_STACKED) &&
			  !zt_facts_is(facts, ZT_FACT_DRIVER, "nvme"),
	};

	*history = (struct zt_history){ 0 };
	if (zt_facts_get(facts, ZT_FACT_FILTERED) || !read_rules(&history->rules, facts, verdict))
		return false;
	builder.capacities = zt_alloc(history->rules.zones, sizeof(*builder.capacities));
	if (zt_facts_has(facts, ZT_HAS_WRITE_PLUGGING)) {
		builder.stale = zt_model_stale_writes(trace, &history->rules, most);
		builder.room = builder.stale ? most : -1;
	}
	add_evidence(&builder);
	zt_vec_free(&builder.resets);
	zt_map_free(&builder.injected);
	free(builder.capacities);
	free(builder.stale);
	if (builder.room >= 0) {
		zt_history_prepare(history);
		return true;
	}
	zt_verdict_add(verdict, &small, ZT_FMT("at most %" PRId64 " actions on single zones", most),
		       "more");
	zt_history_free(history);
	return false;
}
