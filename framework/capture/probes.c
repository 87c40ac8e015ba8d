// SPDX-License-Identifier: GPL-2.0-or-later
/* The table of the probes in bpf/capture.bpf.c. */
#include "capture/probes.h"

#include <string.h>

#include "base/file.h"
#include "bpf/wire.h"
#include "capture.skel.h"

#define PLUG_TRACEPOINT "disk_zone_wplug_add_bio"

/* Hooking a function is slow, so it is done only where some disk could ever get there. */
static bool any_queue_says(const char *attribute, const char *value)
{
	zt_strings disks = { 0 };
	struct zt_error ignored;
	bool found = zt_folder_list("/sys/block", &disks, &ignored) != 0;

	zt_vec_for_each(disk, &disks) {
		ZT_AUTOFREE char *text =
			zt_attribute_read("/sys/block/%s/queue/%s", *disk, attribute);

		found |= text && !strcmp(text, value);
	}
	zt_strings_free(&disks);
	return found;
}

static bool any_disk_polls(void)
{
	return any_queue_says("io_poll", "1");
}

static const struct zt_probe probes[] = {
	{ "uring_submit_sqe", ZT_EV_URING_SUBMIT },
	{ "uring_submit_req", ZT_EV_URING_SUBMIT },
	{ "uring_complete_fields", ZT_EV_URING_COMPLETE, ZT_IN_INTERRUPTS, .arguments = 7 },
	{ "uring_complete_cqe", ZT_EV_URING_COMPLETE, .arguments = 3 },

	{ "bio_queue", ZT_EV_QUEUE },
	{ "bio_getrq", ZT_EV_GETRQ },
	{ "bio_back_merge", ZT_EV_MERGE },
	{ "bio_front_merge", ZT_EV_MERGE },
	{ "bio_split", ZT_EV_SPLIT },
	{ "bio_remap", ZT_EV_REMAP },
	{ "bio_complete", ZT_EV_BIO_COMPLETE, ZT_IN_INTERRUPTS,
	  .assists = ZT_KIND_BIT(ZT_EV_ZONE_PLUG) },
	{ "plug", ZT_EV_PLUG },
	{ "unplug", ZT_EV_UNPLUG },

	{ "zone_plug", ZT_EV_ZONE_PLUG },
	{ "zone_unplug", ZT_EV_ZONE_UNPLUG },
	{ "zone_offer", ZT_EV_ZONE_PLUG, .arguments = 2, .unless = PLUG_TRACEPOINT },
	{ "zone_answer", ZT_EV_ZONE_PLUG, .arguments = 2, .unless = PLUG_TRACEPOINT },
	{ "zone_prepare", ZT_EV_ZONE_UNPLUG, .arguments = 2, .unless = PLUG_TRACEPOINT },
	{ "zone_mgmt", ZT_EV_ZONE_MGMT },
	{ "zone_append_update", ZT_EV_ZONE_APPEND_UPDATE, ZT_IN_INTERRUPTS },

	{ "rq_insert", ZT_EV_INSERT },
	{ "rq_merge", ZT_EV_REQUEST_MERGE },
	{ "rq_issue", ZT_EV_ISSUE,
	  .also_sends = ZT_KIND_BIT(ZT_EV_PART) | ZT_KIND_BIT(ZT_EV_INTEGRITY) },
	{ "rq_requeue", ZT_EV_REQUEUE, ZT_IN_INTERRUPTS },
	{ "rq_complete", ZT_EV_COMPLETE, ZT_IN_INTERRUPTS },
	{ "rq_error", ZT_EV_ERROR, ZT_IN_INTERRUPTS },

	{ "nvme_setup", ZT_EV_NVME_SETUP, .module = "nvme_core" },
	{ "nvme_complete", ZT_EV_NVME_COMPLETE, ZT_IN_INTERRUPTS, "nvme_core" },
	{ "nvme_timed_out", ZT_EV_NVME_TIMEOUT, ZT_IN_ONE_WORKER, "nvme" },
	{ "nvme_reaped", ZT_EV_POLL, ZT_IN_INTERRUPTS, "nvme_core", .is_useful = any_disk_polls },
	{ "nvme_polled", ZT_EV_POLL, .module = "nvme", .arguments = 2,
	  .is_useful = any_disk_polls },
};

const struct zt_probe_set zt_storage_probes = { capture_bpf__elf_bytes, probes, ZT_COUNT(probes) };
