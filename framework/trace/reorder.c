// SPDX-License-Identifier: GPL-2.0-or-later
/* Events that come in order wait in a ring; only the late ones pay for a heap. */
#include "trace/reorder.h"

#include <stdlib.h>

#include "base/alloc.h"

#define MOST_TEXT_BYTES (4U << 20)

struct late_event {
	struct zt_event event;
	uint64_t arrival;
};

struct zt_reorder {
	struct zt_event *ring;
	size_t first;
	size_t in_ring;
	size_t ring_size;
	struct late_event *heap;
	size_t in_heap;
	size_t heap_size;
	uint64_t arrivals;
	uint64_t hold;
	uint64_t newest;
	uint64_t given_until;
	uint64_t misplaced;
	size_t text_bytes;
	char *given_text;
};

struct zt_reorder *zt_reorder_new(uint64_t hold)
{
	struct zt_reorder *reorder = zt_alloc(1, sizeof(*reorder));

	reorder->hold = hold;
	return reorder;
}

static size_t larger(size_t size)
{
	return ZT_MIN(2 * size + 64, ZT_REORDER_EVENTS);
}

static struct zt_event *push_in_order(struct zt_reorder *reorder, const struct zt_event *event)
{
	size_t at;

	if (reorder->in_ring == reorder->ring_size) {
		size_t wrapped = reorder->first ? reorder->ring_size - reorder->first : 0;

		reorder->ring_size = larger(reorder->ring_size);
		reorder->ring = zt_resize(reorder->ring, reorder->ring_size, sizeof(*event));
		at = wrapped ? reorder->ring_size - wrapped : 0;
		memmove(&reorder->ring[at], &reorder->ring[reorder->first],
			wrapped * sizeof(*event));
		reorder->first = at;
	}
	at = reorder->first + reorder->in_ring++;
	if (at >= reorder->ring_size)
		at -= reorder->ring_size;
	reorder->ring[at] = *event;
	return &reorder->ring[at];
}

static bool precedes(const struct late_event *left, const struct late_event *right)
{
	if (left->event.time != right->event.time)
		return left->event.time < right->event.time;
	return left->arrival < right->arrival;
}

static struct zt_event *push_late(struct zt_reorder *reorder, const struct zt_event *event)
{
	struct late_event late = { *event, reorder->arrivals++ };
	size_t at = reorder->in_heap++;

	if (at == reorder->heap_size) {
		reorder->heap_size = larger(at);
		reorder->heap = zt_resize(reorder->heap, reorder->heap_size, sizeof(late));
	}
	for (; at && precedes(&late, &reorder->heap[(at - 1) / 2]); at = (at - 1) / 2)
		reorder->heap[at] = reorder->heap[(at - 1) / 2];
	reorder->heap[at] = late;
	return &reorder->heap[at].event;
}

static void pop_late(struct zt_reorder *reorder)
{
	struct late_event *heap = reorder->heap;
	struct late_event last = heap[--reorder->in_heap];
	size_t at = 0;

	for (size_t child = 1; child < reorder->in_heap; child = 2 * at + 1) {
		if (child + 1 < reorder->in_heap && precedes(&heap[child + 1], &heap[child]))
			child++;
		if (!precedes(&heap[child], &last))
			break;
		heap[at] = heap[child];
		at = child;
	}
	heap[at] = last;
}

void zt_reorder_put(struct zt_reorder *reorder, const struct zt_event *event)
{
	struct zt_event *kept;

	if (event->time >= reorder->newest) {
		reorder->newest = event->time;
		kept = push_in_order(reorder, event);
	} else {
		kept = push_late(reorder, event);
	}
	if (event->text) {
		size_t size = (size_t)event->payload_size + 1;

		kept->text = memcpy(zt_resize(NULL, size, 1), event->text, size);
		reorder->text_bytes += size;
	}
}

static bool is_due(const struct zt_reorder *reorder, const struct zt_event *oldest)
{
	return reorder->in_ring + reorder->in_heap == ZT_REORDER_EVENTS ||
	       reorder->text_bytes > MOST_TEXT_BYTES ||
	       reorder->newest - oldest->time > reorder->hold;
}

bool zt_reorder_take(struct zt_reorder *reorder, struct zt_event *event, bool draining)
{
	const struct zt_event *oldest = reorder->in_ring ? &reorder->ring[reorder->first] : NULL;
	/* Of two with one time, the ring's came first. */
	bool late = reorder->in_heap && (!oldest || reorder->heap->event.time < oldest->time);

	if (late)
		oldest = &reorder->heap->event;
	if (!oldest || !(draining || is_due(reorder, oldest)))
		return false;
	*event = *oldest;
	if (late) {
		pop_late(reorder);
	} else {
		if (++reorder->first == reorder->ring_size)
			reorder->first = 0;
		reorder->in_ring--;
	}
	if (event->text) {
		free(reorder->given_text);
		reorder->given_text = (char *)event->text;
		reorder->text_bytes -= (size_t)event->payload_size + 1;
	}
	if (event->time < reorder->given_until)
		reorder->misplaced++;
	else
		reorder->given_until = event->time;
	return true;
}

uint64_t zt_reorder_misplaced(const struct zt_reorder *reorder)
{
	return reorder->misplaced;
}

void zt_reorder_free(struct zt_reorder *reorder)
{
	struct zt_event event;

	if (!reorder)
		return;
	while (zt_reorder_take(reorder, &event, true))
		continue;
	free(reorder->given_text);
	free(reorder->ring);
	free(reorder->heap);
	free(reorder);
}
