// SPDX-License-Identifier: GPL-2.0-or-later
/* Holds the block layer's zone report, field by field, against the drive's. */
#include <inttypes.h>
#include <linux/blkzoned.h>
#include <unistd.h>

#include "base/map.h"
#include "base/text.h"
#include "base/units.h"
#include "device/limits.h"
#include "device/nvme.h"
#include "trace/schema.h"
#include "workload/audit/audit.h"

/* Passthrough asks for one zone at a time. */
#define MOST_BY_PASSTHROUGH 16

/* The ioctl itself, because libzbd and zt_block_report() tidy its fields. The caller frees it. */
static struct blk_zone_report *report(int fd, uint64_t sector, uint32_t count)
{
	struct blk_zone_report *answer =
		zt_alloc(1, sizeof(*answer) + (count + ZT_SPARE_ZONES) * sizeof(*answer->zones));

	answer->sector = sector;
	answer->nr_zones = count;
	if (ioctl(fd, BLKREPORTZONE, answer) || answer->nr_zones > count)
		answer->nr_zones = 0;
	return answer;
}

static void refuse(struct zt_audit *audit, const char *expected, const struct blk_zone *zone)
{
	zt_audit_mismatch(audit, ZT_FACT_REPORT_EXPECTED, expected,
			  "%s reports start=%llu len=%llu capacity=%llu wp=%llu type=%u %s",
			  audit->device->name, zone->start, zone->len, zone->capacity, zone->wp,
			  zone->type, zt_state_name(zone->cond));
}

/* Returns what should hold and does not, or NULL. */
static const char *flaw_of(const struct zt_audit *audit, const struct blk_zone *zone,
			   uint64_t start)
{
	const struct zt_device *device = audit->device;
	uint64_t length = ZT_MIN(device->zone_size, device->size - start * ZT_SECTOR_BYTES);
	/* null_blk leaves the pointer of a zone that writes have filled at its capacity. */
	bool filled = !zt_facts_is(audit->facts, ZT_FACT_DRIVER, "nvme") &&
		      !zt_facts_is(audit->facts, ZT_FACT_DRIVER, "scsi") &&
		      zone->wp == start + zone->capacity;
	/* A full zone has no valid pointer, and zloop says so. */
	bool unset = zt_facts_is(audit->facts, ZT_FACT_DRIVER, "zloop") && zone->wp == UINT64_MAX;

	if (zone->start != start || zone->len != length / ZT_SECTOR_BYTES)
		return "the place and the length that the zone size gives";
	if (!zone->capacity || zone->capacity > zone->len)
		return "a capacity within the zone";
	if (zone->cond < BLK_ZONE_COND_READONLY &&
	    (zone->type == BLK_ZONE_TYPE_CONVENTIONAL) != (zone->cond == BLK_ZONE_COND_NOT_WP))
		return "a write pointer in sequential zones alone";
	if (zone->cond == BLK_ZONE_COND_FULL && zone->wp != start + zone->len && !filled && !unset)
		return "a full zone's write pointer at its end";
	if (zt_state_has_wp(zone->cond) && (zone->wp < start || zone->wp > start + zone->len))
		return "a write pointer within the zone";
	return NULL;
}

/* A drive may close an implicitly open zone between two reports. */
static uint64_t shape_of(uint8_t state, uint64_t written, uint64_t capacity)
{
	uint64_t hash = zt_hash_mix(1, state == ZT_ZONE_IMPLICIT ? ZT_ZONE_CLOSED : state);

	return zt_hash_mix(zt_hash_mix(hash, zt_state_has_wp(state) ? written : 0), capacity);
}

static uint64_t shape_of_reported(const struct blk_zone *zone)
{
	return shape_of(zone->cond, zone->wp - zone->start, zone->capacity);
}

static void compare_with_passthrough(struct zt_audit *audit, const struct blk_zone *zone)
{
	ZT_AUTOFREE char *expected = NULL;
	struct zt_zone_info own;
	struct zt_error ignored;

	if (zt_nvme_report_zone(audit->device, zone->start, &own, &ignored) ||
	    shape_of(own.state, own.wp - own.sector, own.capacity) == shape_of_reported(zone))
		return;
	expected = zt_format("capacity=%" PRIu64 " wp=%" PRId64 " %s, as the drive says",
			     own.capacity, (int64_t)own.wp, zt_state_name(own.state));
	refuse(audit, expected, zone);
}

/* Whatever the table is, each mapped zone must look like a zone of its own on the drive. */
static void compare_with_base(struct zt_audit *audit, const struct blk_zone_report *mapped)
{
	ZT_AUTOFREE struct blk_zone_report *below = NULL;
	ZT_AUTOFREE char *expected = zt_format("a zone like one of %s", audit->device->base_name);
	struct zt_map unclaimed = { 0 };
	struct zt_device base;
	int fd = zt_device_open_base(audit->device, &base);

	if (fd < 0)
		return;
	below = report(fd, 0, base.zone_count);
	for (uint32_t i = 0; i < below->nr_zones; i++)
		++*zt_map_at(&unclaimed, shape_of_reported(&below->zones[i]));
	for (uint32_t i = 0; below->nr_zones && i < mapped->nr_zones; i++) {
		if (!(*zt_map_at(&unclaimed, shape_of_reported(&mapped->zones[i])))--)
			refuse(audit, expected, &mapped->zones[i]);
	}
	zt_map_free(&unclaimed);
	zt_device_close(&base);
	close(fd);
}

void zt_audit_reports(struct zt_audit *audit)
{
	const struct zt_device *device = audit->device;
	uint64_t zone_sectors = device->zone_size / ZT_SECTOR_BYTES;
	uint32_t first = audit->zones.first;
	uint32_t count = audit->zones.last - first + 1;
	ZT_AUTOFREE struct blk_zone_report *answer =
		report(device->block_fd, first * zone_sectors, count);

	if (answer->nr_zones != count) {
		ZT_AUTOFREE char *expected = zt_format("%u zones from zone %u on", count, first);

		zt_audit_mismatch(audit, ZT_FACT_REPORT_EXPECTED, expected, "%u", answer->nr_zones);
	}
	for (uint32_t i = 0; i < answer->nr_zones; i++) {
		const char *flaw = flaw_of(audit, &answer->zones[i], (first + i) * zone_sectors);

		if (flaw)
			refuse(audit, flaw, &answer->zones[i]);
		else if (device->generic_fd >= 0 && i < MOST_BY_PASSTHROUGH)
			compare_with_passthrough(audit, &answer->zones[i]);
	}
	if (zt_facts_is(audit->facts, ZT_FACT_DRIVER, "dm"))
		compare_with_base(audit, answer);
}
