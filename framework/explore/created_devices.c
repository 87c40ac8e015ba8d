// SPDX-License-Identifier: GPL-2.0-or-later
/* The theme that makes a null_blk of a random but legal shape, stacks a driver on it, and uses
 * both. */
#include "explore/case_writer.h"

/* Enough for a workload's named zones, also in a mapping that leaves some out. */
#define LEAST_SEQUENTIAL 12

struct shape {
	unsigned int zone_mib, conventional, zones, open;
	bool short_last, gaps;
};

static struct shape create_null_blk(struct draft *draft)
{
	struct shape shape = { PICK(draft, 1, 2, 2), PICK(draft, 0, 0, 1, 3) };
	unsigned int open = PICK(draft, 0, 2, 3, 100);
	unsigned int active = PICK(draft, 0, ZT_MAX(open, 4), 100);
	bool emulated = zt_draft_holds(draft, "kernel>=6.10") && zt_draft_chance(draft, 40);

	shape.open = open;
	shape.zones = shape.conventional + LEAST_SEQUENTIAL + zt_draft_below(draft, 4);
	shape.short_last = shape.zone_mib > 1 && zt_draft_chance(draft, 40);
	shape.gaps = shape.zone_mib > 1 && !shape.short_last && zt_draft_chance(draft, 50);
	zt_draft_line(
		draft,
		"create low null_blk zoned=1 memory_backed=1 size=%u zone_size=%u zone_capacity=%u "
		"zone_nr_conv=%u zone_max_open=%u zone_max_active=%u blocksize=%s%s%s"
		" -> nr_zones=%u conventional=%u discard_granularity=0%s",
		shape.zones * shape.zone_mib - shape.short_last, shape.zone_mib,
		shape.zone_mib - shape.gaps, shape.conventional, open, active,
		PICK_WORD(draft, "512", "4096"), PICK_WORD(draft, "", " max_sectors=64"),
		emulated ? " zone_append_max_sectors=0" : "", shape.zones, shape.conventional,
		open == 100 && zt_draft_holds(draft, "kernel>=6.11") ? " max_open_zones=0" : "");
	return shape;
}

static const char *any_target(struct draft *draft)
{
	return PICK_WORD(draft, "dm-linear", "dm-linear", "dm-crypt", "dm-flakey");
}

/* Each target has a sequential zone, because of the known fault dm-resets-unmapped-zones. */
static void create_top(struct draft *draft, const struct shape *shape)
{
	unsigned int first = shape->conventional + PICK(draft, 1, 2, 3);
	unsigned int gap = zt_draft_below(draft, 2), mib = shape->zone_mib;
	unsigned int whole = shape->zones - shape->short_last;
	bool limited = shape->open && shape->open < LEAST_SEQUENTIAL / 2;
	ZT_AUTOFREE char *limit = limited && zt_draft_holds(draft, "kernel>=6.11")
					  ? zt_format(" max_open_zones=%u", shape->open)
					  : zt_strdup("");

	if (!shape->conventional && !shape->short_last && zt_draft_chance(draft, 40))
		zt_draft_line(draft, "create top %s on=low -> nr_zones=%u%s",
			      PICK_WORD(draft, "nvme-loop", "nvme-tcp"), whole,
			      zt_draft_meets(draft, "created-head-zone-limits") ? "" : limit);
	else if (zt_draft_chance(draft, 50))
		zt_draft_line(draft, "create top %s on=low length=%uM -> nr_zones=%u%s",
			      any_target(draft), (whole - gap) * mib, whole - gap, limit);
	else
		zt_draft_line(
			draft,
			"create top %s on=low length=%uM + %s on=low from=%uM length=%uM -> nr_zones=%u",
			any_target(draft), first * mib, any_target(draft), (first + gap) * mib,
			(whole - first - gap) * mib, whole - gap);
}

/* This needs two active zones, and leaves them empty. */
static void use_zones(struct draft *draft)
{
	zt_draft_line(draft, "  write b %s x2 engine=%s", PICK_WORD(draft, "4K", "12K", "256K"),
		      PICK_WORD(draft, "sync", "aio", "uring"));
	zt_draft_line(draft, "  %s b", PICK_WORD(draft, "open", "close", "finish"));
	zt_draft_line(draft, "  finish c,e");
	if (zt_draft_chance(draft, 60))
		zt_draft_line(draft, "  compare-reports");
	zt_draft_line(draft, "  %s",
		      PICK_WORD(draft, "reset-all", "reset-all", "reset a,b,c,d,e range"));
	zt_draft_line(draft, "  state b,c,e empty");
}

static void create_illegal(struct draft *draft)
{
	bool refuses_gaps = zt_draft_holds(draft, "kernel>=6.10");

	zt_text_printf(draft->header, "allow-log \"null_blk: *zone*\"\n"
				      "allow-log \"null_blk: Zone size larger\"\n");
	zt_draft_line(draft, "create illegal null_blk zoned=1 %s -> refused",
		      refuses_gaps && zt_draft_chance(draft, 40)
			      ? "size=7 zone_size=2 zone_capacity=1"
			      : PICK_WORD(draft, "size=12 zone_size=3", "size=12 zone_size=0",
					  "size=4 zone_size=8",
					  "size=8 zone_size=2 zone_capacity=3"));
}

/* A table without a sequential zone is a regular disk, and one that is down reads nothing. */
static void create_odd_table(struct draft *draft, const struct shape *shape)
{
	unsigned int conventional_mib = shape->conventional * shape->zone_mib;

	if (conventional_mib && zt_draft_holds(draft, "kernel>=6.10")) {
		zt_draft_line(draft, "create plain dm-linear on=low length=%uM -> zoned=none",
			      conventional_mib);
		return;
	}
	zt_draft_line(draft, "create down dm-flakey on=low from=%uM length=%uM up=0 down=1000",
		      conventional_mib, (LEAST_SEQUENTIAL - 1) * shape->zone_mib);
	zt_draft_line(draft, "on down");
	zt_draft_line(draft, "  read a 4K -> EIO");
	zt_draft_line(draft, "end");
}

void zt_theme_created(struct draft *draft)
{
	bool written = zt_draft_chance(draft, 50);
	struct shape shape;

	if (draft->device->zones < ZT_GENERATOR_ZONES)
		return;
	/* The settings are meant for the workload's own device. */
	if (strstr(zt_text_str(draft->header), "\nqueue ") ||
	    strstr(zt_text_str(draft->header), "\nscheduler "))
		return;
	zt_draft_step(draft, "created");
	if (zt_draft_chance(draft, 40))
		create_illegal(draft);
	shape = create_null_blk(draft);
	zt_draft_line(draft, "on low");
	use_zones(draft);
	/* The driver above must find out where this zone's write pointer is. */
	if (written)
		zt_draft_line(draft, "  write a 8K");
	zt_draft_line(draft, "end");
	create_top(draft, &shape);
	zt_draft_line(draft, "on top");
	zt_draft_line(draft, "  write a 4K");
	use_zones(draft);
	zt_draft_line(draft, "end");
	if (zt_draft_chance(draft, 50)) {
		zt_draft_line(draft, "remove top");
		create_odd_table(draft, &shape);
	}
}
