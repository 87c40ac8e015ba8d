// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes a generated workload's header and lines, and predicts what they do to the zones. */
#include "explore/case_writer.h"

#include <inttypes.h>

#include "base/map.h"
#include "base/units.h"
#include "case/statement.h"
#include "check/faults/faults.h"

#define SMALL_TRANSFER_SECTORS 32

const uint8_t zt_reachable_states[] = { ZT_ZONE_EMPTY, ZT_ZONE_IMPLICIT, ZT_ZONE_EXPLICIT,
					ZT_ZONE_CLOSED, ZT_ZONE_FULL };
const uint8_t zt_zone_operations[] = { ZT_OP_READ,	   ZT_OP_WRITE, ZT_OP_APPEND,
				       ZT_OP_WRITE_ZEROES, ZT_OP_OPEN,	ZT_OP_CLOSE,
				       ZT_OP_FINISH,	   ZT_OP_RESET, ZT_OP_OFFLINE };

bool zt_route_offers(const struct zt_facts *facts, bool block, enum zt_op op)
{
	if (op == ZT_OP_WRITE_ZEROES && !zt_facts_has(facts, ZT_HAS_WRITE_ZEROES))
		return false;
	if (block)
		return op != ZT_OP_APPEND && op != ZT_OP_OFFLINE;
	return zt_facts_has(facts, ZT_HAS_PASSTHROUGH);
}

uint64_t zt_draft_below(struct draft *draft, uint64_t bound)
{
	return zt_hash_mix(zt_hash_mix(draft->random++, 1), 2) % bound;
}

bool zt_draft_chance(struct draft *draft, unsigned int percent)
{
	return zt_draft_below(draft, 100) < percent;
}

static struct zt_label size_label(uint64_t sectors)
{
	return zt_size_label(sectors * ZT_SECTOR_BYTES);
}

bool zt_draft_holds(const struct draft *draft, const char *condition)
{
	return zt_condition_holds(condition, &draft->device->facts);
}

bool zt_draft_meets(const struct draft *draft, const char *fault)
{
	const struct zt_fault *row;
	struct zt_error err;

	/* Only a theme names the fault, so the generator's tests meet a wrong name. */
	if (zt_fault_find(fault, &row, NULL, &err))
		abort();
	return zt_fault_status(row, &draft->device->facts) >= ZT_FAULT_UNKNOWN;
}

unsigned int zt_draft_open_zones(const struct draft *draft)
{
	uint64_t open = zt_facts_number(&draft->device->facts, ZT_FACT_OPEN_ZONES) ?: 1;

	return ZT_MIN(open, draft->device->zones);
}

void zt_draft_line(struct draft *draft, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	zt_text_printf(&draft->steps, draft->grouped ? "    " : "  ");
	zt_text_vprintf(&draft->steps, format, args);
	zt_text_printf(&draft->steps, "\n");
	va_end(args);
}

bool zt_draft_step(struct draft *draft, const char *name)
{
	ZT_AUTOFREE char *line = zt_format("step %s\n", name);

	if (strstr(zt_text_str(&draft->steps), line))
		return false;
	zt_text_printf(&draft->steps, "%s", line);
	draft->in_free_step = false;
	return true;
}

void zt_draft_free_step(struct draft *draft)
{
	if (draft->in_free_step)
		return;
	if (draft->free_steps++)
		zt_text_printf(&draft->steps, "step " ZT_FREE_STEP "-%u\n", draft->free_steps);
	else
		zt_text_printf(&draft->steps, "step " ZT_FREE_STEP "\n");
	draft->in_free_step = true;
}

void zt_draft_forget(struct draft *draft, unsigned int zone)
{
	draft->zones[zone] = (struct zt_zone){ .states = ZT_IN(IMPLICIT) };
	draft->bypassed[zone] = true;
}

/* Every other workload has tracers. They take turns, so that a short run meets them all. */
static void add_witnesses(struct draft *draft, unsigned int turn)
{
	static const char *const turns[][2] = {
		{ "blktrace", "" },
		{ "blk-tracer", "" },
		{ "blktrace", " mask=queue,issue" },
		{ "blktrace2", "" },
		{ "blktrace", " start=1 end=3" },
		{ "blktrace", " pid=self" },
		{ "blk-tracer", " style=classic" },
	};
	const char *const *witness = turns[turn / 2 % ZT_COUNT(turns)];
	const struct zt_explored_device *device = draft->device;
	bool may_filter = !device->confined && device->zones == ZT_GENERATOR_ZONES &&
			  zt_draft_holds(draft, "!has:conventional") &&
			  zt_draft_holds(draft, "!has:stacked");

	if (turn % 2)
		return;
	if (zt_draft_holds(draft, "has:ftrace"))
		zt_text_printf(draft->header, "witness ftrace\n");
	if (!zt_facts_has_named(&device->facts, witness[0]))
		return;
	zt_text_printf(draft->header, "witness %s%s\n", witness[0], may_filter ? witness[1] : "");
	/* A filter must have something to keep, and something to hide on either side. */
	if (may_filter && *witness[1]) {
		zt_draft_free_step(draft);
		zt_draft_line(draft, "read a,b,e block -> any");
	}
}

static void add_queue_settings(struct draft *draft)
{
	/* Without write plugging, the executor chooses the one scheduler that keeps writes in
	 * order. */
	if (zt_draft_holds(draft, "has:write-plugging") && zt_draft_chance(draft, 35))
		zt_text_printf(draft->header, "scheduler %s\n",
			       !draft->device->in_guest ? "mq-deadline"
							: PICK_WORD(draft, "mq-deadline",
								    "mq-deadline", "kyber", "bfq"));
	if (zt_draft_chance(draft, 15) && draft->rules.write_limit > SMALL_TRANSFER_SECTORS &&
	    draft->rules.block <= SMALL_TRANSFER_SECTORS / 4)
		zt_text_printf(draft->header, "queue max_sectors_kb %u\n",
			       SMALL_TRANSFER_SECTORS / 2);
	if (zt_draft_chance(draft, 10))
		zt_text_printf(draft->header, "queue %s\n",
			       PICK_WORD(draft, "nomerges 1", "nomerges 2", "rq_affinity 2"));
}

void zt_case_word(struct zt_text *out, const char *word)
{
	const char *quote = strpbrk(word, " \t\"\\#") ? "\"" : "";

	zt_text_printf(out, "%s", quote);
	for (; *word; word++)
		zt_text_printf(out, "%s%c", strchr("\"\\", *word) ? "\\" : "", *word);
	zt_text_printf(out, "%s", quote);
}

void zt_generator_place(const struct zt_generator *generator, struct zt_text *out)
{
	if (generator->device->geometry) {
		zt_text_printf(out, "geometry ");
		zt_case_word(out, generator->device->geometry);
		zt_text_printf(out, "\n");
	}
	if (generator->cpus)
		zt_text_printf(out, "cpus %u\n", generator->cpus);
}

void zt_draft_begin(struct draft *draft, struct zt_generator *generator, uint32_t seed,
		    bool witnessed, struct zt_text *out)
{
	const struct zt_explored_device *device = generator->device;

	*draft = (struct draft){ generator, device, out, .random = zt_hash_mix(2, seed) };
	zt_zone_rules_read(&draft->rules, &device->facts);
	/* Every size and place is a multiple of this, so that a disk can do each write. */
	draft->rules.block = draft->rules.granularity;
	draft->rules.write_limit = ZT_MAX(draft->rules.write_limit, draft->rules.block);
	draft->rules.append_limit = ZT_MAX(draft->rules.append_limit, draft->rules.block);
	draft->block_share = PICK(draft, 100, 100, 0, 50, 50);
	if (!zt_draft_holds(draft, "has:passthrough"))
		draft->block_share = 100;
	zt_text_printf(out, "title Workload %" PRIu64 " of seed %" PRIu64 "\nroute block\n",
		       generator->number, generator->seed);
	if (zt_draft_chance(draft, 30))
		zt_text_printf(out, "engine %s\n", PICK_WORD(draft, "aio", "sync"));
	zt_text_printf(out, "timeout 20s\n");
	zt_generator_place(generator, out);
	if (zt_draft_holds(draft, "driver!=dm"))
		add_queue_settings(draft);
	/* A failed write, a reset or a finish fails the writes that wait behind it. */
	zt_text_printf(out, "allow-log \"*Aborting plugged BIOs\"\n");
	/* The NVMe target passes on the appends and the writes that race in one zone. */
	if (zt_draft_holds(draft, "has:passthrough"))
		zt_text_printf(out,
			       "allow-log \"Invalid mix of zone append and regular writes\"\n");
	if (witnessed)
		add_witnesses(draft, seed % 1000);
	zt_text_printf(out, "zone");
	for (unsigned int i = 0; i < device->zones; i++) {
		draft->zones[i].states = ZT_IN(EMPTY);
		zt_text_printf(out, " %c", 'a' + i);
	}
	zt_text_printf(out, "\n");
}

void zt_draft_end(struct draft *draft)
{
	zt_text_printf(draft->header, "%s", zt_text_str(&draft->steps));
	zt_text_free(&draft->steps);
}

struct zt_zone_usage zt_draft_usage(const struct draft *draft)
{
	struct zt_zone_usage usage = { 0 };

	for (unsigned int i = 0; i < draft->device->zones; i++)
		zt_zone_usage_add(&usage, &draft->zones[i], 1);
	return usage;
}

/* Takes the command to succeed wherever the model lets it. */
static void predict(struct draft *draft, const struct move *move, unsigned int number)
{
	struct zt_zone *zone = &draft->zones[number];
	struct zt_zone_usage usage = zt_draft_usage(draft);
	struct zt_zone_action action = { .offset = move->offset,
					 .sectors = move->sectors,
					 .landed = ZT_NO_SECTOR,
					 .capacity = draft->rules.capacity,
					 .kind = move->all ? ZT_ACTION_MEMBER : ZT_ACTION_COMMAND,
					 .op = move->op };
	bool sure = !draft->grouped && !(zone->states & (zone->states - 1));
	struct zt_zone_outcomes outcomes;

	draft->unsure[number] |= draft->grouped && move->op == ZT_OP_RESET;
	if (!move->placed && (move->op == ZT_OP_WRITE || move->op == ZT_OP_WRITE_ZEROES))
		action.offset = zone->wp_min;
	if (move->block && zt_action_writes(&action) && draft->bypassed[number])
		return;
	if (sure && !move->all)
		draft->generator->tried[__builtin_ctz(zone->states)][move->op][move->block]++;
	if (!zt_zone_step(&draft->rules, &usage, zone, &action, &outcomes)) {
		draft->bypassed[number] |= move->block && zt_action_writes(&action);
		return;
	}
	if (zt_action_writes(&action) || move->op == ZT_OP_RESET || move->op == ZT_OP_FINISH)
		draft->bypassed[number] = !move->block;
	if (draft->rules.max_open && usage.open.max >= draft->rules.max_open &&
	    !(zone->states & ZT_IN_OPEN) && zt_action_opens(&draft->rules, &action))
		for (unsigned int i = 0; i < draft->device->zones; i++)
			zt_zone_may_be_closed(&draft->zones[i]);
	*zone = outcomes.next;
	if (zone->wp_min >= draft->rules.capacity)
		*zone = (struct zt_zone){ .states = ZT_IN(FULL) };
}

static void print_move(struct draft *draft, const struct move *move)
{
	const struct zt_statement *statement =
		move->all && move->op == ZT_OP_RESET
			? zt_statement_for(ZT_OP_RESET_ALL, 0)
			: zt_statement_for(move->op, move->all ? ZT_F_ALL : 0);
	struct zt_text *out = &draft->steps;

	zt_text_printf(out, "%s%s", draft->grouped ? "    " : "  ",
		       move->fill ? "fill" : statement->name);
	for (unsigned int i = 0; statement->takes & ZT_TAKES_ZONES && i <= move->more_zones; i++)
		zt_text_printf(out, "%c%c", i ? ',' : ' ', 'a' + move->zone + i);
	if (move->sectors)
		zt_text_printf(out, " %s", size_label(move->sectors).text);
	if (move->placed)
		zt_text_printf(out, " at=%s", size_label(move->offset).text);
	if (move->repeats)
		zt_text_printf(out, " x%u", move->repeats + 1);
	if (move->engine && !move->needs_uring)
		zt_text_printf(out, " engine=%s", move->engine);
	zt_text_printf(out, "%s%s -> any\n", move->options,
		       move->block ? "" : " route=passthrough");
}

void zt_draft_add(struct draft *draft, const struct move *move)
{
	unsigned int last = move->all ? draft->device->zones - 1 : move->zone + move->more_zones;

	zt_draft_free_step(draft);
	print_move(draft, move);
	for (unsigned int round = 0; zt_zone_knows(move->op) && round <= move->repeats; round++)
		for (unsigned int zone = move->all ? 0 : move->zone; zone <= last; zone++)
			predict(draft, move, zone);
}
