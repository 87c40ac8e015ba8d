// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Pairs what a tracer must say with what it said. They share no identity, so equal events pair in
 * order. Each one that is left pairs with the most similar neighbour, which names the field at
 * fault.
 */
#include <inttypes.h>

#include "base/units.h"
#include "check/event_sets.h"
#include "check/tracers/tracers.h"
#include "trace/schema.h"

/* How many places apart two equal events may be; a thread may sleep between two probes. */
#define EQUAL_REACH 8192
#define SIMILAR_REACH 16
/* Most of a kind's events must be stamped this near to BPF's time. A busy host delays a few. */
#define EARLY_NS (100 * ZT_NS_PER_US)
#define LATE_NS (2 * ZT_NS_PER_MS)
#define LEAST_FOR_A_MAJORITY 16
/* Notes are dropped too, and BPF does not see them. */
#define MOST_DROPPED_NOTES 64

static const enum zt_check field_checks[ZT_TRACER_FIELDS] = {
	[ZT_TRACER_FIELD_ACTION] = ZT_CHECK_TRACER_ACTION,
	[ZT_TRACER_FIELD_DEVICE] = ZT_CHECK_TRACER_DEVICE,
	[ZT_TRACER_FIELD_CATEGORIES] = ZT_CHECK_TRACER_CATEGORIES,
	[ZT_TRACER_FIELD_RWBS] = ZT_CHECK_TRACER_RWBS,
	[ZT_TRACER_FIELD_OP] = ZT_CHECK_TRACER_OP,
	[ZT_TRACER_FIELD_FLAGS] = ZT_CHECK_TRACER_FLAGS,
	[ZT_TRACER_FIELD_SECTOR] = ZT_CHECK_TRACER_SECTOR,
	[ZT_TRACER_FIELD_LENGTH] = ZT_CHECK_TRACER_LENGTH,
	[ZT_TRACER_FIELD_BYTES] = ZT_CHECK_TRACER_BYTES,
	[ZT_TRACER_FIELD_ERROR] = ZT_CHECK_TRACER_ERROR,
	[ZT_TRACER_FIELD_PAYLOAD] = ZT_CHECK_TRACER_PAYLOAD,
	[ZT_TRACER_FIELD_ORIGIN] = ZT_CHECK_TRACER_ORIGIN,
	[ZT_TRACER_FIELD_PID] = ZT_CHECK_TRACER_PID,
	[ZT_TRACER_FIELD_NAME] = ZT_CHECK_TRACER_NAME,
	[ZT_TRACER_FIELD_PRIORITY] = ZT_CHECK_TRACER_PRIORITY,
	[ZT_TRACER_FIELD_TAG] = ZT_CHECK_TRACER_TAG,
	[ZT_TRACER_FIELD_RETRIES] = ZT_CHECK_TRACER_RETRIES,
	[ZT_TRACER_FIELD_STATUS] = ZT_CHECK_TRACER_STATUS,
};

struct tally {
	size_t pairs;
	size_t mistimed;
	size_t misplaced;
	const struct zt_tracer_event *mistimed_example[2];
	const struct zt_tracer_event *misplaced_example[2];
};

struct comparison {
	struct zt_tracer_check *tracer_check;
	ZT_VEC(struct zt_tracer_event *) given[ZT_EV_COUNT];
	uint64_t late; /* LATE_NS, scaled for this kernel */
	size_t first_unpaired[ZT_EV_COUNT];
	ZT_VEC(struct zt_tracer_event *) left;
	struct tally tallies[ZT_EV_COUNT];
};

/* A field is named after its check. */
static const char *field_name(enum zt_tracer_field field)
{
	return strrchr(zt_check_table[field_checks[field]].name, '.') + 1;
}

static enum zt_kind kind_of(const struct zt_tracer_event *tracer_event)
{
	return tracer_event->values[ZT_TRACER_FIELD_ACTION] & 0xff;
}

static uint32_t differences(const struct zt_tracer_event *wanted,
			    const struct zt_tracer_event *given)
{
	uint32_t found = 0;

	for (unsigned int field = 0; field < ZT_TRACER_FIELDS; field++)
		found |= (uint32_t)(wanted->values[field] != given->values[field]) << field;
	if (wanted->lenient && given->values[wanted->lenient] == wanted->alternative)
		found &= ~(1U << wanted->lenient);
	return found & wanted->stated & given->stated;
}

static void print_value(struct zt_text *out, enum zt_tracer_field field, uint64_t value)
{
	char word[sizeof(value) + 1] = "";

	zt_text_printf(out, "%s=", field_name(field));
	switch (field) {
	case ZT_TRACER_FIELD_ACTION:
		zt_text_printf(out, "%s%s%s", zt_kind_name(value & 0xff),
			       value >> 8 & ZT_F_FRONT ? ",front" : "",
			       value >> 8 & ZT_F_TIMER ? ",timer" : "");
		break;
	case ZT_TRACER_FIELD_CATEGORIES:
		zt_categories_print(out, value);
		break;
	case ZT_TRACER_FIELD_RWBS:
	case ZT_TRACER_FIELD_NAME:
		memcpy(word, &value, sizeof(value));
		zt_text_printable(out, word);
		break;
	case ZT_TRACER_FIELD_DEVICE:
	case ZT_TRACER_FIELD_ORIGIN:
		zt_field_print(out, zt_kind_field(ZT_EV_ISSUE, "dev"), value);
		break;
	case ZT_TRACER_FIELD_OP:
	case ZT_TRACER_FIELD_FLAGS:
		zt_field_print(out, zt_kind_field(ZT_EV_ISSUE, field_name(field)), value);
		break;
	case ZT_TRACER_FIELD_PRIORITY:
		zt_field_print(out, zt_kind_field(ZT_EV_ISSUE, "prio"), value);
		break;
	case ZT_TRACER_FIELD_TAG:
		zt_text_printf(out, "%" PRIu64 ":%" PRIu64, value >> 16, value & 0xffff);
		break;
	default:
		zt_text_printf(out, "%" PRId64, (int64_t)value);
	}
}

static char *describe(const struct zt_tracer_event *tracer_event, uint32_t fields)
{
	struct zt_text text = {};

	for (unsigned int field = 0; field < ZT_TRACER_FIELDS; field++) {
		if (!(fields & tracer_event->stated & 1U << field))
			continue;
		zt_text_printf(&text, "%s", text.length ? " " : "");
		print_value(&text, field, tracer_event->values[field]);
	}
	return zt_text_take(&text);
}

/* The kind, operation and FUA are named, so that a mark on one fault hides no other. */
static char *subject(const char *verb, const struct zt_tracer_event *tracer_event)
{
	const struct zt_event *event = tracer_event->event;

	return zt_format("%s %s%s%s%s%s", verb, zt_kind_name(kind_of(tracer_event)),
			 event->flags & ZT_F_PASSTHROUGH ? " passthrough" : "",
			 event->op ? " " : "", event->op ? zt_op_name(event->op) : "",
			 event->flags & ZT_F_FUA ? " fua" : "");
}

static void note_pair(struct comparison *comparison, struct zt_tracer_event *wanted,
		      struct zt_tracer_event *given)
{
	struct tally *tally = &comparison->tallies[kind_of(wanted)];
	uint64_t time = wanted->event->time;

	wanted->paired = given->paired = true;
	comparison->tracer_check->verdict->judged++;
	if (wanted->presence != ZT_REQUIRED || kind_of(wanted) == ZT_EV_IO_START ||
	    kind_of(wanted) == ZT_EV_IO_DONE)
		return;
	tally->pairs++;
	if (given->event->time + EARLY_NS < time || given->event->time > time + comparison->late) {
		tally->mistimed++;
		tally->mistimed_example[0] = wanted;
		tally->mistimed_example[1] = given;
	}
	if (given->event->cpu != wanted->event->cpu) {
		tally->misplaced++;
		tally->misplaced_example[0] = wanted;
		tally->misplaced_example[1] = given;
	}
}

/* The first of @count events, in time order, that is not before @time. */
static size_t place_of(struct zt_tracer_event *const *events, size_t count, uint64_t time)
{
	size_t low = 0;

	while (low < count) {
		size_t middle = low + (count - low) / 2;

		if (events[middle]->event->time < time)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

static struct zt_tracer_event *find_equal(struct comparison *comparison,
					  const struct zt_tracer_event *wanted)
{
	enum zt_kind kind = kind_of(wanted);
	struct zt_tracer_event **given = comparison->given[kind].items;
	size_t count = comparison->given[kind].count, *first = &comparison->first_unpaired[kind];
	size_t place = place_of(given, count, wanted->event->time);
	struct zt_tracer_event *spare = NULL;

	while (*first < count && given[*first]->paired)
		++*first;
	for (size_t i = ZT_MAX(*first, place - ZT_MIN(place, EQUAL_REACH));
	     i < count && i < place + EQUAL_REACH; i++) {
		if (given[i]->paired || differences(wanted, given[i]))
			continue;
		/* One that needs no partner, such as a plug for another device, would shift all
		 * pairs. */
		if (given[i]->presence == ZT_REQUIRED ||
		    given[i]->event->time + EARLY_NS >= wanted->event->time)
			return given[i];
		spare = given[i];
	}
	return spare;
}

static void pair_equals(struct comparison *comparison, enum zt_presence presence)
{
	zt_vec_for_each(wanted, &comparison->tracer_check->wanted) {
		struct zt_tracer_event *given =
			wanted->presence == presence ? find_equal(comparison, wanted) : NULL;
		ZT_AUTOFREE char *what = NULL, *text = NULL;

		if (given)
			note_pair(comparison, wanted, given);
		if (!given || presence != ZT_FORBIDDEN)
			continue;
		what = subject("filters out", wanted);
		text = describe(given, ~0U);
		zt_tracer_check_report(comparison->tracer_check,
				       &(struct zt_finding_spec){ ZT_CHECK_TRACER_FILTER,
								  wanted->event, what,
								  .needs_all_events = true },
				       "no such event", text);
	}
}

static struct zt_tracer_event *find_most_similar(const struct comparison *comparison,
						 const struct zt_tracer_event *wanted,
						 int most_differences)
{
	size_t count = comparison->left.count;
	size_t place = place_of(comparison->left.items, count, wanted->event->time);
	struct zt_tracer_event *best = NULL;
	uint64_t best_distance = UINT64_MAX;

	for (size_t i = place - ZT_MIN(place, SIMILAR_REACH);
	     i < count && i < place + SIMILAR_REACH; i++) {
		struct zt_tracer_event *given = comparison->left.items[i];
		uint64_t distance = llabs((int64_t)(given->event->time - wanted->event->time));
		uint32_t found = differences(wanted, given);
		/* Another action brings other categories with it. */
		int weight =
			__builtin_popcount(found & 1U << ZT_TRACER_FIELD_ACTION
						   ? found & ~(1U << ZT_TRACER_FIELD_CATEGORIES)
						   : found) +
			(kind_of(wanted) != kind_of(given));

		if (!given->paired && weight <= most_differences && distance < best_distance) {
			best = given;
			best_distance = distance;
		}
	}
	return best;
}

static void report_differences(const struct zt_tracer_check *tracer_check,
			       const struct zt_tracer_event *wanted,
			       const struct zt_tracer_event *given)
{
	ZT_AUTOFREE char *what = subject("agrees on", wanted);
	uint32_t found = differences(wanted, given);

	for (unsigned int field = 0; field < ZT_TRACER_FIELDS; field++) {
		struct zt_finding_spec spec = { field_checks[field], wanted->event, what,
						.needs_all_events = true };
		ZT_AUTOFREE char *right = NULL, *wrong = NULL;

		if (!(found & 1U << field))
			continue;
		right = describe(wanted, 1U << field);
		wrong = describe(given, 1U << field);
		zt_tracer_check_report(tracer_check, &spec, right, wrong);
	}
}

static void pair_similar(struct comparison *comparison)
{
	struct zt_tracer_check *tracer_check = comparison->tracer_check;

	zt_vec_for_each(given, &tracer_check->given)
		if (!given->paired && given->presence == ZT_REQUIRED)
			zt_vec_push(&comparison->left, given);
	for (int most = 0; most <= 3; most++) {
		zt_vec_for_each(wanted, &tracer_check->wanted) {
			struct zt_tracer_event *given = NULL;

			if (!wanted->paired && wanted->presence == ZT_REQUIRED)
				given = find_most_similar(comparison, wanted, most);
			if (!given)
				continue;
			wanted->paired = given->paired = true;
			report_differences(tracer_check, wanted, given);
		}
	}
}

/* Returns how many there are; reports each unless @excused. */
static size_t report_unpaired(const struct zt_tracer_check *tracer_check,
			      const zt_tracer_events *events, bool excused)
{
	bool missing = events == &tracer_check->wanted;
	size_t count = 0;

	zt_vec_for_each(tracer_event, events) {
		struct zt_finding_spec spec = { missing ? ZT_CHECK_TRACER_MISSING
							: ZT_CHECK_TRACER_EXTRA,
						.needs_all_events = true };
		ZT_AUTOFREE char *what = NULL, *text = NULL;

		if (tracer_event->paired || tracer_event->presence != ZT_REQUIRED)
			continue;
		count++;
		if (excused)
			continue;
		what = subject(missing ? "records every" : "invents no", tracer_event);
		spec.what = what;
		spec.event = missing ? tracer_event->event : NULL;
		text = describe(tracer_event, ~0U);
		zt_tracer_check_report(tracer_check, &spec, missing ? text : "no such event",
				       missing ? "no such event, and no drop" : text);
	}
	return count;
}

static void check_drop_count(const struct zt_tracer_check *tracer_check, size_t missing)
{
	struct zt_finding_spec spec = { ZT_CHECK_TRACER_DROPPED, .needs_all_events = true };
	uint64_t dropped = zt_tracer_check_fact(tracer_check, "dropped");

	spec.broken = !missing && !dropped;
	if (spec.broken)
		zt_tracer_check_report(tracer_check, &spec, "a buffer that overflows",
				       "it had room");
	else if (dropped < missing || dropped > missing + MOST_DROPPED_NOTES)
		zt_tracer_check_report(tracer_check, &spec,
				       ZT_FMT("dropped=%zu, and a few notes", missing),
				       ZT_FMT("dropped=%" PRIu64, dropped));
}

static void check_stamps(const struct zt_tracer_check *tracer_check, enum zt_kind kind,
			 const struct tally *tally)
{
	ZT_AUTOFREE char *what = zt_format("stamps %s as BPF does", zt_kind_name(kind));
	struct zt_finding_spec spec = { .what = what, .needs_all_events = true };

	if (tally->pairs < LEAST_FOR_A_MAJORITY)
		return;
	if (tally->mistimed > tally->pairs / 2) {
		spec.check = ZT_CHECK_TRACER_TIME;
		spec.event = tally->mistimed_example[0]->event;
		zt_tracer_check_report(tracer_check, &spec,
				       ZT_FMT("time=%" PRIu64, spec.event->time),
				       ZT_FMT("time=%" PRIu64 "; %zu of %zu are far off",
					      tally->mistimed_example[1]->event->time,
					      tally->mistimed, tally->pairs));
	}
	if (tally->misplaced > tally->pairs / 4) {
		spec.check = ZT_CHECK_TRACER_CPU;
		spec.event = tally->misplaced_example[0]->event;
		zt_tracer_check_report(tracer_check, &spec, ZT_FMT("cpu=%u", spec.event->cpu),
				       ZT_FMT("cpu=%u; %zu of %zu differ",
					      tally->misplaced_example[1]->event->cpu,
					      tally->misplaced, tally->pairs));
	}
}

void zt_tracer_check_compare(struct zt_tracer_check *tracer_check)
{
	ZT_AUTOFREE struct comparison *comparison = zt_alloc(1, sizeof(*comparison));
	bool overflows = zt_tracer_check_fact(tracer_check, "overflow");
	size_t missing, extra;

	comparison->tracer_check = tracer_check;
	comparison->late = zt_scaled_bound(&tracer_check->trace->facts, LATE_NS);
	zt_vec_for_each(given, &tracer_check->given)
		zt_vec_push(&comparison->given[kind_of(given)], given);
	for (enum zt_presence presence = ZT_REQUIRED; presence <= ZT_FORBIDDEN; presence++)
		pair_equals(comparison, presence);
	pair_similar(comparison);
	missing = report_unpaired(tracer_check, &tracer_check->wanted, overflows);
	extra = report_unpaired(tracer_check, &tracer_check->given, false);
	if (overflows)
		check_drop_count(tracer_check, missing);
	for (int kind = 0; kind < ZT_EV_COUNT; kind++) {
		bool aligned = !extra;

		/* After a missing event, equal ones pair out of step. */
		zt_vec_for_each(wanted, &tracer_check->wanted)
			aligned &= !missing || wanted->paired || wanted->presence != ZT_REQUIRED ||
				   kind_of(wanted) != (enum zt_kind)kind;
		if (aligned)
			check_stamps(tracer_check, kind, &comparison->tallies[kind]);
		zt_vec_free(&comparison->given[kind]);
	}
	zt_vec_free(&comparison->left);
}
