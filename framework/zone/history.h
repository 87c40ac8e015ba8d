/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Actions that may overlap in time, and the search for an order that the zone model allows. */
#ifndef ZT_ZONE_HISTORY_H
#define ZT_ZONE_HISTORY_H

#include "base/vec.h"
#include "zone/model.h"

/* An action's start or end. */
struct zt_moment {
	uint64_t time; /* first, to sort by */
	uint32_t action;
	bool ends;
};

/* Zero it and set the rules. Every zone starts unknown. */
struct zt_history {
	struct zt_zone_rules rules;
	ZT_VEC(struct zt_zone_action) actions;
	ZT_VEC(struct zt_moment) moments; /* in time order, once prepared */
};

/* Works out what overlaps what, and adds the ZT_ACTION_SETTLE actions. Call it once. */
void zt_history_prepare(struct zt_history *history);
void zt_history_free(struct zt_history *history);

enum zt_order {
	ZT_ORDER_FOUND,
	ZT_ORDER_NONE,
	ZT_ORDER_OVER_LIMIT, /* more zones are open or active than the device allows */
	ZT_ORDER_GAVE_UP,
};

/* The steps that a search may take: this many, and so many more for each action. */
#define ZT_SEARCH_STEPS 400000
#define ZT_SEARCH_STEPS_PER_ACTION 20
/*
 * A step costs more the more is in flight, so the work is bounded too, in looks at an action or a
 * zone. A zone's share of a command on all of them earns less, since a short trace can hold many.
 */
#define ZT_SEARCH_LOOKS 100000000
#define ZT_SEARCH_LOOKS_PER_ACTION 20000
#define ZT_SEARCH_LOOKS_PER_MEMBER 200

struct zt_order_search {
	uint64_t max_steps; /* 0 for the default */
	/* If set, gets each action that fits, with the states that its zone may have been in. */
	void (*fitted)(void *context, const struct zt_zone_action *action, uint32_t states);
	void *context;

	uint64_t steps;
	size_t fitting;
	/* Unless an order is found: the action at whose end none was left, and what it met. */
	const struct zt_zone_action *culprit;
	struct zt_zone zone;
	struct zt_zone_usage usage;
};

/* @history must be prepared. */
enum zt_order zt_history_order(const struct zt_history *history, struct zt_order_search *search);

#endif
