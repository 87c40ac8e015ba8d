/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sending records. Every BPF object includes this, and the loader makes them share its maps. */
#ifndef ZT_BPF_EMIT_H
#define ZT_BPF_EMIT_H

#include "bpf/kernel.bpf.h"
#include "bpf/wire.h"

char LICENSE[] SEC("license") = "GPL";

struct zt_control control SEC(".data.control");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, ZT_CHUNK_ROOM);
} ring SEC(".maps");

static __always_inline bool is_wanted(enum zt_kind kind)
{
	return control.wanted >> kind & 1;
}

/* The slot of device 0 never holds 0. */
static __always_inline bool is_traced(__u32 dev)
{
	return control.devs[ZT_DEV_SLOT(dev, control.dev_multiplier)] == dev;
}

static __always_inline __u32 current_thread(void)
{
	return bpf_get_current_task_btf()->pid;
}

/* For whatever a program has to drop other than for a full ring. */
static __always_inline void count_loss(void)
{
	__sync_fetch_and_add(&control.lost_map, 1);
}

static __always_inline bool passes_filter(const struct zt_record *record)
{
	if (record->op && !(control.keep_prio_classes >> (record->prio >> 13) & 1))
		return false;
	return ((control.keep_ops >> record->op | control.keep_kinds >> record->kind) & 1) |
	       (control.keep_flags & record->flags);
}

static __always_inline void copy_words(__u64 *to, const void *from, const __u32 size)
{
	/* Or the compiler takes the record apart, and stores it byte by byte. */
	asm volatile("" : : "r"(from) : "memory");
#pragma unroll
	for (__u32 i = 0; i < size / sizeof(*to); i++)
		to[i] = ((const __u64 *)from)[i];
}

/* Both sizes are constants and multiples of 8, and @text is aligned to that. */
static __always_inline void emit_with_text(struct zt_record *record, const __u32 size,
					   const void *text, const __u32 text_size)
{
	__u64 position, *slot;
	__u32 chunk;

	if (control.filtering && !passes_filter(record))
		return;
	record->cpu = bpf_get_smp_processor_id();
	if ((__s64)(control.written - control.read) > control.ring_limit) {
		/* A name is no event, and can be sent another time. */
		if (record->kind == ZT_EV_PROCESS) {
			control.named[current_thread() % ZT_NAME_SLOTS] = 0;
			return;
		}
		__sync_fetch_and_add(&control.lost_ring_on[record->cpu % ZT_CPU_SLOTS], 1);
		__sync_fetch_and_add(&control.lost_ring, 1);
		return;
	}
	if (!record->time)
		record->time = bpf_ktime_get_ns();
	record->pid = current_thread();
	position = __sync_fetch_and_add(&control.written, ZT_SEAL_BYTES + size + text_size);
	chunk = position / ZT_CHUNK_BYTES & control.chunk_mask;
	slot = bpf_map_lookup_elem(&ring, &chunk);
	if (!slot)
		return;
	slot += position % ZT_CHUNK_BYTES / sizeof(*slot);
	copy_words(slot + 1, record, size);
	if (text_size)
		copy_words(slot + 1 + size / sizeof(*slot), text, text_size);
	__sync_lock_test_and_set(slot, ZT_SEAL(position, size + text_size));
}

/* @size is ZT_RECORD_SHORT or ZT_RECORD_LONG. */
static __always_inline void emit(struct zt_record *record, const __u32 size)
{
	emit_with_text(record, size, NULL, 0);
}

static __always_inline void emit_with_thread_name(struct zt_record *record)
{
	emit_with_text(record, ZT_RECORD_LONG, bpf_get_current_task_btf()->comm, TASK_COMM_LEN);
}

SEPARATE int send_thread_name(void)
{
	struct zt_record record = { .kind = ZT_EV_PROCESS };

	emit_with_thread_name(&record);
	return 0;
}

/* Sends the current thread's name, unless that has been done. */
static __always_inline void introduce_thread(void)
{
	__u32 thread = current_thread();
	__u32 *named = &control.named[thread % ZT_NAME_SLOTS];

	if (*named == thread)
		return;
	*named = thread;
	send_thread_name();
}

#endif
