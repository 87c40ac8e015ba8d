// SPDX-License-Identifier: GPL-2.0-or-later
/* The themes whose lines allow any status, so that the zone model judges them. */
#include <stdio.h>
#include <string.h>

#include "case/command.h"
#include "explore/case_writer.h"

#define MAX_TRANSFER_SECTORS (4U << 11)
/* A zone is brought to its end only if that is quick: with data, or else with Write Zeroes. */
#define MAX_WRITTEN_SECTORS (1U << 11)
#define MAX_FILL_SECTORS (16U << 11)

static ZT_PRINTF(2, 3) void add_option(struct move *move, const char *format, ...)
{
	size_t used = strlen(move->options);
	va_list args;

	va_start(args, format);
	move->options[used] = ' ';
	vsnprintf(move->options + used + 1, sizeof(move->options) - used - 1, format, args);
	va_end(args);
}

static unsigned int any_zone(struct draft *draft)
{
	return zt_draft_below(draft, draft->device->zones);
}

/* The plainest form of @op; a write stands in for what the device lacks. */
static struct move plain(struct draft *draft, enum zt_op op, unsigned int zone)
{
	const struct zt_facts *facts = &draft->device->facts;
	struct move move = { op, zt_draft_chance(draft, draft->block_share), .zone = zone };

	if (move.block && op == ZT_OP_APPEND && draft->block_share == 100)
		move.op = ZT_OP_WRITE;
	if (!zt_route_offers(facts, move.block, move.op))
		move.block = false;
	if (!zt_route_offers(facts, move.block, move.op))
		move = (struct move){ ZT_OP_WRITE, true, .zone = zone };
	if (zt_op_has_extent(move.op))
		move.sectors = draft->rules.block * PICK(draft, 1, 1, 2, 3, 8);
	return move;
}

static void add_by(struct draft *draft, enum zt_op op, unsigned int zone, bool block)
{
	struct move move = plain(draft, op, zone);

	move.block = block;
	zt_draft_add(draft, &move);
}

static void add_plain(struct draft *draft, enum zt_op op, unsigned int zone)
{
	struct move move = plain(draft, op, zone);

	zt_draft_add(draft, &move);
}

static void add_uring_option(struct move *move, const char *option)
{
	add_option(move, "%s", option);
	move->needs_uring = true;
}

static void vary_mode(struct draft *draft, struct move *move)
{
	bool ordinary = !draft->grouped && !move->needs_uring;

	if (ordinary && zt_draft_chance(draft, 10))
		move->engine = move->block ? PICK_WORD(draft, "uring", "aio", "sync") : "sync";
	if (ordinary && move->block && zt_draft_chance(draft, 3)) {
		add_option(move, "unprivileged");
		return;
	}
	if (!zt_op_has_data(move->op))
		return;
	if (move->op != ZT_OP_READ && zt_draft_chance(draft, 15))
		add_option(move, "fua");
	if (move->block && !move->engine && zt_draft_chance(draft, 15))
		add_option(move, "prio=%s",
			   PICK_WORD(draft, "rt/0", "rt/7", "be/0", "be/4", "idle"));
	if (zt_draft_chance(draft, 17))
		add_uring_option(move, PICK_WORD(draft, "async", "fixed"));
	else if (zt_draft_chance(draft, 15) && move->sectors % (2 * draft->rules.block) == 0)
		add_option(move, "vectored");
	else if (!draft->grouped && zt_draft_chance(draft, 4))
		add_uring_option(move, "sqpoll");
	else if (!draft->grouped && zt_draft_chance(draft, 6) &&
		 zt_draft_holds(draft, "has:poll") && !zt_draft_meets(draft, "polled-split-on-dm"))
		add_uring_option(move, "iopoll");
}

static void vary_depth(struct draft *draft, struct move *move, unsigned int count)
{
	move->repeats = count - 1;
	if (zt_draft_chance(draft, 15)) {
		add_uring_option(move, "link");
		return;
	}
	add_option(move, "depth=%u", (unsigned int)PICK(draft, 2, 4, 8, 32));
	if (zt_draft_chance(draft, 40))
		add_uring_option(move, "batch");
	if (zt_draft_chance(draft, 20))
		add_option(move, "threads=%u%s", draft->generator->cpus ?: 2,
			   zt_draft_chance(draft, 50) ? " pinned" : "");
}

/* Frees resources until @zone can be opened without closing another. */
static void make_room(struct draft *draft, unsigned int zone)
{
	for (unsigned int other = 0; other < draft->device->zones; other++) {
		struct zt_zone_usage usage = zt_draft_usage(draft);
		uint32_t states = draft->zones[other].states;

		zt_zone_usage_add(&usage, &draft->zones[zone], -1);
		if (other == zone || !(states & ZT_IN_ACTIVE))
			continue;
		if (draft->rules.max_active && usage.active.max >= draft->rules.max_active)
			add_plain(draft, PICK(draft, ZT_OP_RESET, ZT_OP_FINISH), other);
		else if (draft->rules.max_open && usage.open.max >= draft->rules.max_open &&
			 states & ZT_IN_OPEN)
			add_plain(draft, ZT_OP_CLOSE, other);
	}
}

static void bring_to(struct draft *draft, unsigned int zone, uint8_t state, bool block)
{
	if (draft->zones[zone].states != ZT_IN(EMPTY) || (block && draft->bypassed[zone]))
		add_by(draft, ZT_OP_RESET, zone, block);
	if (state == ZT_ZONE_EMPTY)
		return;
	make_room(draft, zone);
	if (state == ZT_ZONE_EXPLICIT)
		add_by(draft, ZT_OP_OPEN, zone, block);
	if (state == ZT_ZONE_IMPLICIT || state == ZT_ZONE_CLOSED || zt_draft_chance(draft, 50))
		add_by(draft, ZT_OP_WRITE, zone, block);
	if (state == ZT_ZONE_CLOSED || state == ZT_ZONE_FULL)
		add_by(draft, state == ZT_ZONE_FULL ? ZT_OP_FINISH : ZT_OP_CLOSE, zone, block);
}

/* Takes the state, operation and route that have been tried least. */
void zt_theme_untried(struct draft *draft)
{
	const size_t ops = ZT_COUNT(zt_zone_operations),
		     cells = 2 * ops * ZT_COUNT(zt_reachable_states);
	size_t first = zt_draft_below(draft, cells);
	unsigned int zone = any_zone(draft);
	uint32_t least = UINT32_MAX;
	uint8_t state = 0, op = 0;
	bool block = false;

	for (size_t i = first; i < first + cells; i++) {
		uint8_t its_state = zt_reachable_states[i % cells / 2 / ops];
		uint8_t its_op = zt_zone_operations[i / 2 % ops];
		uint32_t tried = draft->generator->tried[its_state][its_op][i % 2];

		if (tried >= least || !zt_route_offers(&draft->device->facts, i % 2, its_op))
			continue;
		least = tried;
		state = its_state;
		op = its_op;
		block = i % 2;
	}
	for (unsigned int i = 0; i < draft->device->zones; i++)
		if (draft->zones[i].states == 1U << state && !draft->bypassed[i])
			zone = i;
	if (draft->zones[zone].states != 1U << state || draft->bypassed[zone])
		bring_to(draft, zone, state, block);
	add_by(draft, op, zone, block);
}

static enum zt_op any_op(struct draft *draft)
{
	return PICK(draft, ZT_OP_WRITE, ZT_OP_WRITE, ZT_OP_APPEND, ZT_OP_APPEND, ZT_OP_READ,
		    ZT_OP_READ, ZT_OP_OPEN, ZT_OP_CLOSE, ZT_OP_FINISH, ZT_OP_RESET, ZT_OP_REPORT,
		    ZT_OP_FLUSH, ZT_OP_WRITE_ZEROES);
}

void zt_theme_single(struct draft *draft)
{
	struct move move = plain(draft, any_op(draft), any_zone(draft));

	vary_mode(draft, &move);
	zt_draft_add(draft, &move);
}

static unsigned int writable_zone(struct draft *draft)
{
	unsigned int zone = any_zone(draft);

	if (draft->zones[zone].states & ZT_IN(FULL) || draft->bypassed[zone])
		add_by(draft, ZT_OP_RESET, zone, true);
	make_room(draft, zone);
	return zone;
}

void zt_theme_burst(struct draft *draft)
{
	enum zt_op op = PICK(draft, ZT_OP_WRITE, ZT_OP_APPEND, ZT_OP_APPEND, ZT_OP_READ);
	struct move move = plain(draft, op, writable_zone(draft));

	if (move.zone + 1 < draft->device->zones && zt_draft_chance(draft, 25))
		move.more_zones = 1;
	move.sectors = ZT_MIN(move.sectors, 3 * draft->rules.block);
	vary_mode(draft, &move);
	vary_depth(draft, &move, PICK(draft, 3, 8, 16, 32));
	zt_draft_add(draft, &move);
}

void zt_theme_size_limit(struct draft *draft)
{
	enum zt_op op = PICK(draft, ZT_OP_WRITE, ZT_OP_APPEND, ZT_OP_READ);
	struct move move = plain(draft, op, writable_zone(draft));
	uint64_t limit =
		move.op == ZT_OP_APPEND ? draft->rules.append_limit : draft->rules.write_limit;

	limit = ZT_MIN(limit, ZT_MIN(MAX_TRANSFER_SECTORS, draft->rules.capacity));
	move.sectors = limit - limit % draft->rules.block + PICK(draft, 0, draft->rules.block);
	vary_mode(draft, &move);
	zt_draft_add(draft, &move);
}

void zt_theme_capacity(struct draft *draft)
{
	struct move move = plain(draft, ZT_OP_WRITE, writable_zone(draft));
	uint64_t left = draft->rules.block * PICK(draft, 1, 2, 4);
	uint64_t rest = draft->rules.capacity - draft->zones[move.zone].wp_min;
	uint64_t piece = ZT_MIN(draft->rules.write_limit, 256);

	if (rest > MAX_FILL_SECTORS || rest <= left)
		return;
	rest -= left;
	if (rest > MAX_WRITTEN_SECTORS) {
		if (!zt_draft_chance(draft, 40))
			return;
		move = (struct move){ ZT_OP_WRITE_ZEROES, true, .zone = move.zone, .fill = true };
		piece = rest;
	}
	move.sectors = piece;
	move.repeats = rest / piece - 1;
	if (rest >= piece)
		zt_draft_add(draft, &move);
	move.sectors = rest % piece;
	move.repeats = 0;
	if (move.sectors)
		zt_draft_add(draft, &move);
	for (int i = 0; i < 2; i++) {
		move = plain(draft, PICK(draft, ZT_OP_WRITE, ZT_OP_APPEND), move.zone);
		move.sectors = PICK(draft, left, left + draft->rules.block, draft->rules.block);
		if (zt_draft_chance(draft, 30))
			vary_depth(draft, &move, 4);
		zt_draft_add(draft, &move);
	}
}

/* A command in the wrong place, and often a report and a correct write after it. */
void zt_theme_misplaced(struct draft *draft)
{
	enum zt_op op =
		PICK(draft, ZT_OP_WRITE, ZT_OP_WRITE, ZT_OP_WRITE, ZT_OP_READ, ZT_OP_APPEND);
	struct move move = plain(draft, op, writable_zone(draft));
	uint64_t wp, block = draft->rules.block;

	if (zt_draft_chance(draft, 60))
		add_by(draft, ZT_OP_WRITE, move.zone, move.block);
	wp = draft->zones[move.zone].wp_min;
	move.placed = true;
	move.offset = PICK(draft, wp + block, wp + block, wp ? wp - block : block,
			   draft->rules.capacity - block, draft->rules.zone_size - block);
	if (move.zone + 1 == draft->device->zones)
		move.sectors = ZT_MIN(move.sectors, block);
	move.offset = ZT_MIN(move.offset, draft->rules.zone_size - block);
	zt_draft_add(draft, &move);
	if (zt_draft_chance(draft, 70)) {
		add_by(draft, ZT_OP_REPORT, move.zone, move.block);
		draft->bypassed[move.zone] &= !move.block;
		add_by(draft, ZT_OP_WRITE, move.zone, move.block);
	}
}

/* One action on many zones, which runs into the open and active limits. */
void zt_theme_many_zones(struct draft *draft)
{
	enum zt_op op = PICK(draft, ZT_OP_OPEN, ZT_OP_OPEN, ZT_OP_WRITE, ZT_OP_APPEND, ZT_OP_CLOSE,
			     ZT_OP_FINISH, ZT_OP_RESET);
	struct move move = plain(draft, op, zt_draft_below(draft, 3) % draft->device->zones);
	unsigned int others = draft->device->zones - 1 - move.zone;

	move.more_zones = others - zt_draft_below(draft, 3) % (others + 1);
	if (move.block && !move.sectors && zt_draft_chance(draft, 60))
		add_option(&move, "range");
	else if ((!move.block || move.sectors) && zt_draft_chance(draft, 40))
		add_option(&move, "depth=4");
	zt_draft_add(draft, &move);
}

void zt_theme_select_all(struct draft *draft)
{
	struct move move = plain(draft, ZT_OP_RESET, 0);
	/* The mark for uring-reset-all-without-nowait excuses one such failure. */
	bool once_is_enough = zt_draft_holds(draft, "driver=dm") &&
			      strstr(zt_text_str(&draft->steps), "reset-all uring");

	move.all = true;
	if (!move.block)
		move.op = PICK(draft, ZT_OP_OPEN, ZT_OP_CLOSE, ZT_OP_FINISH, ZT_OP_RESET);
	else if (zt_draft_chance(draft, 50) && !once_is_enough &&
		 zt_facts_has(&draft->device->facts, ZT_HAS_URING_RESET_ALL))
		add_option(&move, "uring");
	zt_draft_add(draft, &move);
}

/* Lines that overlap, mostly on one zone. Only a race can hold ioctls. */
static void add_group(struct draft *draft, const char *keyword, bool race)
{
	unsigned int zone = writable_zone(draft);
	bool has_action = false;

	zt_draft_free_step(draft);
	zt_draft_line(draft, "%s", keyword);
	draft->grouped = keyword;
	for (uint64_t left = PICK(draft, 2, 2, 3, 4); left;) {
		struct move move = plain(draft, any_op(draft),
					 zt_draft_chance(draft, 75) ? zone : any_zone(draft));

		if (!race && !zt_op_has_data(move.op) && (move.block || move.op == ZT_OP_REPORT))
			continue;
		if (zt_zone_knows(move.op) && !zt_op_has_extent(move.op)) {
			/* Nothing could be judged of two, and a drive need not survive them. */
			if (has_action && draft->rules.quirks & ZT_QUIRK_RACES_UNDEFINED)
				continue;
			has_action = true;
		}
		if (race && zt_op_has_data(move.op) && zt_draft_chance(draft, 60))
			vary_depth(draft, &move, PICK(draft, 2, 4, 8));
		else if (race)
			move.repeats = zt_draft_below(draft, 3);
		vary_mode(draft, &move);
		zt_draft_add(draft, &move);
		left--;
	}
	draft->grouped = NULL;
	zt_draft_line(draft, "end");
}

void zt_theme_race(struct draft *draft)
{
	add_group(draft, "race", true);
}

void zt_theme_together(struct draft *draft)
{
	add_group(draft, PICK_WORD(draft, "batch", "link"), false);
}

/* Shows what the commands so far did, before later ones cover it up. */
void zt_theme_look(struct draft *draft)
{
	struct move move = plain(draft, ZT_OP_REPORT, 0);

	move.more_zones = draft->device->zones - 1;
	if (zt_facts_has(&draft->device->facts, ZT_HAS_PASSTHROUGH))
		move.block = zt_draft_chance(draft, 60);
	zt_draft_add(draft, &move);
}

/* Conventional zones take writes anywhere, and no zone action. */
void zt_theme_conventional(struct draft *draft)
{
	if (!strstr(draft->header->data, "=conventional"))
		zt_text_printf(draft->header, "zone z=conventional\n");
	zt_draft_free_step(draft);
	for (uint64_t left = PICK(draft, 1, 2, 3); left; left--)
		zt_draft_line(draft, "%s z %s at=%u*block -> any",
			      PICK_WORD(draft, "write", "write", "read", "write-zeroes"),
			      PICK_WORD(draft, "block", "3*block"),
			      (unsigned int)zt_draft_below(draft, 8));
	if (zt_draft_chance(draft, 30))
		zt_draft_line(draft, "%s z -> any",
			      PICK_WORD(draft, "open", "close", "finish", "reset"));
}

void zt_theme_zrwa(struct draft *draft)
{
	unsigned int zone = any_zone(draft);
	char name = (char)('a' + zone);

	bring_to(draft, zone, ZT_ZONE_EMPTY, false);
	make_room(draft, zone);
	zt_draft_free_step(draft);
	zt_draft_line(draft, "zrwa-open %c -> any", name);
	for (uint64_t left = PICK(draft, 2, 4, 6); left; left--) {
		unsigned int granules = zt_draft_below(draft, 6);

		if (zt_draft_chance(draft, 60))
			zt_draft_line(draft,
				      "write %c %s at=%u*zrwa-granule route=passthrough -> any",
				      name, PICK_WORD(draft, "block", "zrwa-granule", "zrwa-size"),
				      granules);
		else if (zt_draft_chance(draft, 70))
			zt_draft_line(draft, "zrwa-flush %c %u*zrwa-granule -> any", name,
				      granules + 1);
		else
			add_by(draft, PICK(draft, ZT_OP_APPEND, ZT_OP_CLOSE, ZT_OP_REPORT), zone,
			       false);
	}
	/* QEMU gives the area back only for a finish. */
	add_by(draft, ZT_OP_FINISH, zone, false);
	draft->unsure[zone] = true;
}

void zt_theme_extension(struct draft *draft)
{
	unsigned int zone = any_zone(draft);

	if (zt_draft_chance(draft, 70))
		bring_to(draft, zone, ZT_ZONE_EMPTY, false);
	zt_draft_free_step(draft);
	zt_draft_line(draft, "set-extension %c -> any", 'a' + zone);
	if (draft->zones[zone].states == ZT_IN(EMPTY))
		draft->zones[zone].states = ZT_IN(CLOSED);
	add_plain(draft, any_op(draft), zone);
}

/* An opcode that no drive has, and Flush, Read, Zone Management Receive and Send with any words. */
void zt_theme_raw(struct draft *draft)
{
	unsigned int zone = any_zone(draft), choice = zt_draft_below(draft, 10);

	/* The kernel's target logs an opcode that it does not know. */
	zt_text_printf(draft->header, "allow-log \"nvmet*: failed cmd * opcode 126,\"\n");
	zt_draft_free_step(draft);
	zt_draft_line(draft, "nvme %s -> any", PICK_WORD(draft, "0x7e", "0"));
	zt_draft_line(draft, "nvme 0x02 %c 2*block-size cdw12=%u -> any", 'a' + zone, choice % 2);
	zt_draft_line(draft, "nvme 0x7a %c 4K cdw12=1023 cdw13=%#x -> any", 'a' + zone,
		      choice << 8);
	zt_draft_line(draft, "nvme 0x79 %c cdw13=%u -> any", 'a' + zone,
		      (unsigned int)zt_draft_below(draft, 8));
	zt_draft_forget(draft, zone);
}
