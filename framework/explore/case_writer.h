/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A workload while it is being generated: its text, and the zones as the model expects them. */
#ifndef ZT_EXPLORE_CASE_WRITER_H
#define ZT_EXPLORE_CASE_WRITER_H

#include "explore/generate.h"

struct draft {
	struct zt_generator *generator;
	const struct zt_explored_device *device;
	struct zt_text *header;
	struct zt_text steps;
	uint64_t random;
	struct zt_zone_rules rules;
	struct zt_zone zones[ZT_GENERATOR_ZONES];
	bool bypassed[ZT_GENERATOR_ZONES]; /* the kernel may refuse a correct block write */
	bool unsure[ZT_GENERATOR_ZONES];   /* on QEMU, even a reset may leave something behind */
	bool changed;			   /* the device is no longer as the facts say */
	unsigned int block_share;	   /* of commands, in percent */
	const char *grouped;		   /* the open block's keyword, or NULL */
	unsigned int free_steps;
	bool in_free_step;
};

/* One line of commands. Sizes are in sectors. */
struct move {
	uint8_t op;
	bool block;
	bool all;
	unsigned int zone;
	unsigned int more_zones; /* that follow it */
	unsigned int repeats;	 /* beyond the first */
	uint64_t sectors;
	bool placed;
	uint64_t offset;
	bool fill;
	bool needs_uring;
	const char *engine; /* in place of the header's, unless it needs io_uring */
	char options[96];
};

#define THEME(name, ...) void zt_theme_##name(struct draft *draft);
#include "explore/theme_table.h"
#undef THEME

#define PICK_OF(type, draft, ...)                       \
	((const type[]){ __VA_ARGS__ })[zt_draft_below( \
		draft, sizeof((const type[]){ __VA_ARGS__ }) / sizeof(type))]
#define PICK(draft, ...) PICK_OF(uint64_t, draft, __VA_ARGS__)
#define PICK_WORD(draft, ...) PICK_OF(char *, draft, __VA_ARGS__)

/* From 0 to @bound - 1. */
uint64_t zt_draft_below(struct draft *draft, uint64_t bound);
bool zt_draft_chance(struct draft *draft, unsigned int percent);
bool zt_draft_holds(const struct draft *draft, const char *condition);
/* Whether the kernel may have that known fault, which then has a case of its own. */
bool zt_draft_meets(const struct draft *draft, const char *fault);
/* How many of the named zones can surely be open at once. */
unsigned int zt_draft_open_zones(const struct draft *draft);

/* Starts the workload in @out. zt_draft_end() adds the steps to it. */
void zt_draft_begin(struct draft *draft, struct zt_generator *generator, uint32_t seed,
		    bool witnessed, struct zt_text *out);
void zt_draft_end(struct draft *draft);
/* Starts a step whose lines want certain results. False if the workload has that step already. */
bool zt_draft_step(struct draft *draft, const char *name);
/* Makes sure that the next lines stand in a step whose lines the shrinker may drop freely. */
void zt_draft_free_step(struct draft *draft);
/* Writes a line into the current step. The model does not follow it. */
ZT_PRINTF(2, 3) void zt_draft_line(struct draft *draft, const char *format, ...);
/* Writes a line that allows any status, and follows it in the model. */
void zt_draft_add(struct draft *draft, const struct move *move);
/* After lines that the model did not follow: later themes reset the zone before they count on it.
 */
void zt_draft_forget(struct draft *draft, unsigned int zone);
struct zt_zone_usage zt_draft_usage(const struct draft *draft);

#endif
