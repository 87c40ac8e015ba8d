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
	struct late_event *heap;
	size_t in_heap;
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

	reorder->ring = zt_resize(NULL, ZT_REORDER_EVENTS, sizeof(*reorder->ring));
	reorder->heap = zt_resize(NULL, ZT_REORDER_EVENTS, sizeof(*reorder->heap));
	reorder->hold = hold;
	return reorder;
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
		kept = &reorder->ring[(reorder->first + reorder->in_ring++) % ZT_REORDER_EVENTS];
		*kept = *event;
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
	const struct zt_event *oldest = &reorder->ring[reorder->first];
	/* Of two with one time, the ring's came first. */
	bool late =
		reorder->in_heap && (!reorder->in_ring || reorder->heap->event.time < oldest->time);

	if (late)
		oldest = &reorder->heap->event;
	if ((!late && !reorder->in_ring) || !(draining || is_due(reorder, oldest)))
		return false;
	*event = *oldest;
	if (late) {
		pop_late(reorder);
	} else {
		reorder->first = (reorder->first + 1) % ZT_REORDER_EVENTS;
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
