// SPDX-License-Identifier: GPL-2.0-or-later
/* The reader of the ring that bpf/wire.h lays out. */
#include "capture/ring.h"

#include <string.h>
#include <sys/mman.h>

/* For writers that have all seen the same last free byte: thousands, on the largest machine. */
#define RACE_ROOM (512U << 10)

uint32_t zt_ring_chunks(uint32_t bytes)
{
	uint32_t size = 2 * RACE_ROOM;

	while (size < bytes)
		size *= 2;
	return size / ZT_CHUNK_BYTES;
}

int zt_ring_map(struct zt_ring *ring, int fd, uint32_t bytes, struct zt_control *control,
		struct zt_error *err)
{
	uint32_t count = zt_ring_chunks(bytes);
	void *chunks = mmap(NULL, count * ZT_CHUNK_ROOM, PROT_READ, MAP_SHARED, fd, 0);

	if (chunks == MAP_FAILED)
		return zt_fail_errno(err, "cannot map a ring of %u bytes", bytes);
	ring->control = control;
	ring->chunks = chunks;
	ring->chunk_count = count;
	control->chunk_mask = count - 1;
	control->ring_limit = ZT_MIN(bytes, count * ZT_CHUNK_BYTES - RACE_ROOM);
	return 0;
}

void zt_ring_unmap(struct zt_ring *ring)
{
	if (ring->chunks)
		munmap((void *)ring->chunks, ring->chunk_count * ZT_CHUNK_ROOM);
}

size_t zt_ring_backlog(const struct zt_ring *ring)
{
	return __atomic_load_n(&ring->control->written, __ATOMIC_ACQUIRE) - ring->control->read;
}

static void decode_tail(const struct zt_ring *ring, const struct zt_record *record, size_t size,
			struct zt_event *event, char *text)
{
	size_t length = ZT_MIN(size - ZT_RECORD_LONG, (size_t)ZT_RECORD_MAX_TEXT);

	event->value = record->value;
	event->extra = record->extra;
	event->code = record->code;
	if (record->kind == ZT_EV_INTEGRITY)
		event->integrity_flags = zt_numbers_integrity(&ring->numbers, record->extra);
	if (!length)
		return;
	memcpy(text, record->text, length);
	text[length] = '\0';
	event->text = text;
	event->payload_size = strlen(text);
}

/* Sets every field that any record sets, so that @event need not be cleared each time. */
static void decode(const struct zt_ring *ring, const struct zt_record *record, size_t size,
		   struct zt_event *event, char *text)
{
	event->time = record->time;
	event->id = record->id;
	event->link = record->link;
	event->sector = record->sector;
	event->bytes = record->bytes;
	event->dev = record->dev;
	event->pid = record->pid;
	event->status = record->status;
	event->flags = record->flags;
	event->cpu = record->cpu;
	event->prio = record->prio;
	event->queue = record->queue;
	event->cid = record->cid;
	event->kind = record->kind;
	event->op = record->op;
	event->text = NULL;
	event->payload_size = 0;
	if (size >= ZT_RECORD_LONG) {
		decode_tail(ring, record, size, event, text);
	} else {
		event->landed = record->kind == ZT_EV_COMPLETE ? ZT_NO_SECTOR : 0;
		event->extra = 0;
		event->code = 0;
	}
	if (record->status && (record->kind == ZT_EV_COMPLETE || record->kind == ZT_EV_ERROR ||
			       record->kind == ZT_EV_BIO_COMPLETE))
		event->status = ring->numbers.errno_of[(uint8_t)record->status];
}

/* Reads on from *@position to the end of its chunk. Returns 1 at a record that has no seal yet. */
static int read_chunk(const struct zt_ring *ring, uint64_t *position, zt_event_sink sink,
		      void *context)
{
	uint64_t at = *position, start = at - at % ZT_CHUNK_BYTES;
	const char *chunk = ring->chunks + at / ZT_CHUNK_BYTES % ring->chunk_count * ZT_CHUNK_ROOM;
	char text[ZT_RECORD_MAX_TEXT + 1];
	struct zt_event event = { 0 };
	int result = 0;

	while (!result && at - start < ZT_CHUNK_BYTES) {
		const uint64_t *seal = (const void *)(chunk + (at - start));
		uint64_t size = __atomic_load_n(seal, __ATOMIC_ACQUIRE) ^ ZT_SEAL(at, 0);

		if (size >> ZT_SEAL_SIZE_BITS) {
			result = 1;
			break;
		}
		decode(ring, (const void *)(seal + 1), size, &event, text);
		result = sink(context, &event);
		at += ZT_SEAL_BYTES + size;
	}
	*position = at;
	return result;
}

static int discard(void *context, const struct zt_event *event)
{
	return 0;
}

int zt_ring_read(struct zt_ring *ring, zt_event_sink sink, void *context)
{
	uint64_t position = ring->control->read;
	uint64_t end = position + zt_ring_backlog(ring);
	int result = 0;

	while (!result && position < end) {
		result = read_chunk(ring, &position, sink ?: discard, context);
		__atomic_store_n(&ring->control->read, position, __ATOMIC_RELEASE);
	}
	return ZT_MIN(result, 0);
}
