/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The kernel's structures, cut down to the fields that are read, and an accessor for each thing
 * that differs between kernels. libbpf finds the real offsets when it loads the programs.
 */
#ifndef ZT_BPF_KERNEL_H
#define ZT_BPF_KERNEL_H

#include <linux/bpf.h>
#include <stdbool.h>
#include <stddef.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#define __maybe_unused __attribute__((unused))
/*
 * The verifier checks such a function once, and not on every path that calls it. It must return a
 * number, and any pointer to a record may be NULL.
 */
#define SEPARATE __noinline
#define TASK_COMM_LEN 16
#define SMALLEST_THREAD_STACK 16384
#define SECTOR_SHIFT 9
#define PF_IO_WORKER 0x10
#define GENHD_FL_HIDDEN 0x2
#define DM_TIO_MAGIC 28714
#define BLK_ZONE_WPLUG_PLUGGED 0x1

#define READ BPF_CORE_READ
/* In a scope that has the constant @typed, which says that the verifier knows @object's type. */
#define FIELD(object, field) (typed ? (object)->field : READ(object, field))
#define OFFSET_OF(type, field) \
	__builtin_preserve_field_info(((type *)0)->field, BPF_FIELD_BYTE_OFFSET)
#define HAS_FIELD(type, field) __builtin_preserve_field_info(((type *)0)->field, BPF_FIELD_EXISTS)
#define CONTAINER_OF(member, type, field) ((type *)(((char *)(member)) - OFFSET_OF(type, field)))

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct list_head {
	struct list_head *next;
};

struct signal_struct {
	struct list_head thread_head;
};

struct task_struct {
	void *stack;
	struct signal_struct *signal;
	struct list_head thread_node;
	unsigned int flags;
	int pid;
	int tgid;
	void *worker_private;
	void *io_uring;
	char comm[TASK_COMM_LEN];
};

struct gendisk {
	int major;
	int first_minor;
	int flags;
	struct request_queue *queue;
};

struct block_device {
	struct gendisk *bd_disk;
};

struct queue_limits {
	unsigned int chunk_sectors;
};

struct request_queue {
	void *queuedata;
	struct gendisk *disk;
	struct queue_limits limits;
};

struct bvec_iter {
	__u64 bi_sector;
	unsigned int bi_size;
};

struct bio_integrity_payload {
	struct bvec_iter bip_iter;
	unsigned short bip_flags;
};

struct bio_set {
	unsigned int front_pad;
};

struct bio {
	struct bio *bi_next;
	struct block_device *bi_bdev;
	__u32 bi_opf;
	unsigned short bi_ioprio;
	__u8 bi_status;
	struct bvec_iter bi_iter;
	void *bi_private;
	struct bio_integrity_payload *bi_integrity;
	struct bio_set *bi_pool;
};

struct blkdev_dio {
	struct bio bio;
};

struct blk_flush_queue {
	unsigned int flush_running_idx : 1;
	struct list_head flush_queue[2];
	struct request *flush_rq;
};

struct blk_mq_hw_ctx {
	struct request_queue *queue;
	struct blk_flush_queue *fq;
	unsigned int queue_num;
};

struct request {
	struct request_queue *q;
	struct blk_mq_hw_ctx *mq_hctx;
	__u32 cmd_flags;
	__u32 rq_flags;
	unsigned int __data_len;
	__u64 __sector;
	struct bio *bio;
	struct bio *biotail;
	struct list_head queuelist;
	unsigned short nr_phys_segments;
	void *end_io_data;
};

struct request___old {
	unsigned short ioprio;
	struct {
		struct list_head list;
	} flush;
};

struct blk_zone_wplug {
	unsigned int flags;
};

struct dm_io {
	struct bio *orig_bio;
};

struct dm_target_io {
	unsigned short magic;
	struct dm_io *io;
	struct bio clone;
};

struct dm_crypt_io {
	struct bio *base_bio;
};

union nvme_result {
	__u64 u64;
};

struct nvme_request {
	struct nvme_command *cmd;
	union nvme_result result;
	__u8 retries;
	__u16 status;
};

struct nvme_ns_head {
	__u8 lba_shift;
	struct gendisk *disk;
};

struct nvme_ns {
	struct request_queue *queue;
	struct gendisk *disk;
	struct nvme_ns_head *head;
};

struct nvme_ns___old {
	int lba_shift;
};

struct io_cqe {
	__u64 user_data;
};

struct io_wq_work {
	int cancel_seq;
};

struct io_uring_task {
	struct task_struct *task;
};

struct io_ring_ctx {
	unsigned int flags;
};

struct io_kiocb {
	__u8 opcode;
	struct io_cqe cqe;
	struct io_uring_task *tctx;
	struct io_wq_work work;
};

struct io_kiocb___old {
	struct task_struct *task;
};

struct io_worker {
	struct io_wq_work *cur_work;
};

#pragma clang attribute pop

static __always_inline __u32 disk_dev(const struct gendisk *disk, const bool typed)
{
	return (__u32)FIELD(disk, major) << 20 | FIELD(disk, first_minor);
}

static __always_inline __u16 request_prio(const struct request *rq, const struct bio *first,
					  const bool typed)
{
	if (HAS_FIELD(struct request___old, ioprio))
		return FIELD((const struct request___old *)rq, ioprio);
	return FIELD(first, bi_ioprio);
}

/* The request that waits for a flush at @node. */
static __always_inline struct request *flush_waiter(const struct list_head *node)
{
	if (HAS_FIELD(struct request___old, flush.list))
		return (struct request *)CONTAINER_OF(node, struct request___old, flush.list);
	return CONTAINER_OF(node, struct request, queuelist);
}

static __always_inline struct bio_integrity_payload *bio_integrity(const struct bio *bio)
{
	return HAS_FIELD(struct bio, bi_integrity) ? READ(bio, bi_integrity) : NULL;
}

/* NULL unless device-mapper's core made @clone. Any address is safe to try. */
static __always_inline struct bio *dm_clone_source(const struct bio *clone)
{
	struct dm_target_io *tio = CONTAINER_OF(clone, struct dm_target_io, clone);

	/* Without room in front of the bio, the magic would be some other object's. */
	if (READ(clone, bi_pool, front_pad) < OFFSET_OF(struct dm_target_io, clone))
		return NULL;
	return READ(tio, magic) == DM_TIO_MAGIC ? READ(tio, io, orig_bio) : NULL;
}

/* The bio that device-mapper made @clone from, or NULL. dm-crypt clones the clone once more. */
static __always_inline struct bio *dm_original(const struct bio *clone)
{
	struct dm_crypt_io *crypt_io = READ(clone, bi_private);
	struct bio *source;

	if (!bpf_core_type_exists(struct dm_target_io))
		return NULL;
	source = dm_clone_source(clone);
	if (source || !bpf_core_type_exists(struct dm_crypt_io))
		return source;
	return dm_clone_source(READ(crypt_io, base_bio));
}

/* NULL unless @queue is an NVMe namespace's. */
static __always_inline struct nvme_ns *nvme_namespace(const struct request_queue *queue)
{
	struct nvme_ns *ns;

	if (!bpf_core_type_exists(struct nvme_ns))
		return NULL;
	ns = READ(queue, queuedata);
	if (READ(ns, queue) != queue || READ(ns, disk) != READ(queue, disk))
		return NULL;
	return ns;
}

static __always_inline struct gendisk *nvme_multipath_disk(const struct nvme_ns *ns)
{
	return HAS_FIELD(struct nvme_ns_head, disk) ? READ(ns, head, disk) : NULL;
}

static __always_inline __u8 nvme_lba_shift(const struct nvme_ns *ns)
{
	if (HAS_FIELD(struct nvme_ns___old, lba_shift))
		return READ((const struct nvme_ns___old *)ns, lba_shift);
	return READ(ns, head, lba_shift);
}

static __always_inline struct nvme_request *nvme_request(const struct request *rq)
{
	return (struct nvme_request *)((char *)rq + bpf_core_type_size(struct request));
}

/* If not, none of its bios can be io_uring's, and the search for a link can be spared. */
static __always_inline bool thread_uses_uring(void)
{
	struct task_struct *task = bpf_get_current_task_btf();

	return HAS_FIELD(struct task_struct, io_uring) &&
	       (task->io_uring || task->flags & PF_IO_WORKER);
}

/* The process that submitted @req. */
static __always_inline __u32 uring_owner(const struct io_kiocb *req)
{
	if (HAS_FIELD(struct io_kiocb___old, task))
		return READ((const struct io_kiocb___old *)req, task, tgid);
	return READ(req, tctx, task, tgid);
}

#endif
