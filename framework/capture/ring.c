// SPDX-License-Identifier: GPL-2.0-or-later
/* The ring's reader. libbpf's would not return under steady load, nor tell when all is read. */
#include "capture/ring.h"

#include <linux/bpf.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int zt_ring_map(struct zt_ring *ring, int fd, size_t size, struct zt_error *err)
{
	size_t page = getpagesize();
	void *ours = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	void *kernels;

	if (ours == MAP_FAILED)
		return zt_fail_errno(err, "cannot map the ring");
	ring->consumed = ours;
	kernels = mmap(NULL, page + 2 * size, PROT_READ, MAP_SHARED, fd, page);
	if (kernels == MAP_FAILED)
		return zt_fail_errno(err, "cannot map a ring of %zu bytes", size);
	ring->size = size;
	ring->produced = kernels;
	ring->data = (const char *)kernels + page;
	return 0;
}

void zt_ring_unmap(struct zt_ring *ring)
{
	if (ring->consumed)
		munmap(ring->consumed, getpagesize());
	if (ring->produced)
		munmap(ring->produced, getpagesize() + 2 * ring->size);
}

size_t zt_ring_backlog(const struct zt_ring *ring)
{
	return __atomic_load_n(ring->produced, __ATOMIC_ACQUIRE) - *ring->consumed;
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

int zt_ring_read(struct zt_ring *ring, zt_event_sink sink, void *context)
{
	unsigned long end = __atomic_load_n(ring->produced, __ATOMIC_ACQUIRE);
	unsigned long position = *ring->consumed;
	char text[ZT_RECORD_MAX_TEXT + 1];
	struct zt_event event = { 0 };
	int result = 0;

	while (position != end && !result) {
		const char *header = ring->data + (position & (ring->size - 1));
		uint32_t word = __atomic_load_n((const uint32_t *)header, __ATOMIC_ACQUIRE);
		uint32_t size = word & ~BPF_RINGBUF_DISCARD_BIT;

		if (word & BPF_RINGBUF_BUSY_BIT)
			break;
		if (sink && word == size) {
			decode(ring, (const void *)(header + BPF_RINGBUF_HDR_SZ), size, &event, text);
			result = sink(context, &event);
		}
		position += (size + BPF_RINGBUF_HDR_SZ + 7) & ~7UL;
		__atomic_store_n(ring->consumed, position, __ATOMIC_RELEASE);
	}
	return result;
}
