// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The zone state machine. Each rule takes the zone in one state, and names every status that the
 * device may give: where several errors apply, it may give any of them.
 */
#include "zone/model.h"

/* One action, tried on one of the states that its zone may be in. */
struct trial {
	const struct zt_zone_rules *rules;
	const struct zt_zone_action *action;
	struct zt_zone_usage others; /* all zones but this one */
	struct zt_zone zone;
	bool zrwa;
	bool refused; /* an error surely applies */
	struct zt_zone_outcomes *outcomes;
};

static bool is(const struct trial *trial, uint32_t states)
{
	return trial->zone.states & states;
}

static bool has_habit(const struct trial *trial, enum zt_habit habit)
{
	return trial->rules->habits & habit;
}

static void allow(struct trial *trial, int32_t status)
{
	struct zt_zone_outcomes *outcomes = trial->outcomes;

	for (size_t i = 0; i < outcomes->count; i++)
		if (outcomes->allowed[i] == status)
			return;
	outcomes->allowed[outcomes->count++] = status;
}

static void may_refuse(struct trial *trial, bool condition, int32_t status)
{
	if (condition)
		allow(trial, status);
}

static void must_refuse(struct trial *trial, bool condition, int32_t status)
{
	may_refuse(trial, condition, status);
	trial->refused |= condition;
}

/* Adds @next to what the zone may be afterwards. */
static void become(struct trial *trial, struct zt_zone next)
{
	/* A zone turns full only as the last of its writes ends, which ZT_ACTION_SETTLE marks. */
	if (next.states & (ZT_IN_ACTIVE | ZT_IN(EMPTY)) &&
	    (uint64_t)next.wp_max + next.skew >= trial->action->capacity)
		next.states |= ZT_IN(FULL);
	if (next.states & ZT_IN(FULL))
		next.must_have &= ~ZT_F_ZRWA;
	if (next.states == ZT_IN(FULL) && !has_habit(trial, ZT_HABIT_KEEPS_ATTRIBUTES))
		next.may_have &= ~ZT_F_ZRWA;
	zt_zone_join(&trial->outcomes->next, &next);
}

static void succeed(struct trial *trial, uint32_t states)
{
	struct zt_zone next = trial->zone;

	if (trial->refused)
		return;
	allow(trial, ZT_ZS_OK);
	next.states = states;
	if (!trial->action->status)
		become(trial, next);
}

static void need(struct trial *trial, bool surely, const struct zt_zone_count *held, uint32_t limit,
		 int32_t status)
{
	may_refuse(trial, has_habit(trial, ZT_HABIT_HIDDEN_LIMITS) || (limit && held->max >= limit),
		   status);
	must_refuse(trial, surely && limit && held->min >= limit, status);
}

static void need_active(struct trial *trial, bool surely)
{
	if (is(trial, ZT_IN(EMPTY)))
		need(trial, surely, &trial->others.active, trial->rules->max_active,
		     ZT_ZS_TOO_MANY_ACTIVE);
}

/* Only explicitly open zones stand in the way for sure: the device can close the others. */
static void need_open(struct trial *trial, bool surely)
{
	if (!is(trial, ZT_IN(EMPTY) | ZT_IN(CLOSED)))
		return;
	need_active(trial, surely);
	need(trial, surely, &trial->others.explicit, trial->rules->max_open, ZT_ZS_TOO_MANY_OPEN);
	if (has_habit(trial, ZT_HABIT_KEEPS_OPEN))
		need(trial, false, &trial->others.open, trial->rules->max_open,
		     ZT_ZS_TOO_MANY_OPEN);
}

static uint32_t opened_by_write(const struct trial *trial)
{
	return is(trial, ZT_IN(EXPLICIT)) ? ZT_IN(EXPLICIT) : ZT_IN(IMPLICIT);
}

/* The kernel's limits may be lower than the device's, so a larger command may also succeed. */
static void check_size(struct trial *trial)
{
	const struct zt_zone_action *action = trial->action;
	uint64_t limit =
		action->op == ZT_OP_APPEND ? trial->rules->append_limit : trial->rules->write_limit;

	may_refuse(trial, action->sectors > limit, ZT_ZS_INVALID_FIELD);
}

static void try_read(struct trial *trial)
{
	const struct zt_zone_action *action = trial->action;
	bool crosses = action->offset + action->sectors > trial->rules->zone_size;

	check_size(trial);
	must_refuse(trial, is(trial, ZT_IN(OFFLINE)), ZT_ZS_OFFLINE);
	may_refuse(trial, crosses, ZT_ZS_BOUNDARY);
	may_refuse(trial, crosses && has_habit(trial, ZT_HABIT_WEARS_OUT), ZT_ZS_OFFLINE);
	succeed(trial, trial->zone.states);
}

static void check_writable(struct trial *trial)
{
	must_refuse(trial, is(trial, ZT_IN(FULL)), ZT_ZS_FULL);
	must_refuse(trial, is(trial, ZT_IN(READ_ONLY)), ZT_ZS_READ_ONLY);
	must_refuse(trial, is(trial, ZT_IN(OFFLINE)), ZT_ZS_OFFLINE);
	need_open(trial, true);
}

static void try_append(struct trial *trial)
{
	const struct zt_zone_action *action = trial->action;
	struct zt_zone *zone = &trial->zone;

	check_size(trial);
	check_writable(trial);
	must_refuse(trial, action->offset || is(trial, ZT_IN(CONVENTIONAL)), ZT_ZS_INVALID_FIELD);
	must_refuse(trial, trial->zrwa, ZT_ZS_INVALID_OPERATION);
	may_refuse(trial, zone->wp_max + action->sectors > action->capacity, ZT_ZS_BOUNDARY);
	if (trial->refused || zone->wp_min + action->sectors > action->capacity)
		return;
	allow(trial, ZT_ZS_OK);
	zone->wp_max = ZT_MIN(zone->wp_max, action->capacity - action->sectors);
	if (action->landed != ZT_NO_SECTOR) {
		if (action->landed < zone->wp_min || action->landed > zone->wp_max)
			return;
		zone->wp_min = zone->wp_max = action->landed;
	}
	zone->wp_min += action->sectors;
	zone->wp_max += action->sectors;
	succeed(trial, opened_by_write(trial));
}

/* Where the write pointer stands after a write up to @end has pushed the ZRWA along. */
static uint32_t pushed(const struct trial *trial, uint64_t wp, uint64_t end)
{
	uint64_t size = trial->rules->zrwa_size, granule = trial->rules->zrwa_granule;

	if (end > wp + size)
		wp += (end - wp - size + granule - 1) / granule * granule;
	return ZT_MIN(wp, trial->action->capacity);
}

/* A write may lie in the ZRWA, or in the flush range of the same size that follows it. */
static void place_in_zrwa(struct trial *trial, uint64_t end)
{
	uint64_t reach = 2 * trial->rules->zrwa_size;
	bool sized = reach && trial->rules->zrwa_granule;
	struct zt_zone *zone = &trial->zone;

	may_refuse(trial, trial->action->offset < zone->wp_max || end > zone->wp_min + reach,
		   ZT_ZS_INVALID_WRITE);
	trial->refused |=
		trial->action->offset < zone->wp_min || (sized && end > zone->wp_max + reach);
	if (!sized || trial->action->racing) {
		zone->wp_max = trial->action->capacity;
	} else if (zone->wp_min == zone->wp_max) {
		zone->wp_min = zone->wp_max = pushed(trial, zone->wp_min, end);
	} else {
		zone->wp_max = ZT_MAX(zone->wp_max, ZT_MIN(end, trial->action->capacity));
	}
}

static void try_write(struct trial *trial)
{
	const struct zt_zone_action *action = trial->action;
	uint64_t end = action->offset + action->sectors;
	struct zt_zone *zone = &trial->zone;

	check_size(trial);
	if (is(trial, ZT_IN(CONVENTIONAL))) {
		may_refuse(trial, end > trial->rules->zone_size, ZT_ZS_BOUNDARY);
		succeed(trial, zone->states);
		return;
	}
	check_writable(trial);
	must_refuse(trial, end > action->capacity, ZT_ZS_BOUNDARY);
	if (!is(trial, ZT_IN(EMPTY) | ZT_IN_ACTIVE))
		return;
	if (trial->zrwa) {
		place_in_zrwa(trial, end);
	} else {
		may_refuse(trial, action->offset != zone->wp_min || action->offset != zone->wp_max,
			   ZT_ZS_INVALID_WRITE);
		trial->refused |= action->offset < zone->wp_min || action->offset > zone->wp_max;
		zone->wp_min = zone->wp_max = end;
	}
	succeed(trial, opened_by_write(trial));
}

/* The action's offset is the last block to commit, and its sectors are that block's. */
static void try_zrwa_flush(struct trial *trial)
{
	const struct zt_zone_action *action = trial->action;
	uint64_t end = action->offset + action->sectors, granule = trial->rules->zrwa_granule;
	struct zt_zone *zone = &trial->zone;

	check_writable(trial);
	must_refuse(trial, !trial->zrwa, ZT_ZS_INVALID_OPERATION);
	must_refuse(trial, !trial->zrwa || (granule && end % granule), ZT_ZS_INVALID_FIELD);
	may_refuse(trial, !granule, ZT_ZS_INVALID_FIELD);
	may_refuse(trial, end <= zone->wp_max || end > zone->wp_min + trial->rules->zrwa_size,
		   ZT_ZS_BOUNDARY);
	must_refuse(trial, end <= zone->wp_min || end > action->capacity, ZT_ZS_BOUNDARY);
	zone->wp_min = zone->wp_max = end;
	succeed(trial, opened_by_write(trial));
}

/* @states are those that the action may start from. */
static void check_transition(struct trial *trial, uint32_t states)
{
	must_refuse(trial, trial->action->offset || is(trial, ZT_IN(CONVENTIONAL)),
		    ZT_ZS_INVALID_FIELD);
	must_refuse(trial, !is(trial, states), ZT_ZS_INVALID_TRANSITION);
	may_refuse(trial, is(trial, ZT_IN(READ_ONLY) & ~states), ZT_ZS_READ_ONLY);
	may_refuse(trial, is(trial, ZT_IN(OFFLINE) & ~states), ZT_ZS_OFFLINE);
}

static void may_ignore(struct trial *trial, uint32_t states)
{
	if (has_habit(trial, ZT_HABIT_IGNORES_IDLE) && is(trial, states))
		succeed(trial, trial->zone.states);
}

static void try_open(struct trial *trial)
{
	may_ignore(trial, ZT_IN(FULL));
	check_transition(trial, ZT_IN(EMPTY) | ZT_IN_ACTIVE);
	need_open(trial, true);
	if (trial->action->flags & ZT_F_ZRWA) {
		/* The model does not count ZRWA resources. */
		allow(trial, ZT_ZS_NO_ZRWA);
		may_refuse(trial,
			   !is(trial, ZT_IN(EMPTY)) || !(trial->rules->attributes & ZT_F_ZRWA),
			   ZT_ZS_INVALID_OPERATION);
		may_refuse(trial, !(trial->rules->attributes & ZT_F_ZRWA), ZT_ZS_INVALID_FIELD);
		trial->zone.may_have |= ZT_F_ZRWA;
		trial->zone.must_have |= ZT_F_ZRWA;
	}
	succeed(trial, ZT_IN(EXPLICIT));
}

static void try_close(struct trial *trial)
{
	may_ignore(trial, ZT_IN(EMPTY) | ZT_IN(FULL));
	check_transition(trial, ZT_IN_ACTIVE);
	if (has_habit(trial, ZT_HABIT_CLOSE_EMPTIES) && !trial->zone.wp_min) {
		succeed(trial, ZT_IN(EMPTY));
		if (!trial->zone.wp_max && !has_habit(trial, ZT_HABIT_HIDDEN_LIMITS))
			return;
	}
	/* Racing writes to a ZRWA have no order to go by, so one may always come last. */
	if (trial->zrwa && trial->action->racing)
		succeed(trial, ZT_IN(IMPLICIT));
	succeed(trial, ZT_IN(CLOSED));
}

static void try_finish(struct trial *trial)
{
	check_transition(trial, ZT_IN(EMPTY) | ZT_IN_ACTIVE | ZT_IN(FULL));
	if (has_habit(trial, ZT_HABIT_FINISH_OPENS))
		need_open(trial, false);
	succeed(trial, ZT_IN(FULL));
}

static void try_reset(struct trial *trial)
{
	struct zt_zone *zone = &trial->zone;
	uint64_t skew = is(trial, ZT_IN(EMPTY)) ? zone->skew : trial->action->in_flight;

	check_transition(trial, ZT_IN(EMPTY) | ZT_IN_ACTIVE | ZT_IN(FULL));
	zone->wp_min = zone->wp_max = zone->must_have = 0;
	if (has_habit(trial, ZT_HABIT_RESET_SKEWS))
		zone->skew = ZT_MIN(skew, trial->rules->zone_size);
	if (!has_habit(trial, ZT_HABIT_KEEPS_ATTRIBUTES))
		zone->may_have = 0;
	succeed(trial, ZT_IN(EMPTY));
}

static void try_offline(struct trial *trial)
{
	check_transition(trial, ZT_IN_WORN);
	succeed(trial, ZT_IN(OFFLINE));
}

static void try_set_extension(struct trial *trial)
{
	/* The extension's size is the device's to check. */
	allow(trial, ZT_ZS_INVALID_FIELD);
	check_transition(trial, ZT_IN(EMPTY));
	need_active(trial, true);
	trial->zone.may_have |= ZT_F_EXTENSION;
	trial->zone.must_have |= ZT_F_EXTENSION;
	succeed(trial, ZT_IN(CLOSED));
}

static const struct {
	void (*rule)(struct trial *trial);
	uint32_t selects; /* the states that select-all acts on */
} operations[ZT_OP_COUNT] = {
	[ZT_OP_READ] = { try_read },
	[ZT_OP_WRITE] = { try_write },
	[ZT_OP_WRITE_ZEROES] = { try_write },
	[ZT_OP_APPEND] = { try_append },
	[ZT_OP_ZRWA_FLUSH] = { try_zrwa_flush },
	[ZT_OP_SET_EXTENSION] = { try_set_extension },
	[ZT_OP_OPEN] = { try_open, ZT_IN(CLOSED) },
	[ZT_OP_CLOSE] = { try_close, ZT_IN_OPEN },
	[ZT_OP_FINISH] = { try_finish, ZT_IN_ACTIVE },
	[ZT_OP_RESET] = { try_reset, ZT_IN_ACTIVE | ZT_IN(FULL) },
	[ZT_OP_OFFLINE] = { try_offline, ZT_IN(READ_ONLY) },
};

bool zt_zone_knows(enum zt_op op)
{
	return op < ZT_OP_COUNT && operations[op].rule;
}

uint32_t zt_zone_selects(enum zt_op op)
{
	return operations[op].selects;
}

static void try_command(struct trial *trial)
{
	const struct zt_zone_action *action = trial->action;
	uint64_t room = (trial->rules->zones - action->zone) * trial->rules->zone_size;

	must_refuse(trial, action->offset >= room || action->sectors > room - action->offset,
		    ZT_ZS_OUT_OF_RANGE);
	/* Write-zeroes is optional. */
	may_refuse(trial, action->op == ZT_OP_WRITE_ZEROES && action->flags & ZT_F_PASSTHROUGH,
		   ZT_ZS_INVALID_OPCODE);
	operations[action->op].rule(trial);
}

static void try_refused_select_all(struct trial *trial)
{
	uint8_t op = trial->action->op;
	struct zt_zone_count active = trial->others.active;

	must_refuse(trial, !operations[op].selects, ZT_ZS_INVALID_FIELD);
	succeed(trial, trial->zone.states);
	active.max += is(trial, ZT_IN_ACTIVE);
	if (trial->rules->max_open &&
	    (op == ZT_OP_OPEN || (op == ZT_OP_FINISH && has_habit(trial, ZT_HABIT_FINISH_OPENS))))
		need(trial, false, &active, trial->rules->max_open + 1, ZT_ZS_TOO_MANY_OPEN);
}

/* The reported write pointer lags behind writes in flight, and leads by the skew. */
static bool narrow_to_reported_wp(struct trial *trial)
{
	const struct zt_zone_action *action = trial->action;
	struct zt_zone *zone = &trial->zone;
	uint64_t low = action->landed - ZT_MIN(action->landed, zone->skew);

	if (low > zone->wp_max || action->landed + action->in_flight < zone->wp_min)
		return false;
	zone->wp_min = ZT_MAX(zone->wp_min, low);
	zone->wp_max = ZT_MIN(zone->wp_max, action->landed + action->in_flight);
	if (!action->racing && zone->skew)
		zone->skew = action->landed - ZT_MIN(action->landed, zone->wp_min);
	return true;
}

static void try_reported(struct trial *trial)
{
	const struct zt_zone_action *action = trial->action;
	uint32_t attributes = action->flags & (ZT_F_ZRWA | ZT_F_EXTENSION);
	struct zt_zone *zone = &trial->zone;

	if (!is(trial, 1U << action->state))
		return;
	if (is(trial, ZT_IN(EMPTY) | ZT_IN_ACTIVE) && !narrow_to_reported_wp(trial))
		return;
	if (action->flags & ZT_F_PASSTHROUGH) {
		if (zone->must_have & ~attributes ||
		    attributes & trial->rules->attributes & ~zone->may_have)
			return;
		zone->may_have = zone->must_have = attributes;
	}
	become(trial, *zone);
}

static void try_settle(struct trial *trial)
{
	if (trial->zone.wp_min >= trial->action->capacity && !trial->zone.skew)
		trial->zone.states = ZT_IN(FULL);
	become(trial, trial->zone);
}

static void try_action(struct trial *trial)
{
	switch (trial->action->kind) {
	case ZT_ACTION_REPORTED:
		try_reported(trial);
		break;
	case ZT_ACTION_SETTLE:
		try_settle(trial);
		break;
	case ZT_ACTION_REFUSED:
		try_refused_select_all(trial);
		break;
	case ZT_ACTION_MEMBER:
		if (is(trial, operations[trial->action->op].selects))
			try_command(trial);
		else
			succeed(trial, trial->zone.states);
		break;
	default:
		try_command(trial);
	}
}

/* What the zone may have become by itself, as far as @action's result claims it. */
static struct zt_zone drifted(const struct zt_zone_rules *rules, struct zt_zone zone,
			      const struct zt_zone_action *action)
{
	bool reported = action->kind == ZT_ACTION_REPORTED;

	if (rules->habits & ZT_HABIT_CLOSES_AT_WILL)
		zt_zone_may_be_closed(&zone);
	if (rules->habits & ZT_HABIT_WEARS_OUT && reported && zone.states & ZT_IN_SEQUENTIAL)
		zone.states |= zone.states == ZT_IN(OFFLINE) ? 0 : ZT_IN_WORN;
	/* An earlier run may have left a skew behind. */
	if (rules->habits & ZT_HABIT_RESET_SKEWS && reported && action->state == ZT_ZONE_EMPTY &&
	    (zone.states & ZT_IN_SEQUENTIAL) == ZT_IN_SEQUENTIAL)
		zone.skew = ZT_MIN(action->landed, rules->zone_size);
	return zone;
}

bool zt_zone_step(const struct zt_zone_rules *rules, const struct zt_zone_usage *usage,
		  const struct zt_zone *zone, const struct zt_zone_action *action,
		  struct zt_zone_outcomes *outcomes)
{
	struct trial common = { rules, action, *usage, drifted(rules, *zone, action),
				.outcomes = outcomes };

	outcomes->count = 0;
	outcomes->next = (struct zt_zone){ 0 };
	zt_zone_usage_add(&common.others, zone, -1);
	for (uint32_t rest = common.zone.states; rest; rest &= rest - 1) {
		for (int zrwa = !!(zone->must_have & ZT_F_ZRWA);
		     zrwa <= !!(zone->may_have & ZT_F_ZRWA); zrwa++) {
			struct trial trial = common;

			trial.zrwa = zrwa;
			trial.zone.states = rest & -rest;
			if (!is(&trial, ZT_IN_ACTIVE))
				trial.zone.wp_min = trial.zone.wp_max = 0;
			try_action(&trial);
		}
	}
	for (size_t i = 0; action->status && i < outcomes->count; i++)
		if (zt_zone_status_matches(outcomes->allowed[i], action->status))
			outcomes->next = *zone;
	return outcomes->next.states;
}
