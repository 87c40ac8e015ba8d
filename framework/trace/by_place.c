// SPDX-License-Identifier: GPL-2.0-or-later
/* Follows bios and requests by device and sector, for events that have no identity. */
#include "base/map.h"
#include "base/units.h"
#include "trace/matcher.h"

/* When this many wait or are in flight, the older half is given up. */
#define MOST_ENTRIES (64U << 10)
/* How far into the entries at one place a search goes. */
#define LONGEST_SEARCH 1024
/* Zones are a power of two long, between these. */
#define SMALLEST_ZONE_SECTORS (1ULL << 11)
#define LARGEST_ZONE_SECTORS (1ULL << 26)
/* Flushes have no sector, and must not meet commands on sector 0. */
#define FLUSH_PLACE (ZT_NO_SECTOR - 1)

/* A bio that waits, or a request. */
struct entry {
	struct zt_request request; /* the number is 0 until the first issue */
	uint64_t bytes_left;
	uint64_t stamp;
	uint32_t next;
	uint32_t bio;
	uint32_t truth;
	bool has_request;
	bool doubtful;
};

/* The entries at one place, oldest first. It fits a map's value. */
union line {
	uint64_t value;
	struct {
		uint32_t first;
		uint32_t last;
	};
};

struct zt_by_place {
	struct zt_ledger *ledger;
	struct entry *entries; /* the first is never used */
	uint32_t used;
	uint32_t capacity;
	uint32_t unused; /* a list of freed entries */
	uint64_t stamp;
	struct zt_map waiting;
	struct zt_map in_flight;
	struct zt_map flushed; /* the devices that have completed a flush */
	bool seen_queue;
	bool fifo;
};

struct zt_by_place *zt_by_place_new(struct zt_ledger *ledger, bool fifo)
{
	struct zt_by_place *matcher = zt_alloc(1, sizeof(*matcher));

	matcher->ledger = ledger;
	matcher->fifo = fifo;
	return matcher;
}

static uint64_t key_at(uint32_t dev, uint64_t sector)
{
	return sector + dev * 0x9e3779b97f4a7c15ULL;
}

static uint64_t key_of(const struct zt_event *event)
{
	return key_at(event->dev, event->op == ZT_OP_FLUSH ? FLUSH_PLACE : event->sector);
}

static uint64_t flight_key(const struct zt_by_place *matcher, const struct zt_event *event)
{
	return matcher->fifo ? key_at(event->dev, 0) : key_of(event);
}

static uint32_t index_of(const struct zt_by_place *matcher, const struct entry *entry)
{
	return (uint32_t)(entry - matcher->entries);
}

static struct entry *first_at(const struct zt_by_place *matcher, const struct zt_map *map,
			      uint64_t key)
{
	union line line = { zt_map_get(map, key) };

	return line.first ? &matcher->entries[line.first] : NULL;
}

static struct entry *after(const struct zt_by_place *matcher, const struct entry *entry)
{
	return entry->next ? &matcher->entries[entry->next] : NULL;
}

static void line_up(struct zt_by_place *matcher, struct zt_map *map, uint64_t key,
		    struct entry *entry)
{
	uint64_t *value = zt_map_at(map, key);
	union line line = { *value };

	entry->next = 0;
	entry->stamp = matcher->stamp++;
	if (line.first)
		matcher->entries[line.last].next = index_of(matcher, entry);
	else
		line.first = index_of(matcher, entry);
	line.last = index_of(matcher, entry);
	*value = line.value;
}

static void take_out(struct zt_by_place *matcher, struct zt_map *map, uint64_t key,
		     const struct entry *entry)
{
	uint64_t *value = zt_map_at(map, key);
	union line line = { *value };
	uint32_t *link = &line.first;
	uint32_t before = 0;

	while (*link != index_of(matcher, entry)) {
		before = *link;
		link = &matcher->entries[before].next;
	}
	*link = entry->next;
	if (!entry->next)
		line.last = before;
	*value = line.value;
	if (!line.first)
		zt_map_remove(map, key);
}

/* A bio that never became a request is nothing to report. */
static void retire(struct zt_by_place *matcher, struct entry *entry)
{
	if (entry->request.number)
		matcher->ledger->sink(matcher->ledger->context, &entry->request);
	entry->next = matcher->unused;
	matcher->unused = index_of(matcher, entry);
}

static void give_up_before(struct zt_by_place *matcher, struct zt_map *map, uint64_t stamp)
{
	ZT_VEC(uint64_t) keys = { 0 };

	zt_map_for_each(slot, map)
		zt_vec_push(&keys, slot->key);
	zt_vec_for_each(key, &keys) {
		struct entry *entry;

		while ((entry = first_at(matcher, map, *key)) && entry->stamp < stamp) {
			take_out(matcher, map, *key, entry);
			retire(matcher, entry);
		}
	}
	zt_vec_free(&keys);
}

/* Moves or drops other entries. */
static struct entry *new_entry(struct zt_by_place *matcher, const struct zt_event *event)
{
	struct entry *entry;

	if (!matcher->unused && matcher->used == MOST_ENTRIES) {
		give_up_before(matcher, &matcher->waiting, matcher->stamp - MOST_ENTRIES / 2);
		give_up_before(matcher, &matcher->in_flight, matcher->stamp - MOST_ENTRIES / 2);
	}
	if (!matcher->unused && matcher->used == matcher->capacity) {
		matcher->capacity = matcher->capacity ? 2 * matcher->capacity : 16;
		matcher->entries =
			zt_resize(matcher->entries, matcher->capacity + 1, sizeof(*entry));
	}
	entry = &matcher->entries[matcher->unused ?: ++matcher->used];
	matcher->unused = matcher->unused ? entry->next : 0;
	zt_request_begin(&entry->request, event);
	entry->bytes_left = event->bytes;
	entry->bio = entry->truth = 0;
	entry->has_request = entry->doubtful = false;
	return entry;
}

static bool same_direction(uint8_t left, uint8_t right)
{
	return left == right || (left != ZT_OP_READ && right != ZT_OP_READ);
}

/* The oldest of the event's own length; failing that, of any length. */
static struct entry *find_waiting(const struct zt_by_place *matcher, uint64_t key,
				  const struct zt_event *event)
{
	struct entry *entry = first_at(matcher, &matcher->waiting, key);
	struct entry *other = NULL;

	for (int i = 0; entry && i < LONGEST_SEARCH; i++, entry = after(matcher, entry)) {
		if (!same_direction(entry->request.op, event->op) ||
		    !entry->bytes_left != !event->bytes ||
		    (event->kind == ZT_EV_GETRQ && entry->has_request))
			continue;
		if (entry->bytes_left == event->bytes)
			return entry;
		other = other ?: entry;
	}
	return other;
}

static void queue(struct zt_by_place *matcher, struct zt_event *event)
{
	struct entry *entry = new_entry(matcher, event);

	matcher->seen_queue = true;
	entry->request.queued = event->time;
	entry->request.bios = 1;
	event->bio = entry->bio = ++matcher->ledger->bios;
	line_up(matcher, &matcher->waiting, key_of(event), entry);
}

static void split(struct zt_by_place *matcher, struct zt_event *event)
{
	/* Taken first, since that may move or drop the bio that is split. */
	struct entry *rest = new_entry(matcher, event);
	uint64_t front_bytes = (event->split_at - event->sector) * ZT_SECTOR_BYTES;
	struct entry *front = first_at(matcher, &matcher->waiting, key_of(event));

	for (int i = 0; front && (front->bytes_left <= front_bytes || front->request.number); i++)
		front = i < LONGEST_SEARCH ? after(matcher, front) : NULL;
	if (!front) {
		retire(matcher, rest);
		return;
	}
	*rest = *front;
	rest->bytes_left -= front_bytes;
	front->bytes_left = front_bytes;
	event->bio = front->bio = ++matcher->ledger->bios;
	line_up(matcher, &matcher->waiting, key_at(event->dev, event->split_at), rest);
}

static void mark_waiting(struct zt_by_place *matcher, struct zt_event *event)
{
	struct entry *entry = find_waiting(matcher, key_of(event), event);

	if (!entry)
		return;
	entry->has_request |= event->kind == ZT_EV_GETRQ || event->kind == ZT_EV_INSERT;
	event->bio = entry->bio;
	event->request = entry->request.number;
}

static void join(struct zt_by_place *matcher, struct zt_request *request, const struct entry *bio)
{
	if (bio->request.queued < request->queued) {
		request->queued = bio->request.queued;
		request->pid = bio->request.pid;
	}
	if (bio->bio)
		zt_ledger_join(matcher->ledger, request->number, bio->bio, 0);
}

/* Merges of every sort leave the same thing behind: bios that tile the request. */
static void gather_merged(struct zt_by_place *matcher, struct entry *entry,
			  const struct zt_event *event)
{
	uint64_t covered = entry->bytes_left;

	while (covered && covered < event->bytes) {
		uint64_t key = key_at(event->dev, event->sector + covered / ZT_SECTOR_BYTES);
		struct entry *part = find_waiting(matcher, key, event);

		if (!part)
			return;
		take_out(matcher, &matcher->waiting, key, part);
		covered += part->bytes_left;
		join(matcher, &entry->request, part);
		entry->request.bios += part->request.bios;
		part->request.pairing = ZT_NOT_FOR_DEVICE;
		retire(matcher, part);
	}
}

static void issue(struct zt_by_place *matcher, struct zt_event *event, uint32_t truth)
{
	struct entry *entry = find_waiting(matcher, key_of(event), event);

	if (entry && event->op == ZT_OP_FLUSH && !entry->request.number) {
		/* The bio waits on: it has a completion of its own. */
		struct entry bio = *entry;

		entry = new_entry(matcher, event);
		entry->request.number = ++matcher->ledger->requests;
		join(matcher, &entry->request, &bio);
	} else if (entry) {
		take_out(matcher, &matcher->waiting, key_of(event), entry);
	} else {
		entry = new_entry(matcher, event);
	}
	if (!entry->request.number) {
		entry->request.number = ++matcher->ledger->requests;
		join(matcher, &entry->request, entry);
		zt_request_describe(&entry->request, event);
	}
	gather_merged(matcher, entry, event);
	entry->bytes_left = event->bytes;
	entry->truth = truth;
	entry->request.issued = event->time;
	event->request = entry->request.number;
	line_up(matcher, &matcher->in_flight, flight_key(matcher, event), entry);
}

static bool fits(const struct zt_by_place *matcher, const struct entry *entry,
		 const struct zt_event *event)
{
	if (matcher->fifo)
		return !entry->bytes_left == !event->bytes;
	if (entry->request.op != event->op ||
	    (entry->request.flags ^ event->flags) & ZT_F_PASSTHROUGH)
		return false;
	/* blkparse's text gives no length for a passthrough completion. */
	return entry->bytes_left == event->bytes ||
	       (event->flags & ZT_F_PASSTHROUGH && !event->bytes);
}

/* Takes the oldest that fits. If others fit too, none of them can be told apart any more. */
static struct entry *take_fitting(struct zt_by_place *matcher, uint64_t key,
				  const struct zt_event *event, bool or_longer)
{
	struct entry *entry = first_at(matcher, &matcher->in_flight, key);
	struct entry *longer = NULL;
	struct entry *found = NULL;

	for (int i = 0; entry && i < LONGEST_SEARCH; i++, entry = after(matcher, entry)) {
		if (!fits(matcher, entry, event)) {
			if (or_longer && !longer && entry->request.op == event->op &&
			    event->bytes && entry->bytes_left > event->bytes)
				longer = entry;
		} else if (found) {
			found->doubtful = entry->doubtful = true;
		} else {
			found = entry;
			if (matcher->fifo)
				break;
		}
	}
	found = found ?: longer;
	if (found)
		take_out(matcher, &matcher->in_flight, key, found);
	return found;
}

/* blktrace shows an append as issued at its zone's start, and completed where it landed. */
static struct entry *take_append(struct zt_by_place *matcher, const struct zt_event *event)
{
	for (uint64_t size = SMALLEST_ZONE_SECTORS; size <= LARGEST_ZONE_SECTORS; size *= 2) {
		uint64_t start = event->sector & ~(size - 1);
		struct entry *entry =
			take_fitting(matcher, key_at(event->dev, start), event, false);

		if (entry) {
			entry->request.landed = event->status ? ZT_NO_SECTOR : event->sector;
			return entry;
		}
	}
	return NULL;
}

static struct entry *take_in_flight(struct zt_by_place *matcher, const struct zt_event *event)
{
	struct entry *entry = take_fitting(matcher, flight_key(matcher, event), event, true);

	if (entry || matcher->fifo || event->op == ZT_OP_FLUSH)
		return entry;
	/* blkparse's text leaves out the sector of an issue without data. */
	if (!event->bytes)
		return take_fitting(matcher, key_at(event->dev, ZT_NO_SECTOR), event, false);
	return event->op == ZT_OP_WRITE || event->op == ZT_OP_APPEND ? take_append(matcher, event)
								     : NULL;
}

static void requeue(struct zt_by_place *matcher, struct zt_event *event)
{
	struct entry *entry = take_in_flight(matcher, event);

	if (!entry) {
		mark_waiting(matcher, event);
		return;
	}
	entry->request.requeues++;
	event->request = entry->request.number;
	line_up(matcher, &matcher->waiting, key_of(event), entry);
}

/* After a flush, each request that waited for it completes, empty and never issued. */
static bool follows_flush(const struct zt_by_place *matcher, const struct zt_event *event)
{
	return !event->bytes && !(event->flags & ZT_F_PASSTHROUGH) &&
	       (event->op == ZT_OP_WRITE || event->op == ZT_OP_UNKNOWN ||
		event->op == ZT_OP_FLUSH) &&
	       zt_map_find(&matcher->flushed, event->dev);
}

/* For a completion that ends nothing in flight. */
static struct entry *take_unissued(struct zt_by_place *matcher, const struct zt_event *event)
{
	uint64_t key = key_of(event);
	struct entry *entry = find_waiting(matcher, key, event);
	bool served = !entry && follows_flush(matcher, event);

	if (served) {
		key = key_at(event->dev, FLUSH_PLACE);
		entry = first_at(matcher, &matcher->waiting, key);
	}
	if (entry) {
		take_out(matcher, &matcher->waiting, key, entry);
		/* A bio-based device completes bios that never had a request. */
		served |= !entry->has_request || event->op == ZT_OP_FLUSH;
	} else {
		entry = new_entry(matcher, event);
		served &= event->op != ZT_OP_FLUSH || !matcher->seen_queue;
	}
	entry->bytes_left = 0;
	if (entry->request.number)
		return entry;
	entry->request.number = ++matcher->ledger->requests;
	entry->request.pairing = served ? ZT_NOT_FOR_DEVICE : ZT_NEVER_ISSUED;
	join(matcher, &entry->request, entry);
	return entry;
}

static void complete(struct zt_by_place *matcher, struct zt_event *event, uint32_t truth)
{
	struct entry *entry = take_in_flight(matcher, event) ?: take_unissued(matcher, event);
	struct zt_request *request = &entry->request;

	event->request = request->number;
	request->status = request->status ?: event->status;
	request->mispaired |= entry->truth && entry->truth != truth;
	if (entry->bytes_left > event->bytes && event->bytes && !matcher->fifo) {
		entry->bytes_left -= event->bytes;
		line_up(matcher, &matcher->in_flight,
			key_at(event->dev, event->sector + event->bytes / ZT_SECTOR_BYTES), entry);
		return;
	}
	if (event->op == ZT_OP_FLUSH)
		zt_map_at(&matcher->flushed, event->dev);
	if (event->op == ZT_OP_APPEND && event->landed != ZT_NO_SECTOR)
		request->landed = event->landed;
	if (request->issued != ZT_NEVER)
		request->pairing = entry->doubtful ? ZT_AMBIGUOUS : ZT_MATCHED;
	request->completed = event->time;
	retire(matcher, entry);
}

void zt_by_place_add(struct zt_by_place *matcher, struct zt_event *event, uint32_t truth)
{
	switch (event->kind) {
	case ZT_EV_QUEUE:
		queue(matcher, event);
		break;
	case ZT_EV_SPLIT:
		split(matcher, event);
		break;
	case ZT_EV_GETRQ:
	case ZT_EV_SLEEPRQ:
	case ZT_EV_MERGE:
	case ZT_EV_INSERT:
		mark_waiting(matcher, event);
		break;
	case ZT_EV_ISSUE:
		issue(matcher, event, truth);
		break;
	case ZT_EV_REQUEUE:
		requeue(matcher, event);
		break;
	case ZT_EV_COMPLETE:
		complete(matcher, event, truth);
		break;
	default:
		break;
	}
}

void zt_by_place_finish(struct zt_by_place *matcher)
{
	give_up_before(matcher, &matcher->waiting, UINT64_MAX);
	give_up_before(matcher, &matcher->in_flight, UINT64_MAX);
	zt_map_free(&matcher->waiting);
	zt_map_free(&matcher->in_flight);
	zt_map_free(&matcher->flushed);
	free(matcher->entries);
	free(matcher);
}
