// SPDX-License-Identifier: GPL-2.0-or-later
/* Tries an action on each state that its zone may be in, and joins what fits. */
#include "zone/transition.h"

/* The reported write pointer lags behind writes in flight, and leads by the skew. */
static bool narrow_to_reported_wp(struct transition *transition)
{
	const struct zt_zone_action *action = transition->action;
	struct zt_zone *zone = &transition->zone;
	uint64_t low = action->landed - ZT_MIN(action->landed, zone->skew);
	bool hides_skew =
		action->state == ZT_ZONE_EMPTY && has_quirk(transition, ZT_QUIRK_EMPTY_AT_START);

	if (low > zone->wp_max || action->landed + action->in_flight < zone->wp_min)
		return false;
	zone->wp_min = ZT_MAX(zone->wp_min, low);
	zone->wp_max = ZT_MIN(zone->wp_max, action->landed + action->in_flight);
	if (!action->racing && zone->skew && !hides_skew)
		zone->skew = action->landed - ZT_MIN(action->landed, zone->wp_min);
	return true;
}

static void try_reported(struct transition *transition)
{
	const struct zt_zone_action *action = transition->action;
	uint32_t attributes = action->flags & (ZT_F_ZRWA | ZT_F_EXTENSION);
	struct zt_zone *zone = &transition->zone;

	if (!is(transition, 1U << action->state))
		return;
	if (is(transition, ZT_IN(EMPTY) | ZT_IN_ACTIVE) && !narrow_to_reported_wp(transition))
		return;
	if (action->flags & ZT_F_PASSTHROUGH) {
		if (zone->must_have & ~attributes ||
		    attributes & transition->rules->attributes & ~zone->may_have)
			return;
		zone->may_have = zone->must_have = attributes;
	}
	zt_transition_become(transition, *zone);
}

static void try_settle(struct transition *transition)
{
	if (transition->zone.wp_min >= transition->action->capacity && !transition->zone.skew)
		transition->zone.states = ZT_IN(FULL);
	zt_transition_become(transition, transition->zone);
}

static void try_action(struct transition *transition)
{
	if (transition->action->kind == ZT_ACTION_REPORTED)
		try_reported(transition);
	else if (transition->action->kind == ZT_ACTION_SETTLE)
		try_settle(transition);
	else
		zt_transition_command(transition);
}

/* What the zone may have become by itself, as far as @action's result claims it. */
static struct zt_zone drifted(const struct zt_zone_rules *rules, struct zt_zone zone,
			      const struct zt_zone_action *action)
{
	bool reported = action->kind == ZT_ACTION_REPORTED;

	if (rules->quirks & ZT_QUIRK_CLOSES_AT_WILL)
		zt_zone_may_be_closed(&zone);
	if (rules->quirks & ZT_QUIRK_WEARS_OUT && reported && zone.states & ZT_IN_SEQUENTIAL)
		zone.states |= zone.states == ZT_IN(OFFLINE) ? 0 : ZT_IN_WORN;
	/* An earlier run may have left a skew behind. */
	if (rules->quirks & ZT_QUIRK_RESET_SKEWS && reported && action->state == ZT_ZONE_EMPTY &&
	    (zone.states & ZT_IN_SEQUENTIAL) == ZT_IN_SEQUENTIAL)
		zone.skew = ZT_MIN(action->landed, rules->zone_size);
	return zone;
}

bool zt_zone_step(const struct zt_zone_rules *rules, const struct zt_zone_usage *usage,
		  const struct zt_zone *zone, const struct zt_zone_action *action,
		  struct zt_zone_outcomes *outcomes)
{
	struct transition common = { rules, action, *usage, drifted(rules, *zone, action),
				     .outcomes = outcomes };

	outcomes->count = 0;
	outcomes->next = (struct zt_zone){ 0 };
	zt_zone_usage_add(&common.others, zone, -1);
	for (uint32_t rest = common.zone.states; rest; rest &= rest - 1) {
		for (int zrwa = !!(zone->must_have & ZT_F_ZRWA);
		     zrwa <= !!(zone->may_have & ZT_F_ZRWA); zrwa++) {
			struct transition transition = common;

			transition.zrwa = zrwa;
			transition.zone.states = rest & -rest;
			if (!is(&transition, ZT_IN_ACTIVE))
				transition.zone.wp_min = transition.zone.wp_max = 0;
			try_action(&transition);
		}
	}
	for (size_t i = 0; action->status && i < outcomes->count; i++)
		if (zt_zone_status_matches(rules, outcomes->allowed[i], action->status))
			outcomes->next = *zone;
	return outcomes->next.states;
}
