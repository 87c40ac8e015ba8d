/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Probes that miss nothing. The kernel skips a program that is already running on this CPU, having
 * been interrupted or preempted there. So a hook gets several copies of its program, which the
 * kernel calls in order, and the first copy that runs handles the event.
 */
#ifndef ZT_BPF_PROBE_H
#define ZT_BPF_PROBE_H

#include "bpf/emit.bpf.h"

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, ZT_MARKS_PER_LINE);
} marks SEC(".maps");

/* The verifier gives a pointer's bits only this way, which the compiler must not rewrite. */
static __always_inline __s64 distance(const void *from, const void *to)
{
	asm volatile("%0 -= %1" : "+r"(to) : "r"(from));
	return (__s64)to;
}

static __always_inline bool is_on_own_stack(const void *address, struct task_struct *task)
{
	const void *bottom = task->stack;

	return address >= bottom && (address < bottom + SMALLEST_THREAD_STACK ||
				     address < (void *)bpf_task_pt_regs(task));
}

/*
 * A byte that no other call in progress uses. A hook's arguments lie on the caller's stack: either
 * the thread's own, or this CPU's interrupt stack, where nested calls lie at different depths.
 */
static __always_inline __u8 *mark_of_call(const void *args)
{
	struct task_struct *task = bpf_get_current_task_btf();
	__u32 thread = task->pid;
	__u32 line, column;
	__u8 *bytes;

	if (thread && is_on_own_stack(args, task)) {
		line = thread % ZT_THREAD_MARK_LINES;
		column = thread / ZT_THREAD_MARK_LINES;
	} else {
		column = distance(&control, args) >> 7;
		line = ZT_THREAD_MARK_LINES + bpf_get_smp_processor_id() * ZT_MARK_LINES_PER_CPU +
		       column / ZT_MARKS_PER_LINE % ZT_MARK_LINES_PER_CPU;
	}
	bytes = bpf_map_lookup_elem(&marks, &line);
	return bytes ? &bytes[column % ZT_MARKS_PER_LINE] : NULL;
}

/*
 * Each copy leaves its number in the call's mark, and stands back if it finds an earlier copy's.
 * This goes on between captures too: the loss is the first copy's misses less the rescues.
 */
static __always_inline bool is_my_turn(const void *args, enum zt_kind kind, const __u8 copy)
{
	const __u8 first = kind * ZT_MAX_COPIES;
	__u8 *mark, found;

	if (!copy && !control.copied[kind])
		return true;
	mark = mark_of_call(args);
	if (!mark)
		return !copy;
	found = *mark;
	*mark = first + copy;
	if ((__u8)(found - first) < copy)
		return false;
	if (copy)
		__sync_fetch_and_add(&control.rescued, 1);
	return true;
}

_Static_assert(ZT_EV_COUNT <= 64, "a kind must fit a mask, and with a copy's number a byte");

#define PROBE_COPY(name, section, kind, copy, typed)                 \
	SEC(section) int name##_##copy(__u64 *args)                  \
	{                                                            \
		if (is_my_turn(args, kind, copy) && control.running) \
			name(args, typed);                           \
		return 0;                                            \
	}

#define PROBE_COPIES(name, first_section, section, kind, first_is_typed)       \
	static __always_inline void name(const __u64 *args, const bool typed); \
	PROBE_COPY(name, first_section, kind, 0, first_is_typed)               \
	PROBE_COPY(name, section, kind, 1, false)                              \
	PROBE_COPY(name, section, kind, 2, false)                              \
	PROBE_COPY(name, section, kind, 3, false)                              \
	static __always_inline void name(const __u64 *args, const bool typed)

/* Followed by a body that sees the hook's @args. @section is raw_tp/, fentry/ or fexit/NAME. */
#define PROBE(name, section, kind) PROBE_COPIES(name, section, section, kind, false)

/*
 * For the tracepoints that every request passes. In the first copy @typed is true, and FIELD() is
 * a plain load. That runs several times faster, but takes the verifier much longer.
 */
#define FAST_PROBE(name, tracepoint, kind) \
	PROBE_COPIES(name, "tp_btf/" tracepoint, "raw_tp/" tracepoint, kind, true)

#endif
