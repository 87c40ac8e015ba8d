/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The zone model: what one action may do to one zone, given all that the zone may be. */
#ifndef ZT_ZONE_MODEL_H
#define ZT_ZONE_MODEL_H

#include "trace/event.h"
#include "zone/rules.h"

#define ZT_IN(state) (1U << ZT_ZONE_##state)
#define ZT_IN_OPEN (ZT_IN(IMPLICIT) | ZT_IN(EXPLICIT))
#define ZT_IN_ACTIVE (ZT_IN_OPEN | ZT_IN(CLOSED))
#define ZT_IN_WORN (ZT_IN(READ_ONLY) | ZT_IN(OFFLINE))
#define ZT_IN_SEQUENTIAL (ZT_IN(EMPTY) | ZT_IN_ACTIVE | ZT_IN(FULL) | ZT_IN_WORN)

/*
 * What is known of a zone. Where the rules leave a choice or the evidence has a gap, it holds
 * every possibility, until a report or a landing place narrows it. Offsets are sectors in the zone.
 */
struct zt_zone {
	uint32_t states; /* ZT_IN() bits */
	uint32_t wp_min; /* the write pointer while the zone is active; else 0 */
	uint32_t wp_max;
	uint32_t skew;	   /* how far ahead the reported write pointer may be */
	uint32_t may_have; /* ZT_F_ZRWA and ZT_F_EXTENSION */
	uint32_t must_have;
};

/* How many zones surely hold a resource, and how many may. */
struct zt_zone_count {
	uint32_t min;
	uint32_t max;
};

struct zt_zone_usage {
	struct zt_zone_count active;
	struct zt_zone_count open;
	struct zt_zone_count explicit;
};

enum zt_action_kind {
	ZT_ACTION_COMMAND,
	ZT_ACTION_MEMBER,   /* one zone's share of a select-all command that succeeded */
	ZT_ACTION_REFUSED,  /* a select-all command that failed */
	ZT_ACTION_REPORTED, /* one zone's line of a report */
	ZT_ACTION_SETTLE,   /* the writes that reached the zone's capacity have all ended */
};

/* A command, or a part of one, as it concerns one zone, with its observed result. */
struct zt_zone_action {
	uint64_t start; /* it took effect at some time from start to end */
	uint64_t end;
	const struct zt_event *event; /* the evidence */
	uint64_t offset;	      /* beyond the zone's size if the command is out of range */
	uint64_t sectors;
	uint64_t landed;    /* the offset of an append or a reported wp, or ZT_NO_SECTOR */
	uint64_t in_flight; /* the sectors of the zone's writes that overlap it in time */
	uint32_t zone;
	uint32_t capacity;
	uint32_t flags; /* enum zt_flag; a report has the attributes only with ZT_F_PASSTHROUGH */
	int32_t status;
	uint8_t kind;
	uint8_t op;	/* ZT_OP_OTHER may do anything, and ZT_OP_NONE is a controller's reset */
	uint8_t state;	/* as reported */
	bool uncertain; /* no result says whether, or how often, it took effect */
	bool racing;	/* it overlaps another action on its zone */
};

#define ZT_MAX_STATUSES 16

struct zt_zone_outcomes {
	int32_t allowed[ZT_MAX_STATUSES];
	size_t count;
	struct zt_zone next; /* after the observed result; no states if that is not allowed */
};

struct zt_zone zt_zone_unknown(const struct zt_zone_rules *rules);
bool zt_zone_equal(const struct zt_zone *a, const struct zt_zone *b);
/* Adds the possibilities of @other. */
void zt_zone_join(struct zt_zone *zone, const struct zt_zone *other);
/* Adds @zone to the counts, or with a @sign of -1 takes it out. */
void zt_zone_usage_add(struct zt_zone_usage *usage, const struct zt_zone *zone, int sign);

/* Whether the model has a rule for @op. */
bool zt_zone_knows(enum zt_op op);
/* The states that @op acts on with select-all; none if it has no such form. */
uint32_t zt_zone_selects(enum zt_op op);
/* Returns whether the observed result is allowed. @usage counts @zone too. */
bool zt_zone_step(const struct zt_zone_rules *rules, const struct zt_zone_usage *usage,
		  const struct zt_zone *zone, const struct zt_zone_action *action,
		  struct zt_zone_outcomes *outcomes);
/* Adds what an uncertain action may have done. */
void zt_zone_widen(const struct zt_zone_rules *rules, struct zt_zone *zone,
		   const struct zt_zone_action *action);
/* Adds that the device may have closed the zone to open another. */
void zt_zone_may_be_closed(struct zt_zone *zone);

/* Whether the action wrote to its zone, or may have. */
bool zt_action_writes(const struct zt_zone_action *action);
/* Whether the device may have closed another zone for the action's sake. */
bool zt_action_opens(const struct zt_zone_rules *rules, const struct zt_zone_action *action);

#endif
