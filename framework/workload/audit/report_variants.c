// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The statement "compare-reports": asks for the zones in every way that a report offers, and holds
 * each answer against one report of them all.
 */
#include <endian.h>
#include <inttypes.h>
#include <linux/blkzoned.h>
#include <sys/mman.h>

#include "trace/schema.h"
#include "workload/state.h"

/* What a buffer holds where the kernel has not written. */
#define UNTOUCHED 0xa5
#define MOST_BY_PASSTHROUGH 63U

struct comparison {
	const struct zt_device *device;
	zt_zone_infos all;
	bool is_linux_target;
	struct zt_text question;
	char *flaw; /* the first one; the question then stays */
};

static bool all_bytes_are(const void *data, size_t size, uint8_t value)
{
	const uint8_t *bytes = data;

	return !size || (bytes[0] == value && !memcmp(bytes, bytes + 1, size - 1));
}

static bool is_same(const struct zt_zone_info *one, const struct zt_zone_info *other)
{
	return one->sector == other->sector && one->capacity == other->capacity &&
	       one->state == other->state && one->wp == other->wp;
}

static char *describe(const struct zt_zone_info *zone, uint32_t position)
{
	return zt_format("entry %u is %s at sector %" PRIu64 ", with capacity=%" PRIu64
			 " wp=%" PRId64,
			 position, zt_state_name(zone->state), zone->sector, zone->capacity,
			 (int64_t)zone->wp);
}

static char *ask_block_layer(struct comparison *own, uint64_t sector, uint32_t room)
{
	uint32_t first = sector / (own->device->zone_size / ZT_SECTOR_BYTES);
	uint32_t due = sector * ZT_SECTOR_BYTES < own->device->size
			       ? ZT_MIN(room, own->all.count - first)
			       : 0;
	size_t bytes = (room + ZT_SPARE_ZONES) * sizeof(struct blk_zone);
	ZT_AUTOFREE struct blk_zone_report *answer = zt_alloc(1, sizeof(*answer) + bytes);

	zt_text_printf(&own->question, "BLKREPORTZONE of %u zones from sector %" PRIu64, room,
		       sector);
	memset(answer->zones, UNTOUCHED, bytes);
	answer->sector = sector;
	answer->nr_zones = room;
	if (ioctl(own->device->block_fd, BLKREPORTZONE, answer))
		return zt_strdup(zt_status_label(-errno).text);
	if (answer->nr_zones != due)
		return zt_format("%u zones, and not %u", answer->nr_zones, due);
	if (!all_bytes_are(answer->zones + due, bytes - due * sizeof(struct blk_zone), UNTOUCHED))
		return zt_strdup("the kernel wrote beyond the last zone");
	if (!(answer->flags & BLK_ZONE_REP_CAPACITY))
		return zt_strdup("no flag for the capacity");
	for (uint32_t i = 0; i < due; i++) {
		const struct blk_zone *zone = &answer->zones[i];
		struct zt_zone_info seen = { zone->start, zone->len, zone->capacity,
					     zt_state_has_wp(zone->cond) ? zone->wp : ZT_NO_SECTOR,
					     .state = zone->cond };

		if (!is_same(&seen, &own->all.items[first + i]))
			return describe(&seen, i);
		if (!all_bytes_are(zone->reserved, sizeof(zone->reserved), 0))
			return zt_format("entry %u has reserved bytes that are not 0", i);
	}
	return NULL;
}

/* The buffer's header can be read and written, but the page with its zones cannot. */
static char *ask_without_room(struct comparison *own)
{
	char *pages = mmap(NULL, 2UL * ZT_PAGE_BYTES, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct blk_zone_report *answer;
	int status;

	if (pages == MAP_FAILED)
		return NULL;
	zt_text_printf(&own->question, "BLKREPORTZONE into memory that ends after the header");
	answer = (struct blk_zone_report *)(pages + ZT_PAGE_BYTES) - 1;
	answer->nr_zones = 1;
	status = mprotect(pages + ZT_PAGE_BYTES, ZT_PAGE_BYTES, PROT_NONE) ? -EFAULT
		 : ioctl(own->device->block_fd, BLKREPORTZONE, answer)	   ? -errno
									   : 0;
	munmap(pages, 2UL * ZT_PAGE_BYTES);
	return status == -EFAULT ? NULL
				 : zt_format("%s, and not EFAULT", zt_status_label(status).text);
}

/* By the number of the filter. 0 selects all. */
static const uint8_t filtered_states[] = {
	0,
	ZT_ZONE_EMPTY,
	ZT_ZONE_IMPLICIT,
	ZT_ZONE_EXPLICIT,
	ZT_ZONE_CLOSED,
	ZT_ZONE_FULL,
	ZT_ZONE_READ_ONLY,
	ZT_ZONE_OFFLINE,
};

static char *ask_drive(struct comparison *own, uint32_t first, uint32_t room, unsigned int filter,
		       bool partial)
{
	const struct zt_device *device = own->device;
	uint64_t bytes = zt_nvme_report_bytes(room);
	ZT_AUTOFREE struct nvme_zone_report *answer = zt_alloc(1, bytes);
	ZT_AUTOFREE struct zt_zone_info *zones = zt_alloc(room, sizeof(*zones));
	uint32_t count, matches = 0;
	int ret;

	zt_text_printf(&own->question, "a %s NVMe report of %u %s zones from zone %u",
		       partial ? "partial" : "full", room,
		       filter ? zt_state_name(filtered_states[filter]) : "unfiltered", first);
	memset(answer, UNTOUCHED, bytes);
	ret = nvme_zns_report_zones(device->generic_fd, device->nsid,
				    first * device->zone_size / device->block_size, filter, false,
				    partial, bytes, answer, 0, NULL);
	if (ret)
		return zt_strdup(
			zt_status_label(ret < 0 ? -errno : ret & ZT_NVME_STATUS_MASK).text);
	count = zt_nvme_read_report(device, answer, bytes, zones);
	for (uint32_t zone = first; zone < own->all.count; zone++) {
		if (filter && own->all.items[zone].state != filtered_states[filter])
			continue;
		if (matches < count && !is_same(&zones[matches], &own->all.items[zone]))
			return describe(&zones[matches], matches);
		matches++;
	}
	if (le64toh(answer->nr_zones) != (partial ? ZT_MIN(matches, room) : matches))
		return zt_format("a count of %" PRIu64 ", where %u zones match",
				 (uint64_t)le64toh(answer->nr_zones), matches);
	/* The specification leaves a drive free here, but the kernel must not hand out its memory.
	 */
	if (own->is_linux_target &&
	    (!all_bytes_are(answer->rsvd8, sizeof(answer->rsvd8), 0) ||
	     !all_bytes_are(answer->entries + count, (room - count) * sizeof(*answer->entries), 0)))
		return zt_strdup("unused bytes that are not 0");
	return NULL;
}

static bool next_question(struct comparison *own)
{
	if (own->flaw)
		return false;
	zt_text_clear(&own->question);
	return true;
}

/* Each of the first zones is a start, because the targets of a table may end anywhere. */
static void ask_all(struct comparison *own)
{
	const uint32_t total = own->all.count;
	const unsigned int filters = ZT_COUNT(filtered_states);
	const uint32_t rooms[] = { 1, 2, 3, total + 1 };
	const uint32_t starts[] = { 0, 1, 2, 3, 5, total / 2, total - 2, total - 1, total };
	uint64_t zone_sectors = own->device->zone_size / ZT_SECTOR_BYTES;
	uint64_t block_sectors = own->device->block_size / ZT_SECTOR_BYTES;

	for (size_t i = 0; i < ZT_COUNT(starts) * ZT_COUNT(rooms); i++) {
		uint32_t start = starts[i / ZT_COUNT(rooms)];

		/* Every other one starts inside its zone. */
		if (start <= total && next_question(own))
			own->flaw =
				ask_block_layer(own, start * zone_sectors + i % 2 * block_sectors,
						rooms[i % ZT_COUNT(rooms)]);
	}
	if (next_question(own))
		own->flaw = ask_without_room(own);
	if (own->device->generic_fd < 0)
		return;
	for (unsigned int i = 0; i < 8 * filters; i++) {
		if (next_question(own))
			own->flaw = ask_drive(own, i & 1 ? ZT_MIN(3, total - 1) : 0,
					      i & 2 ? MOST_BY_PASSTHROUGH : 1, i / 4 % filters,
					      i < 4 * filters);
	}
}

static int report_all(const struct zt_device *device, zt_zone_infos *zones)
{
	uint32_t count = device->zone_count;

	while (zones->count < count)
		zt_vec_add(zones);
	return zt_block_report(device->block_fd, 0, zones->items, &count)
		       ?: count == device->zone_count ? 0
						      : -EIO;
}

/* A real drive may close a zone at any time. It can do that only once for each zone. */
static bool drive_has_changed(const struct comparison *own)
{
	zt_zone_infos now = { 0 };
	bool changed = false;

	if (!report_all(own->device, &now))
		for (size_t i = 0; i < now.count; i++)
			changed |= own->all.items[i].state == ZT_ZONE_IMPLICIT &&
				   now.items[i].state == ZT_ZONE_CLOSED;
	zt_vec_free(&now);
	return changed;
}

void zt_workload_compare_reports(struct zt_workload *workload, const struct zt_action *action)
{
	struct zt_session *session = workload->session;
	struct comparison own = { workload->device,
				  .is_linux_target =
					  zt_facts_is(workload->facts, ZT_FACT_MODEL, "Linux") };
	ZT_AUTOFREE char *observed = NULL;
	int ret;

	zt_workload_begin_change(workload, action);
	zt_session_block(session);
	do {
		free(own.flaw);
		own.flaw = NULL;
		ret = report_all(own.device, &own.all);
		if (!ret)
			ask_all(&own);
	} while (own.flaw && drive_has_changed(&own));
	zt_session_resume(session);
	if (ret)
		observed = zt_format("the report of all zones: %s", zt_status_label(ret).text);
	else if (own.flaw)
		observed = zt_format("%s: %s", zt_text_str(&own.question), own.flaw);
	zt_workload_end_change(workload, action, "reports that agree",
			       observed ?: "reports that agree");
	free(own.flaw);
	zt_text_free(&own.question);
	zt_vec_free(&own.all);
}
