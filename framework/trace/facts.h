/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The facts of a run, as names and text values, and conditions on them. */
#ifndef ZT_TRACE_FACTS_H
#define ZT_TRACE_FACTS_H

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/vec.h"

/*
 * Names that the framework reads:
 *   case, title, case-file, variant    which case ran, and its variant's label
 *   route (passthrough|block), geometry, scheduler    the variant's choices
 *   kernel                             uname's release
 *   driver (nvme|null_blk|scsi|dm|...), model, firmware, qemu, zonetest
 *   dev, device                        the ZT_DEV() number and the name of the device under test
 *   block-size, zone-size, zone-capacity, append-limit, write-limit    in bytes
 *   zones, max-open, max-active        0 is no limit
 *   has:FEATURE                        "1": every event kind that is probed (has:zone.plug), and
 *                                      features: passthrough, data, stacked, write-cache, qemu, ...
 *   profile, profile.NAME              the latency profile, and its bounds in nanoseconds
 *   lost.ring, lost.skipped, lost.map, lost.*    events lost, by cause; absent where unknown
 *   filtered                           the capture left events out on request; the value says how
 *   incomplete                         the trace is cut off, or its run could not be carried out
 *   unread                             events of kinds that the reader does not know
 *   misplaced                          events that a streaming reader could not put in order
 *   format                             zt, blktrace, blktrace2 or blkparse; set by the reader
 */
struct zt_fact {
	char *name;
	char *value;
};

/* In the order first set. A zeroed set is empty. */
struct zt_facts {
	ZT_VEC(struct zt_fact) all;
};

ZT_PRINTF(3, 4)
void zt_facts_set(struct zt_facts *facts, const char *name, const char *format, ...);
void zt_facts_set_number(struct zt_facts *facts, const char *name, uint64_t value);
/* NULL if absent. */
const char *zt_facts_get(const struct zt_facts *facts, const char *name);
/* 0 if absent. */
uint64_t zt_facts_number(const struct zt_facts *facts, const char *name);
/* Whether has:@feature is set. */
bool zt_facts_has(const struct zt_facts *facts, const char *feature);
bool zt_facts_is(const struct zt_facts *facts, const char *name, const char *value);
/* Sums the lost.* facts; false if there is none, so that the trace cannot say. */
bool zt_facts_lost(const struct zt_facts *facts, uint64_t *lost);
void zt_facts_merge(struct zt_facts *into, const struct zt_facts *from);
void zt_facts_free(struct zt_facts *facts);

/*
 * A condition is one word: has:FEATURE, !has:FEATURE, or NAME OP VALUE without spaces, where OP is
 * = != < <= > >=. With = and !=, VALUE may list choices: driver=nvme|scsi. Sizes take suffixes, and
 * kernel compares as a version, on as many parts as VALUE has (kernel=6.1, kernel>=6.10).
 * Checking refuses bad syntax and unknown names and features, and names the nearest valid one.
 */
int zt_condition_check(const char *condition, const struct zt_place *place, struct zt_error *err);
bool zt_condition_holds(const char *condition, const struct zt_facts *facts);

#endif
