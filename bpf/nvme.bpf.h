/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The NVMe driver's events, each read from the command itself whatever route it came by. */
#ifndef ZT_BPF_NVME_H
#define ZT_BPF_NVME_H

#include "bpf/request.bpf.h"

static __always_inline void describe_driver_side(struct zt_record *record, const struct request *rq)
{
	if (!(record->flags & ZT_F_PASSTHROUGH))
		describe_command(record);
	/* Queue 0 is the admin queue. */
	record->queue = READ(rq, mq_hctx, queue_num) + 1;
}

PROBE(nvme_setup, "nvme_setup_cmd", ZT_EV_NVME_SETUP)
{
	struct zt_record record = { .kind = ZT_EV_NVME_SETUP };
	const struct request *rq = (void *)args[0];

	if (!describe_submission(&record, rq, false))
		return;
	describe_driver_side(&record, rq);
	record.value = 0;
	emit(&record, ZT_RECORD_LONG);
}

PROBE(nvme_complete, "nvme_complete_rq", ZT_EV_NVME_COMPLETE)
{
	struct zt_record record = { .kind = ZT_EV_NVME_COMPLETE };
	const struct request *rq = (void *)args[0];
	struct nvme_request *request = nvme_request(rq);

	if (!describe_request(&record, rq, false))
		return;
	describe_driver_side(&record, rq);
	record.link = 0;
	record.status = READ(request, status) & ZT_NVME_STATUS_MASK;
	record.code = READ(request, retries);
	emit(&record, ZT_RECORD_LONG);
}

FUNCTION_PROBE(nvme_timed_out, "fentry/nvme_timeout", ZT_EV_NVME_TIMEOUT)
{
	struct zt_record record = { .kind = ZT_EV_NVME_TIMEOUT };
	const struct request *rq = (void *)args[0];

	if (!describe_request(&record, rq, false))
		return;
	describe_driver_side(&record, rq);
	record.link = 0;
	record.value = 0;
	emit(&record, ZT_RECORD_LONG);
}

/*
 * The driver's poll tells only whether it found anything, so a thread's finds are counted as it
 * reaps them. Polls that find nothing are far too many to send: they are counted too.
 */
struct poll_tally {
	__u32 dev;
	__u32 found;
	__u64 empty;
};

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 4096);
	__type(key, __u32);
	__type(value, struct poll_tally);
} poll_tallies SEC(".maps");

static __always_inline struct poll_tally *own_poll_tally(void)
{
	__u32 thread = current_thread();
	struct poll_tally *tally = bpf_map_lookup_elem(&poll_tallies, &thread);
	struct poll_tally first = { 0 };

	if (tally)
		return tally;
	bpf_map_update_elem(&poll_tallies, &thread, &first, BPF_NOEXIST);
	tally = bpf_map_lookup_elem(&poll_tallies, &thread);
	if (!tally)
		count_loss();
	return tally;
}

PROBE(nvme_reaped, "nvme_sq", ZT_EV_POLL)
{
	const struct request *rq = (void *)args[0];
	struct zt_record record = { 0 };
	struct poll_tally *tally;

	if (!(flags_of(READ(rq, cmd_flags)) & ZT_F_POLLED) ||
	    !describe_queue(&record, READ(rq, q), false))
		return;
	tally = own_poll_tally();
	if (!tally)
		return;
	tally->dev = record.dev;
	tally->found++;
}

FUNCTION_PROBE(nvme_polled, "fexit/nvme_poll", ZT_EV_POLL)
{
	const struct blk_mq_hw_ctx *context = (void *)args[0];
	struct zt_record record = { .kind = ZT_EV_POLL };
	struct poll_tally *tally = own_poll_tally();

	if (!tally)
		return;
	if (!tally->found) {
		tally->empty++;
		return;
	}
	record.dev = tally->dev;
	record.queue = READ(context, queue_num) + 1;
	record.value = tally->found;
	record.extra = tally->empty;
	tally->found = 0;
	tally->empty = 0;
	emit(&record, ZT_RECORD_LONG);
}

#endif
