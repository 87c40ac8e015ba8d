/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sending records. Every BPF object includes this, and the loader makes them share its maps. */
#ifndef ZT_BPF_EMIT_H
#define ZT_BPF_EMIT_H

#include "bpf/kernel.bpf.h"
#include "bpf/wire.h"

char LICENSE[] SEC("license") = "GPL";

struct zt_control control SEC(".data.control");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} ring SEC(".maps");

static __always_inline bool is_wanted(enum zt_kind kind)
{
	return control.wanted >> kind & 1;
}

static __always_inline bool is_traced(__u32 dev)
{
	return dev && control.devs[ZT_DEV_SLOT(dev, control.dev_multiplier)] == dev;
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

/* Copies @record into the ring, with room up to the constant @size. NULL if it is not to go. */
static __always_inline struct zt_record *reserve(struct zt_record *record, const __u32 size)
{
	struct zt_record *slot;

	if (control.filtering && !passes_filter(record))
		return NULL;
	if (!record->time)
		record->time = bpf_ktime_get_ns();
	record->cpu = bpf_get_smp_processor_id();
	record->pid = current_thread();
	slot = bpf_ringbuf_reserve(&ring, size, 0);
	if (!slot) {
		__sync_fetch_and_add(&control.lost_ring_on[record->cpu % ZT_CPU_SLOTS], 1);
		__sync_fetch_and_add(&control.lost_ring, 1);
		return NULL;
	}
	__builtin_memcpy(slot, record, size < ZT_RECORD_LONG ? ZT_RECORD_SHORT : ZT_RECORD_LONG);
	return slot;
}

/* The reader looks by the clock: a wakeup would cost more than the whole program. */
static __always_inline void submit(struct zt_record *slot)
{
	bpf_ringbuf_submit(slot, BPF_RB_NO_WAKEUP);
}

/* @size is ZT_RECORD_SHORT or ZT_RECORD_LONG. */
static __always_inline void emit(struct zt_record *record, const __u32 size)
{
	struct zt_record *slot = reserve(record, size);

	if (slot)
		submit(slot);
}

static __always_inline void emit_with_thread_name(struct zt_record *record)
{
	struct zt_record *slot = reserve(record, ZT_RECORD_LONG + TASK_COMM_LEN);
	const __u64 *name = (const __u64 *)bpf_get_current_task_btf()->comm;

	if (!slot)
		return;
	((__u64 *)slot->text)[0] = name[0];
	((__u64 *)slot->text)[1] = name[1];
	submit(slot);
}

static __noinline __maybe_unused void send_thread_name(void)
{
	struct zt_record record = { .kind = ZT_EV_PROCESS };

	emit_with_thread_name(&record);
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
