// SPDX-License-Identifier: GPL-2.0-or-later
/* Puts a history's starts and ends in time order, and notes what overlaps what. */
#include "zone/history.h"

/* One zone's running totals, up to the moment that the sweep has reached. */
struct totals {
	uint64_t sectors_started;
	uint64_t sectors_ended;
	uint64_t last_write_end;
	uint64_t started;
	uint64_t ended;
};

/* At equal times starts come first, so that the two actions count as overlapping. */
static int compare_moments(const void *left, const void *right)
{
	const struct zt_moment *a = left, *b = right;

	if (a->time != b->time)
		return a->time < b->time ? -1 : 1;
	if (a->ends != b->ends)
		return a->ends - b->ends;
	return a->action < b->action ? -1 : a->action > b->action;
}

static void add_moments(struct zt_history *history, size_t first)
{
	for (size_t i = first; i < history->actions.count; i++) {
		const struct zt_zone_action *action = &history->actions.items[i];

		zt_vec_push(&history->moments, ((struct zt_moment){ action->start, i, false }));
		zt_vec_push(&history->moments,
			    ((struct zt_moment){ ZT_MAX(action->start, action->end), i, true }));
	}
	if (first < history->actions.count)
		zt_vec_sort(&history->moments, compare_moments);
}

static bool may_reach_capacity(const struct zt_zone_action *action)
{
	uint64_t from = action->op == ZT_OP_APPEND ? action->landed : action->offset;

	return from == ZT_NO_SECTOR || from + action->sectors >= action->capacity;
}

static void add_settle(struct zt_history *history, struct zt_zone_action write, uint64_t time)
{
	if (time < UINT64_MAX)
		zt_vec_push(&history->actions,
			    ((struct zt_zone_action){ .start = time + 1,
						      .end = time + 1,
						      .event = write.event,
						      .zone = write.zone,
						      .capacity = write.capacity,
						      .kind = ZT_ACTION_SETTLE }));
}

void zt_history_prepare(struct zt_history *history)
{
	size_t count = history->actions.count;
	ZT_AUTOFREE struct totals *zones = zt_alloc(history->rules.zones, sizeof(*zones));
	ZT_AUTOFREE uint64_t *ended_before = zt_alloc(count, sizeof(*ended_before));

	add_moments(history, 0);
	zt_vec_for_each(moment, &history->moments) {
		struct zt_zone_action *action = &history->actions.items[moment->action];
		struct totals *zone = &zones[action->zone];
		uint64_t sectors = zt_action_writes(action) ? action->sectors : 0;

		if (!moment->ends) {
			ended_before[moment->action] = zone->ended;
			action->in_flight = zone->sectors_ended;
			zone->started++;
			zone->sectors_started += sectors;
			if (sectors)
				zone->last_write_end = ZT_MAX(zone->last_write_end, action->end);
			continue;
		}
		action->racing = zone->started - ended_before[moment->action] > 1;
		action->in_flight = zone->sectors_started - action->in_flight;
		zone->ended++;
		zone->sectors_ended += sectors;
		if (sectors && !action->uncertain && may_reach_capacity(action))
			add_settle(history, *action, zone->last_write_end);
	}
	add_moments(history, count);
}

void zt_history_free(struct zt_history *history)
{
	zt_vec_free(&history->actions);
	zt_vec_free(&history->moments);
}
