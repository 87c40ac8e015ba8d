/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The block layer's zone code: write plugging, zone management and the update after an append. */
#ifndef ZT_BPF_ZONE_H
#define ZT_BPF_ZONE_H

#include "bpf/describe.bpf.h"
#include "bpf/probe.bpf.h"

/* The tracepoints pass neither the bio nor its operation. */
static __noinline void send_plug_event(enum zt_kind kind, const struct request_queue *queue,
				       __u64 sector, __u32 sectors)
{
	struct zt_record record = {
		.kind = kind,
		.op = ZT_OP_WRITE,
		.sector = sector,
		.bytes = (__u64)sectors << SECTOR_SHIFT,
	};

	if (describe_queue(&record, queue, false))
		emit(&record, ZT_RECORD_SHORT);
}

PROBE(zone_plug, "disk_zone_wplug_add_bio", ZT_EV_ZONE_PLUG)
{
	send_plug_event(ZT_EV_ZONE_PLUG, (void *)args[0], args[2], args[3]);
}

PROBE(zone_unplug, "blk_zone_wplug_bio", ZT_EV_ZONE_UNPLUG)
{
	send_plug_event(ZT_EV_ZONE_UNPLUG, (void *)args[0], args[2], args[3]);
}

/*
 * Linux 6.10 to 6.16 have plugs but no tracepoints. There blk_zone_plug_bio() returns true for a
 * bio that it has plugged or failed. The bio may be gone by then, so it is described on entry.
 */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1024);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, ZT_RECORD_LONG);
} offered_bios SEC(".maps");

FUNCTION_PROBE(zone_offer, "fentry/blk_zone_plug_bio", ZT_EV_ZONE_PLUG)
{
	struct zt_record record = { .kind = ZT_EV_ZONE_PLUG };
	__u32 thread = current_thread();

	if (!describe_bio(&record, (void *)args[0], false) || record.op == ZT_OP_READ)
		return;
	record.time = bpf_ktime_get_ns();
	if (bpf_map_update_elem(&offered_bios, &thread, &record, BPF_ANY))
		count_loss();
}

/* A bio that the thread which offered it now ends with an error was never plugged. */
static __always_inline void withdraw_offer(const struct bio *bio)
{
	__u32 thread = current_thread();
	struct zt_record *offered = bpf_map_lookup_elem(&offered_bios, &thread);

	if (offered && offered->id == (__u64)bio)
		offered->id = 0;
}

FUNCTION_PROBE(zone_answer, "fexit/blk_zone_plug_bio", ZT_EV_ZONE_PLUG)
{
	__u32 thread = current_thread();
	struct zt_record *offered = bpf_map_lookup_elem(&offered_bios, &thread);

	if (!offered)
		return;
	if ((__u8)args[2] && offered->id == args[0])
		emit(offered, ZT_RECORD_SHORT);
	bpf_map_delete_elem(&offered_bios, &thread);
}

/* Also called for a bio that goes straight through, but then the zone is not yet plugged. */
FUNCTION_PROBE(zone_prepare, "fentry/blk_zone_wplug_prepare_bio", ZT_EV_ZONE_UNPLUG)
{
	const struct blk_zone_wplug *plug = (void *)args[0];
	struct zt_record record = { .kind = ZT_EV_ZONE_UNPLUG };

	if (READ(plug, flags) & BLK_ZONE_WPLUG_PLUGGED &&
	    describe_bio(&record, (void *)args[1], false))
		emit(&record, ZT_RECORD_SHORT);
}

/* The tracepoint passes the bio of the range's last zone, and the range's length. */
PROBE(zone_mgmt, "blkdev_zone_mgmt", ZT_EV_ZONE_MGMT)
{
	struct zt_record record = { .kind = ZT_EV_ZONE_MGMT };
	const struct bio *last = (void *)args[0];
	__u64 sectors = args[1], before_last;

	if (!describe_bio(&record, last, false))
		return;
	before_last = sectors ? zone_start(READ(last, bi_bdev, bd_disk, queue), sectors - 1) : 0;
	record.sector -= before_last;
	record.bytes = before_last ? sectors << SECTOR_SHIFT : 0;
	emit(&record, ZT_RECORD_SHORT);
}

PROBE(zone_append_update, "blk_zone_append_update_request_bio", ZT_EV_ZONE_APPEND_UPDATE)
{
	struct zt_record record = { .kind = ZT_EV_ZONE_APPEND_UPDATE };
	const struct request *rq = (void *)args[0];

	if (!describe_request(&record, rq, false))
		return;
	record.link = 0;
	record.value = record.sector;
	if (record.op == ZT_OP_APPEND)
		record.sector = zone_start(READ(rq, q), record.sector);
	emit(&record, ZT_RECORD_LONG);
}

#endif
