// SPDX-License-Identifier: GPL-2.0-or-later
/* Empties zones, whatever an earlier run left in the device and in the kernel. */
#include "device/reset.h"

#include <fcntl.h>
#include <inttypes.h>
#include <libzbd/zbd.h>
#include <unistd.h>

#include "base/file.h"
#include "base/units.h"
#include "device/nvme.h"

static int manage(const struct zt_device *device, enum zbd_zone_op operation, uint64_t start,
		  uint64_t length, struct zt_error *err)
{
	zbd_set_log_level(ZBD_LOG_NONE);
	if (zbd_zones_operation(device->block_fd, operation, (off_t)start, (off_t)length))
		return zt_fail_errno(err, "%s: cannot empty its zones", device->path);
	return 0;
}

static int manage_zone(const struct zt_device *device, enum zbd_zone_op operation, uint32_t zone,
		       struct zt_error *err)
{
	return manage(device, operation, zone * device->zone_size, device->zone_size, err);
}

bool zt_reset_all_may_stray(const struct zt_facts *facts)
{
	return zt_facts_is(facts, ZT_FACT_DRIVER, "dm") && zt_facts_has(facts, ZT_HAS_CONVENTIONAL);
}

/* As the kernel does for a part of a drive, this leaves out the zones that are empty. */
static int reset_mapped_zones(struct zt_device *device, struct zt_error *err)
{
	int ret = zt_device_report(device, err);

	for (uint32_t number = 0; !ret && number < device->zone_count; number++) {
		const struct zt_zone_info *zone = &device->zones.items[number];

		if (zt_zone_is_usable(zone) && zone->state != ZT_ZONE_EMPTY)
			ret = manage(device, ZBD_OP_RESET, zone->sector * ZT_SECTOR_BYTES,
				     zone->sectors * ZT_SECTOR_BYTES, err);
	}
	return ret;
}

/* Empty zones too, and through the block layer: its own write pointers may be stale. */
static int reset_zones(struct zt_device *device, struct zt_error *err)
{
	int ret = 0;

	if (!device->confined && zt_reset_all_may_stray(&device->facts))
		return reset_mapped_zones(device, err);
	if (!device->confined)
		return manage(device, ZBD_OP_RESET, 0, device->size, err);
	for (uint32_t zone = device->allowed.first; !ret && zone <= device->allowed.last; zone++) {
		if (zt_zone_is_usable(&device->zones.items[zone]))
			ret = manage_zone(device, ZBD_OP_RESET, zone, err);
	}
	return ret;
}

/*
 * On QEMU a reset leaves a zone's ZRWA attribute set, and one that races with writes leaves the
 * write pointer off the start. Only a pass through the full state clears these.
 */
static int clear_leftovers(struct zt_device *device, uint32_t number, bool anyway,
			   struct zt_error *err)
{
	static const enum zbd_zone_op cure[] = { ZBD_OP_OPEN, ZBD_OP_FINISH, ZBD_OP_RESET };
	struct zt_zone_info *zone = &device->zones.items[number];
	int ret = 0;

	if (zone->state != ZT_ZONE_EMPTY)
		return 0;
	if (zt_facts_has(&device->facts, ZT_HAS_ZRWA))
		ret = zt_nvme_report_zone(device, zone->sector, zone, err);
	if (zone->wp == zone->sector && !(zone->flags & ZT_F_ZRWA) && !anyway)
		return ret;
	for (size_t i = 0; !ret && i < ZT_COUNT(cure); i++)
		ret = manage_zone(device, cure[i], number, err);
	zone->wp = zone->sector;
	zone->flags = 0;
	return ret;
}

/* A path behind a multipath head has no node, but the head has. */
static bool may_have_a_skew(const char *name)
{
	ZT_AUTOFREE char *node = zt_format("/dev/%s", name);
	uint32_t count = zt_queue_number(name, "nr_zones");
	ZT_AUTOFREE struct zt_zone_info *zones = zt_alloc(count + 1, sizeof(*zones));
	bool found;
	int fd;

	if (!count || access(node, F_OK))
		return false;
	fd = zbd_open(node, O_RDONLY | O_CLOEXEC, NULL);
	if (fd < 0)
		return true;
	found = zt_block_report(fd, 0, zones, &count);
	for (uint32_t i = 0; !found && i < count; i++)
		found = zones[i].state == ZT_ZONE_EMPTY && zones[i].wp != zones[i].sector;
	zbd_close(fd);
	return found;
}

/* dm shows an empty zone's write pointer at its start, whatever the drive below says. */
static bool hides_leftovers(const struct zt_device *device)
{
	if (!zt_facts_is(&device->facts, ZT_FACT_DRIVER, "dm") ||
	    !zt_facts_has(&device->facts, ZT_HAS_QEMU))
		return false;
	zt_vec_for_each(name, &device->lower_names)
		if (!zt_starts_with(*name, "dm-") && may_have_a_skew(*name))
			return true;
	return false;
}

/* On QEMU only a finish gives a ZRWA back cleanly. */
static int release_zrwas(const struct zt_device *device, struct zt_error *err)
{
	int ret = 0;

	for (uint32_t number = device->allowed.first; !ret && number <= device->allowed.last;
	     number++) {
		struct zt_zone_info zone;

		ret = zt_nvme_report_zone(device, device->zones.items[number].sector, &zone, err);
		if (!ret && zone.flags & ZT_F_ZRWA && zone.state != ZT_ZONE_EMPTY)
			ret = manage_zone(device, ZBD_OP_FINISH, number, err);
	}
	return ret;
}

int zt_device_reset_allowed(struct zt_device *device, struct zt_error *err)
{
	bool hidden;
	int ret;

	if (!device->writable)
		return zt_fail(err, -EPERM, "%s is not claimed", device->path);
	ret = zt_facts_has(&device->facts, ZT_HAS_ZRWA) ? release_zrwas(device, err) : 0;
	if (!ret)
		ret = reset_zones(device, err);
	if (!ret)
		ret = zt_device_report(device, err);
	hidden = !ret && hides_leftovers(device);
	for (uint32_t zone = device->allowed.first; !ret && zone <= device->allowed.last; zone++)
		ret = clear_leftovers(device, zone, hidden, err);
	return ret;
}

int zt_device_reset_spared(const struct zt_device *device, uint32_t zone, struct zt_error *err)
{
	const struct zt_zone_info *info = &device->zones.items[zone];

	if (!zt_facts_is(&device->facts, ZT_FACT_DRIVER, "dm") || info->state != ZT_ZONE_EMPTY)
		return 0;
	return manage(device, ZBD_OP_RESET, info->sector * ZT_SECTOR_BYTES,
		      info->sectors * ZT_SECTOR_BYTES, err);
}

/* null_blk restores a zone when its sector is written to the same attribute a second time. */
static int revive_on_null_blk(const struct zt_device *device, const struct zt_zone_info *zone,
			      struct zt_error *err)
{
	ZT_AUTOFREE char *path = zt_format("/sys/kernel/config/nullb/%s/zone_%s", device->name,
					   zone->state == ZT_ZONE_OFFLINE ? "offline" : "readonly");
	ZT_AUTOFREE char *sector = zt_format("%" PRIu64, zone->sector);

	return zt_attribute_write(path, sector, err);
}

int zt_device_revive_zones(struct zt_device *device, struct zt_error *err)
{
	ZT_AUTOFREE bool *was_usable = zt_alloc(device->zone_count, sizeof(*was_usable));
	bool revived = false;
	int ret;

	for (uint32_t zone = 0; zone < device->zone_count; zone++)
		was_usable[zone] = zt_zone_is_usable(&device->zones.items[zone]);
	ret = zt_device_report(device, err);
	if (!zt_facts_is(&device->facts, ZT_FACT_DRIVER, "null_blk"))
		return ret;
	for (uint32_t zone = device->allowed.first; !ret && zone <= device->allowed.last; zone++) {
		if (!was_usable[zone] || zt_zone_is_usable(&device->zones.items[zone]))
			continue;
		ret = revive_on_null_blk(device, &device->zones.items[zone], err);
		revived = true;
	}
	return ret || !revived ? ret : zt_device_report(device, err);
}
