// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Follows commands and bios by identity. Three kinds of link lead from a bio to its command:
 *
 *   cmd.submit -> uring.submit    the command's id is the SQE's user_data
 *   uring.submit -> block.queue   the bio's link is the address of the SQE's io_kiocb
 *   cmd.submit -> block.queue     a blocking system call owns what its thread queues meanwhile
 *
 * A split or a remap then links a new bio to the one that it came from. The kernel reuses addresses
 * at once, so each table holds only the latest life at an address.
 */
#include "trace/correlate/bio_table.h"

#include "base/units.h"

/*
 * An address outlives its object here, so that late events still find it. To bound memory, old ones
 * are swept out: soon if they have ended, and otherwise after 200,000 further addresses.
 */
#define ADDRESSES_PER_SWEEP (16U << 10)
#define SWEEPS_WHEN_ENDED 1
#define SWEEPS_WHEN_OPEN 13
#define LONGEST_PLUG_SEARCH 1024

/* A ZT_F_IOCTL command that its thread is in. It fits a map's value. */
union call {
	uint64_t value;
	struct {
		uint32_t command;
		uint16_t requests;
		uint8_t op;
	};
};

static struct zt_origin *find(const struct zt_origin_table *table, uint64_t id)
{
	uint64_t position = zt_map_get(&table->positions, id);

	return position ? &table->all.items[position - 1] : NULL;
}

/* For a bio that has no request. @end is its block.bio-complete, or NULL if it is given up. */
static void report_bio(struct zt_registry *registry, const struct zt_origin *bio,
		       const struct zt_event *end)
{
	struct zt_request life;

	if (!registry || !registry->reports_bios || bio->request || bio->completed ||
	    bio->queued == ZT_NEVER)
		return;
	zt_request_begin(&life, end
					?: &(struct zt_event){ .dev = bio->dev,
							       .op = bio->op,
							       .flags = bio->flags,
							       .sector = bio->sector,
							       .bytes = bio->bytes });
	life.command = bio->command;
	life.pid = bio->pid;
	life.queued = bio->queued;
	life.unplugged = bio->unplugged;
	life.bios = 1;
	if (end) {
		/* After a split, the completion describes only the last piece. */
		life.sector -= ZT_MIN(life.sector, (bio->bytes - ZT_MIN(bio->bytes, end->bytes)) /
							   ZT_SECTOR_BYTES);
		life.bytes = bio->bytes;
		life.status = end->status;
		life.completed = end->time;
		life.pairing = ZT_NOT_FOR_DEVICE;
	}
	zt_registry_report_bio(registry, &life);
}

static void sweep(struct zt_origin_table *table)
{
	size_t kept = 0;

	zt_vec_for_each(origin, &table->all) {
		if (origin->sweeps_survived++ >=
		    (origin->ended ? SWEEPS_WHEN_ENDED : SWEEPS_WHEN_OPEN)) {
			report_bio(table->registry, origin, NULL);
			zt_map_remove(&table->positions, origin->id);
			continue;
		}
		table->all.items[kept++] = *origin;
		*zt_map_at(&table->positions, origin->id) = kept;
	}
	table->all.count = kept;
	table->added = 0;
}

/* Starts a new life at the address @id, which ends the one that was there. */
static struct zt_origin *begin(struct zt_origin_table *table, uint64_t id)
{
	struct zt_origin *origin = find(table, id);

	if (origin) {
		report_bio(table->registry, origin, NULL);
	} else {
		if (++table->added > ADDRESSES_PER_SWEEP)
			sweep(table);
		origin = zt_vec_add(&table->all);
		*zt_map_at(&table->positions, id) = table->all.count;
	}
	*origin = (struct zt_origin){
		.id = id, .queued = ZT_NEVER, .unplugged = ZT_NEVER, .allocated = ZT_NEVER
	};
	return origin;
}

struct zt_origin *zt_bio_table_bio(struct zt_bio_table *table, uint64_t id)
{
	return id ? find(&table->bios, id) : NULL;
}

/* The command of the io_kiocb that @event links to, else of its thread's system call. */
static uint32_t command_of(struct zt_bio_table *table, const struct zt_event *event)
{
	const struct zt_origin *kiocb = event->link ? find(&table->kiocbs, event->link) : NULL;

	if (kiocb && !kiocb->ended)
		return kiocb->command;
	return (union call){ zt_map_get(&table->blocked_threads, event->pid) }.command;
}

/* Of the calls that wait for this operation, the one that has had the fewest requests. */
static uint64_t *likeliest_call(const struct zt_bio_table *table, uint8_t op)
{
	uint64_t *best = NULL;

	zt_map_for_each(slot, &table->blocked_threads) {
		union call call = { slot->value };

		if (call.op == op && (!best || call.requests < (union call){ *best }.requests))
			best = &slot->value;
	}
	return best;
}

/*
 * A request that waits for a busy queue, or whose thread has moved to another CPU, is sent by a
 * worker or by another caller. Its link is then the thread that waits. In older traces it has
 * none, and nothing but its operation ties it to the call.
 */
uint32_t zt_bio_table_claim(struct zt_bio_table *table, const struct zt_event *event)
{
	uint64_t *value = zt_map_find(&table->blocked_threads, event->link ?: event->pid);
	union call call;

	if (event->link && !value)
		return command_of(table, event);
	value = value ?: likeliest_call(table, event->op);
	if (!value)
		return 0;
	call.value = *value;
	call.requests++;
	*value = call.value;
	return call.command;
}

static void open_command(struct zt_bio_table *table, struct zt_event *event)
{
	event->command = ++table->registry->commands;
	*zt_map_at(&table->open_commands, event->id) = event->command;
	if (event->flags & ZT_F_IOCTL)
		*zt_map_at(&table->blocked_threads, event->pid) =
			(union call){ .command = event->command, .op = event->op }.value;
}

static void close_command(struct zt_bio_table *table, struct zt_event *event)
{
	event->command = (uint32_t)zt_map_get(&table->open_commands, event->id);
	zt_map_remove(&table->open_commands, event->id);
	if ((union call){ zt_map_get(&table->blocked_threads, event->pid) }.command ==
	    event->command)
		zt_map_remove(&table->blocked_threads, event->pid);
}

/* An SQE that no cmd.submit announced is another program's, and becomes a command of its own. */
static void submit_sqe(struct zt_bio_table *table, struct zt_event *event)
{
	struct zt_origin *kiocb = begin(&table->kiocbs, event->id);

	kiocb->user_data = event->user_data;
	kiocb->command = (uint32_t)zt_map_get(&table->open_commands, event->user_data);
	if (!kiocb->command)
		kiocb->command = ++table->registry->commands;
	event->command = kiocb->command;
}

static void complete_sqe(struct zt_bio_table *table, struct zt_event *event)
{
	struct zt_origin *kiocb = find(&table->kiocbs, event->id);

	/* An SQE that is refused while it is prepared has a completion and no submission. */
	if (!kiocb || (kiocb->ended && kiocb->user_data != event->user_data)) {
		event->command = (uint32_t)zt_map_get(&table->open_commands, event->user_data);
		return;
	}
	kiocb->ended = true;
	event->command = kiocb->command;
}

static void note_place(struct zt_bio_table *table, struct zt_origin *bio, uint64_t sector)
{
	bio->sector = sector;
	table->recent_bios[table->next_recent++ % ZT_RECENT_BIOS] = bio->id;
}

/* A split's front piece and a clone take after their @parent, which may be NULL. */
static struct zt_origin *begin_bio(struct zt_bio_table *table, const struct zt_event *event,
				   const struct zt_origin *parent)
{
	struct zt_origin inherited = {
		.queued = ZT_NEVER, .unplugged = ZT_NEVER, .pid = event->pid, .dev = event->dev
	};
	struct zt_origin *bio;

	if (parent)
		inherited = *parent;
	bio = begin(&table->bios, event->id);
	bio->bio = ++table->registry->bios;
	note_place(table, bio, event->sector);
	bio->op = event->op;
	bio->flags = event->flags;
	bio->bytes = event->bytes;
	bio->command = inherited.command;
	bio->queued = inherited.queued;
	bio->unplugged = inherited.unplugged;
	bio->pid = inherited.pid;
	bio->dev = inherited.dev;
	return bio;
}

static struct zt_origin *live_bio(struct zt_bio_table *table, uint64_t id)
{
	struct zt_origin *bio = zt_bio_table_bio(table, id);

	return bio && !bio->ended ? bio : NULL;
}

/* A queue event starts a new bio, unless a remap has just announced this one. */
static struct zt_origin *queue_bio(struct zt_bio_table *table, const struct zt_event *event)
{
	struct zt_origin *bio = live_bio(table, event->id);

	if (!bio || !bio->awaits_queue || bio->request)
		bio = begin_bio(table, event, NULL);
	bio->awaits_queue = false;
	bio->queued = event->time;
	bio->unplugged = ZT_NEVER;
	bio->pid = event->pid;
	bio->dev = event->dev;
	if (!bio->command)
		bio->command = command_of(table, event);
	return bio;
}

/*
 * Device mapper remaps a clone and a partition the bio itself, and both then queue it. Multipath
 * remaps a bio that is queued already, and again when it fails over.
 */
static struct zt_origin *remap_bio(struct zt_bio_table *table, const struct zt_event *event)
{
	struct zt_origin *bio = zt_bio_table_bio(table, event->id);
	bool cloned = event->link && event->link != event->id;

	/* A new bio can have the address of an old one. A split may have made this one shorter. */
	if (bio && !cloned && !bio->completed && bio->op == event->op &&
	    event->bytes <= bio->bytes &&
	    (bio->awaits_queue ? !bio->request && bio->sector == event->from_sector
			       : bio->dev == event->from_dev)) {
		bio->ended = false;
		bio->sector = event->sector;
		return bio;
	}
	bio = begin_bio(table, event, cloned ? live_bio(table, event->link) : NULL);
	bio->awaits_queue = true;
	return bio;
}

/* Device mapper makes no front piece: its split names the remainder twice. */
static struct zt_origin *split_bio(struct zt_bio_table *table, const struct zt_event *event)
{
	struct zt_origin *rest = live_bio(table, event->link);

	if (rest)
		note_place(table, rest, event->split_at);
	return rest && event->link == event->id ? rest : begin_bio(table, event, rest);
}

static struct zt_origin *plugged_bio(struct zt_bio_table *table, uint64_t id, uint64_t sector)
{
	struct zt_origin *bio = live_bio(table, id);

	return bio && bio->plugged && bio->sector == sector ? bio : NULL;
}

/*
 * The kernel's zone plug tracepoints give a sector and no bio. Plugged bios therefore wait in a
 * list for their sector, and leave it in order. Only appends make such a list longer than one.
 */
static void wait_in_plug(struct zt_bio_table *table, const struct zt_event *event,
			 struct zt_origin *bio)
{
	uint64_t *oldest;
	struct zt_origin *last;

	/* Bios that fail in the plug never leave it by an event. */
	if (table->plugged.count > ADDRESSES_PER_SWEEP * SWEEPS_WHEN_OPEN)
		zt_map_free(&table->plugged);
	oldest = zt_map_at(&table->plugged, zt_hash_mix(event->dev, event->sector));
	last = plugged_bio(table, *oldest, event->sector);
	for (int i = 0; last && i < LONGEST_PLUG_SEARCH; i++) {
		struct zt_origin *next = plugged_bio(table, last->plugged_behind, event->sector);

		if (!next)
			break;
		last = next;
	}
	*(last ? &last->plugged_behind : oldest) = bio->id;
	bio->plugged = true;
}

/* A bio is plugged by the thread that has just queued or split it. */
static struct zt_origin *plug_by_place(struct zt_bio_table *table, const struct zt_event *event)
{
	for (size_t age = 1; age <= ZT_RECENT_BIOS; age++) {
		struct zt_origin *bio = live_bio(
			table, table->recent_bios[(table->next_recent - age) % ZT_RECENT_BIOS]);

		if (bio && !bio->plugged && !bio->request && bio->sector == event->sector &&
		    bio->pid == event->pid) {
			wait_in_plug(table, event, bio);
			return bio;
		}
	}
	return NULL;
}

static struct zt_origin *unplug_by_place(struct zt_bio_table *table, const struct zt_event *event)
{
	uint64_t place = zt_hash_mix(event->dev, event->sector);
	struct zt_origin *bio =
		plugged_bio(table, zt_map_get(&table->plugged, place), event->sector);

	zt_map_remove(&table->plugged, place);
	if (bio && bio->plugged_behind)
		*zt_map_at(&table->plugged, place) = bio->plugged_behind;
	if (bio)
		bio->plugged = false;
	return bio;
}

static struct zt_origin *follow_bio(struct zt_bio_table *table, const struct zt_event *event)
{
	struct zt_origin *bio;

	switch (event->kind) {
	case ZT_EV_QUEUE:
		return queue_bio(table, event);
	case ZT_EV_REMAP:
		return remap_bio(table, event);
	case ZT_EV_SPLIT:
		return split_bio(table, event);
	case ZT_EV_BIO_COMPLETE:
		bio = zt_bio_table_bio(table, event->id);
		if (bio) {
			report_bio(table->registry, bio, event);
			bio->ended = bio->completed = true;
		}
		return bio;
	case ZT_EV_FILE_IO:
		return live_bio(table, event->id);
	default:
		break;
	}
	if (!event->id)
		return event->kind == ZT_EV_ZONE_PLUG ? plug_by_place(table, event)
						      : unplug_by_place(table, event);
	/* Where the queue event is missing, the bio's life starts here. */
	bio = live_bio(table, event->id) ?: begin_bio(table, event, NULL);
	/* A bio that merges off the plug has no unplug event. */
	if (bio->plugged)
		unplug_by_place(table, event);
	return bio;
}

bool zt_bio_table_add(struct zt_bio_table *table, struct zt_event *event)
{
	struct zt_origin *bio;

	switch (event->kind) {
	case ZT_EV_CMD_SUBMIT:
		open_command(table, event);
		return true;
	case ZT_EV_CMD_RESULT:
		close_command(table, event);
		return true;
	case ZT_EV_CMD_STUCK:
	case ZT_EV_ZONE_STATE:
	case ZT_EV_ASSERT:
		event->command = (uint32_t)zt_map_get(&table->open_commands, event->id);
		return true;
	case ZT_EV_URING_SUBMIT:
		submit_sqe(table, event);
		return true;
	case ZT_EV_URING_COMPLETE:
		complete_sqe(table, event);
		return true;
	case ZT_EV_ZONE_MGMT:
		event->command = command_of(table, event);
		return true;
	default:
		break;
	}
	if (event->kind != ZT_EV_FILE_IO && !zt_kind_is(event->kind, ZT_KIND_BIO))
		return false;
	bio = follow_bio(table, event);
	if (bio) {
		if (event->kind == ZT_EV_ZONE_UNPLUG)
			bio->unplugged = event->time;
		else if (event->kind == ZT_EV_GETRQ)
			bio->allocated = event->time;
		event->command = bio->command;
		event->bio = bio->bio;
		event->request = bio->request;
	}
	return true;
}

static void free_table(struct zt_origin_table *table)
{
	zt_vec_for_each(origin, &table->all)
		report_bio(table->registry, origin, NULL);
	zt_map_free(&table->positions);
	zt_vec_free(&table->all);
}

void zt_bio_table_free(struct zt_bio_table *table)
{
	zt_map_free(&table->open_commands);
	zt_map_free(&table->blocked_threads);
	zt_map_free(&table->plugged);
	free_table(&table->kiocbs);
	free_table(&table->bios);
}
