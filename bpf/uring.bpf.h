/* SPDX-License-Identifier: GPL-2.0-or-later */
/* io_uring: its submissions and completions, and which of them a bio or a request serves. */
#ifndef ZT_BPF_URING_H
#define ZT_BPF_URING_H

#include "bpf/probe.bpf.h"

/* The values of linux/io_uring.h, some of which are newer than the build machine's copy. */
enum {
	URING_READV = 1,
	URING_WRITEV = 2,
	URING_FSYNC = 3,
	URING_READ_FIXED = 4,
	URING_WRITE_FIXED = 5,
	URING_FALLOCATE = 17,
	URING_READ = 22,
	URING_WRITE = 23,
	URING_CMD = 46,
	URING_READV_FIXED = 60,
	URING_WRITEV_FIXED = 61,
	URING_CMD128 = 64,
};

#define URING_SETUP_CQE32 (1U << 11)
#define URING_CQE_F_32 (1U << 15)
#define MAX_SPLIT_DEPTH 3

struct uring_cqe {
	__u64 user_data;
	__s32 res;
	__u32 flags;
	__u64 extra;
};

static const bool is_storage_opcode[256] = {
	[URING_READV] = true,	    [URING_WRITEV] = true,	 [URING_FSYNC] = true,
	[URING_READ_FIXED] = true,  [URING_WRITE_FIXED] = true,	 [URING_FALLOCATE] = true,
	[URING_READ] = true,	    [URING_WRITE] = true,	 [URING_CMD] = true,
	[URING_READV_FIXED] = true, [URING_WRITEV_FIXED] = true, [URING_CMD128] = true,
};

static __always_inline bool is_uring_traced(const struct io_kiocb *req)
{
	__u32 owner;

	if (!control.uring_tgid || !req)
		return false;
	owner = uring_owner(req);
	if (control.uring_tgid != ZT_ANY_TGID)
		return owner == control.uring_tgid;
	return owner && is_storage_opcode[READ(req, opcode)];
}

/* Whether @candidate is an io_kiocb of the process that is running. Any address is safe to try. */
static __always_inline bool is_own_uring_request(const void *candidate)
{
	return candidate && uring_owner(candidate) == bpf_get_current_pid_tgid() >> 32;
}

static __always_inline bool is_uring_command(const struct io_kiocb *req)
{
	__u8 opcode = READ(req, opcode);

	return opcode == URING_CMD || opcode == URING_CMD128;
}

/*
 * A direct I/O's state starts with its kiocb, which starts the io_kiocb. The state lies in front of
 * the first bio, and the others' bi_private points to it. That of a split's piece is its parent,
 * and that of the block device's own commands is the io_kiocb.
 */
static __always_inline __u64 uring_request_of_bio(const struct bio *bio)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct io_worker *worker;
	void *candidate;

	for (int depth = 0; depth < MAX_SPLIT_DEPTH && bio; depth++) {
		void *private = READ(bio, bi_private);
		bool embedded = READ(bio, bi_pool, front_pad) == OFFSET_OF(struct blkdev_dio, bio);

		candidate =
			first_word(embedded ? CONTAINER_OF(bio, struct blkdev_dio, bio) : private);
		if (is_own_uring_request(candidate))
			return (__u64)candidate;
		if (is_uring_command(private) && is_own_uring_request(private))
			return (__u64) private;
		bio = private;
	}
	/* A call that blocks, such as fsync, runs in a worker that does nothing else meanwhile. */
	if (!(task->flags & PF_IO_WORKER))
		return 0;
	worker = READ(task, worker_private);
	candidate = CONTAINER_OF(READ(worker, cur_work), struct io_kiocb, work);
	return is_own_uring_request(candidate) ? (__u64)candidate : 0;
}

SEPARATE int link_bio(struct zt_record *record)
{
	if (record)
		record->link = uring_request_of_bio((void *)record->id);
	return 0;
}

#define MAX_THREADS 4096

/* The head of the list of the case's threads, once one of them has sent a passthrough request. */
__u64 own_threads;

struct thread_walk {
	const struct list_head *node;
	__u64 waiter;
	__u64 stack_bytes;
	__u64 pid;
};

static long visit_thread(__u32 index, struct thread_walk *walk)
{
	const struct list_head *node = walk->node;
	const struct task_struct *thread;

	walk->node = node = READ(node, next);
	if (!node || (__u64)node == own_threads)
		return 1;
	thread = CONTAINER_OF(node, struct task_struct, thread_node);
	if (walk->waiter - (__u64)READ(thread, stack) >= walk->stack_bytes)
		return 0;
	walk->pid = READ(thread, pid);
	return 1;
}

/* The case's thread on whose stack @waiter lies, if that is not the current one; else 0. */
static __always_inline __u64 other_thread_of(const void *waiter)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct thread_walk walk = { .waiter = (__u64)waiter };

	if ((__u32)task->tgid == control.uring_tgid)
		own_threads =
			(__u64)READ(task, signal) + OFFSET_OF(struct signal_struct, thread_head);
	if (!waiter || !own_threads || is_on_own_stack(waiter, task))
		return 0;
	/* KASAN doubles the size of stacks. */
	walk.stack_bytes = SMALLEST_THREAD_STACK;
	if (is_on_own_stack(READ(task, stack) + SMALLEST_THREAD_STACK, task))
		walk.stack_bytes *= 2;
	walk.node = (void *)own_threads;
	bpf_loop(MAX_THREADS, visit_thread, &walk, 0);
	return walk.pid;
}

/*
 * A passthrough request that is not io_uring's has the address of a waiter in end_io_data. A worker
 * or another caller may send it, and its link is then the thread that waits.
 */
SEPARATE int link_passthrough(struct zt_record *record)
{
	const struct request *rq;
	struct io_kiocb *req;

	if (!record || !control.uring_tgid)
		return 0;
	rq = (void *)record->id;
	req = READ(rq, end_io_data);
	if (is_uring_command(req) && uring_owner(req))
		record->link = (__u64)req;
	else
		record->link = other_thread_of(req);
	return 0;
}

static __noinline void send_uring_submit(const struct io_kiocb *req)
{
	struct zt_record record = { .kind = ZT_EV_URING_SUBMIT, .id = (__u64)req };

	if (!is_uring_traced(req))
		return;
	record.value = READ(req, cqe.user_data);
	record.code = READ(req, opcode);
	introduce_thread();
	emit(&record, ZT_RECORD_LONG);
}

static __noinline void send_uring_complete(const struct io_kiocb *req, const struct uring_cqe *cqe)
{
	struct zt_record record = {
		.kind = ZT_EV_URING_COMPLETE,
		.id = (__u64)req,
		.status = cqe->res,
		.value = cqe->user_data,
		.extra = cqe->extra,
	};

	if (is_uring_traced(req))
		emit(&record, ZT_RECORD_LONG);
}

PROBE(uring_submit_sqe, "io_uring_submit_sqe", ZT_EV_URING_SUBMIT)
{
	send_uring_submit((void *)args[0]);
}

PROBE(uring_submit_req, "io_uring_submit_req", ZT_EV_URING_SUBMIT)
{
	send_uring_submit((void *)args[0]);
}

PROBE(uring_complete_fields, "io_uring_complete", ZT_EV_URING_COMPLETE)
{
	struct uring_cqe cqe = { .user_data = args[2], .res = args[3], .extra = args[5] };

	send_uring_complete((void *)args[1], &cqe);
}

PROBE(uring_complete_cqe, "io_uring_complete", ZT_EV_URING_COMPLETE)
{
	const struct io_ring_ctx *context = (void *)args[0];
	struct uring_cqe cqe = { 0 };

	bpf_probe_read_kernel(&cqe, __builtin_offsetof(struct uring_cqe, extra), (void *)args[2]);
	if (READ(context, flags) & URING_SETUP_CQE32 || cqe.flags & URING_CQE_F_32)
		bpf_probe_read_kernel(&cqe, sizeof(cqe), (void *)args[2]);
	send_uring_complete((void *)args[1], &cqe);
}

#endif
