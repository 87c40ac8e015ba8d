// SPDX-License-Identifier: GPL-2.0-or-later
/* Resolves any name of a block device through sysfs, and reads what sysfs says of it. */
#include <glob.h>
#include <libzbd/zbd.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/file.h"
#include "base/units.h"
#include "device/nvme.h"
#include "inject/proxy_client.h"
#include "trace/event.h"

/* NULL if the attribute is absent or blank. */
static char *read_text(const char *folder, const char *name)
{
	char *text = zt_attribute_read("%s/%s", folder, name);

	if (text && *text)
		return text;
	free(text);
	return NULL;
}

static uint64_t read_number(const char *folder, const char *name)
{
	ZT_AUTOFREE char *text = read_text(folder, name);
	uint64_t value;

	return text && zt_parse_number(text, &value) ? value : 0;
}

static bool attribute_is(const char *folder, const char *name, const char *value)
{
	ZT_AUTOFREE char *text = read_text(folder, name);

	return text && !strcmp(text, value);
}

static bool holds(const char *folder, const char *name)
{
	ZT_AUTOFREE char *path = zt_format("%s/%s", folder, name);

	return !access(path, F_OK);
}

static uint32_t read_dev(const char *folder)
{
	ZT_AUTOFREE char *text = read_text(folder, "dev");
	const char *colon = text ? strchr(text, ':') : NULL;

	return colon ? ZT_DEV(strtoul(text, NULL, 10), strtoul(colon + 1, NULL, 10)) : 0;
}

static const char *last_part(const char *path)
{
	return strrchr(path, '/') + 1;
}

static char *node_of(const char *folder)
{
	char *node = zt_format("/dev/%s", last_part(folder));

	for (char *mark = strchr(node, '!'); mark; mark = strchr(mark, '!'))
		*mark = '/';
	return node;
}

/* Adds the real paths of what matches @pattern below @folder. */
static void find_folders(const char *folder, const char *pattern, zt_strings *found)
{
	ZT_AUTOFREE char *whole = zt_format("%s/%s", folder, pattern);
	glob_t matches;

	if (glob(whole, 0, NULL, &matches))
		return;
	for (size_t i = 0; i < matches.gl_pathc; i++) {
		char *real = realpath(matches.gl_pathv[i], NULL);

		if (real)
			zt_vec_push(found, real);
	}
	globfree(&matches);
}

/*
 * A namespace's block and generic devices are siblings whose names share only the last number:
 * the first one counts subsystems in one name and controllers in the other.
 */
static char *namespace_sibling(const char *folder, const char *prefix)
{
	const char *instance = strrchr(last_part(folder), 'n');
	ZT_AUTOFREE char *pattern = zt_format("../%s[0-9]*%s", prefix, instance ? instance : "n");
	zt_strings found = { 0 };
	char *sibling = NULL;

	find_folders(folder, pattern, &found);
	if (found.count)
		sibling = zt_strdup(found.items[0]);
	zt_strings_free(&found);
	return sibling;
}

static int find_folder(struct zt_device *device, const char *path, struct zt_error *err)
{
	ZT_AUTOFREE char *in_dev = zt_format("/dev/%s", path);
	ZT_AUTOFREE char *link = NULL;
	ZT_AUTOFREE char *folder = NULL;
	struct stat node;

	if (stat(path, &node) && (strchr(path, '/') || stat(in_dev, &node)))
		return zt_fail_errno(err, "%s", path);
	if (!S_ISBLK(node.st_mode) && !S_ISCHR(node.st_mode))
		return zt_fail(err, -ENOTBLK, "%s is not a block device", path);
	link = zt_format("/sys/dev/%s/%u:%u", S_ISBLK(node.st_mode) ? "block" : "char",
			 major(node.st_rdev), minor(node.st_rdev));
	folder = realpath(link, NULL);
	if (!folder)
		return zt_fail_errno(err, "%s: cannot find the device at %s", path, link);
	if (S_ISBLK(node.st_mode))
		device->sysfs = zt_strdup(folder);
	else if (zt_starts_with(last_part(folder), "ng"))
		device->sysfs = namespace_sibling(folder, "nvme");
	if (!device->sysfs)
		return zt_fail(err, -ENOTBLK,
			       "%s is neither a block device nor an NVMe namespace's generic node",
			       path);
	return 0;
}

/* trace/fact_table.h lists these names. */
static const char *driver_of(const char *disk)
{
	const char *name = last_part(disk);

	if (holds(disk, "nsid"))
		return "nvme";
	if (holds(disk, "dm"))
		return "dm";
	if (holds(disk, "device/scsi_disk"))
		return "scsi";
	if (zt_starts_with(name, "nullb") || holds("/sys/kernel/config/nullb", name))
		return "null_blk";
	if (zt_starts_with(name, "vd"))
		return "virtio";
	if (zt_starts_with(name, "zloop"))
		return "zloop";
	return zt_starts_with(name, "loop") ? "loop" : "other";
}

static bool is_qemu(const char *folder)
{
	ZT_AUTOFREE char *model = read_text(folder, "device/model");

	return model && zt_starts_with(model, "QEMU");
}

/* Adds the devices directly below @folder: the paths of a multipath head, or what it maps to. */
static void find_next_level(const char *folder, zt_strings *found)
{
	if (holds(folder, "nsid")) {
		ZT_AUTOFREE char *paths =
			zt_format("../nvme*/nvme*c*%s", strrchr(last_part(folder), 'n'));

		find_folders(folder, paths, found);
	} else {
		find_folders(folder, "slaves/*", found);
	}
}

/* A multipath head counts as the drive, because its paths cannot be opened. */
static void find_base(struct zt_device *device, const char *disk)
{
	ZT_AUTOFREE char *base = zt_strdup(disk);
	zt_strings below = { 0 };
	bool single = true;

	for (;;) {
		find_folders(base, "slaves/*", &below);
		if (!below.count)
			break;
		single &= below.count == 1;
		free(base);
		base = zt_strdup(below.items[0]);
		zt_strings_free(&below);
	}
	zt_facts_set(&device->facts, ZT_FACT_BASE_DRIVER, "%s", driver_of(base));
	if (single)
		snprintf(device->base_name, sizeof(device->base_name), "%s", last_part(base));
}

static void find_lower_devices(struct zt_device *device, bool nvme)
{
	zt_strings found = { 0 };

	find_next_level(device->sysfs, &found);
	for (size_t i = 0; i < found.count; i++)
		find_next_level(found.items[i], &found);
	for (size_t i = found.count; i--;) {
		zt_strings_add(&device->lower_names, last_part(found.items[i]));
		zt_vec_push(&device->lower_devs, read_dev(found.items[i]));
		zt_facts_set(&device->facts, ZT_HAS_STACKED, "1");
		if (nvme)
			zt_facts_set(&device->facts, ZT_HAS_MULTIPATH, "1");
		if (read_number(found.items[i], "hidden"))
			zt_facts_set(&device->facts, ZT_HAS_ON_MULTIPATH, "1");
		if (is_qemu(found.items[i]))
			zt_facts_set(&device->facts, ZT_HAS_QEMU, "1");
	}
	if (nvme)
		device->controller =
			zt_format("%s/..", found.count ? found.items[0] : device->sysfs);
	zt_strings_free(&found);
}

/* A null_blk that was made through configfs can degrade zones since Linux 6.2. */
static void find_injection(struct zt_device *device)
{
	ZT_AUTOFREE char *own = zt_format("/sys/kernel/config/nullb/%s/zone_offline", device->name);
	ZT_AUTOFREE char *features = zt_attribute_read("/sys/kernel/config/nullb/features");
	bool has_proxy = zt_proxy_exists(device->base_name);

	if (has_proxy)
		zt_facts_set(&device->facts, ZT_HAS_INJECTION, "1");
	if (zt_is_file(own) || (has_proxy && features && strstr(features, "zone_offline")))
		zt_facts_set(&device->facts, ZT_HAS_DEGRADE, "1");
}

static void copy_fact(struct zt_device *device, enum zt_fact_id fact, const char *disk,
		      const char *attribute)
{
	ZT_AUTOFREE char *value = read_text(disk, attribute);

	if (value)
		zt_facts_set(&device->facts, fact, "%s", value);
}

static void read_identity(struct zt_device *device, const char *disk)
{
	const char *driver = driver_of(disk);
	bool nvme = !strcmp(driver, "nvme") && !device->partition;
	ZT_AUTOFREE char *generic = nvme ? namespace_sibling(device->sysfs, "ng") : NULL;

	device->generic = generic ? node_of(generic) : NULL;
	device->nsid = read_number(disk, "nsid");
	zt_facts_set_number(&device->facts, ZT_FACT_DEV, device->dev);
	zt_facts_set(&device->facts, ZT_FACT_DEVICE, "%s", device->name);
	zt_facts_set(&device->facts, ZT_FACT_DRIVER, "%s", driver);
	copy_fact(device, ZT_FACT_MODEL, disk, "device/model");
	copy_fact(device, ZT_FACT_FIRMWARE, disk, "device/rev");
	copy_fact(device, ZT_FACT_FIRMWARE, disk, "device/firmware_rev");
	if (is_qemu(disk))
		zt_facts_set(&device->facts, ZT_HAS_QEMU, "1");
	find_lower_devices(device, nvme);
	find_base(device, disk);
	find_injection(device);
}

static char *disk_folder(const struct zt_device *device)
{
	return zt_format("%s%s", device->sysfs, device->partition ? "/.." : "");
}

uint64_t zt_device_queue_number(const struct zt_device *device, const char *name)
{
	ZT_AUTOFREE char *disk = disk_folder(device);
	ZT_AUTOFREE char *queue = zt_format("%s/queue", disk);

	return read_number(queue, name);
}

uint64_t zt_queue_number(const char *device_name, const char *name)
{
	ZT_AUTOFREE char *queue = zt_format("/sys/class/block/%s/queue", device_name);

	return read_number(queue, name);
}

/*
 * The tightest limit at any level of the stack. A stacked device may show none, or one that is too
 * high: a multipath head of Linux 6.12 gives its transfer limit as its append limit.
 */
static uint64_t tightest(const struct zt_device *device, const char *attribute)
{
	uint64_t least = zt_device_queue_number(device, attribute);

	zt_vec_for_each(name, &device->lower_names) {
		uint64_t limit = zt_queue_number(*name, attribute);

		least = least && limit ? ZT_MIN(least, limit) : least | limit;
	}
	return least;
}

/* The kernel never splits passthrough, and each page of a buffer may take a segment of its own. */
static uint64_t passthrough_limit(const struct zt_device *device)
{
	uint64_t bytes = ZT_MIN(tightest(device, "max_hw_sectors_kb") << 10,
				tightest(device, "max_segments") * sysconf(_SC_PAGESIZE));

	return ZT_MIN(bytes, (uint64_t)ZT_NVME_MAX_BLOCKS * device->block_size);
}

static void read_zone_limits(struct zt_device *device)
{
	struct zt_facts *facts = &device->facts;
	/* The resources of several drives do not add up to any one limit. */
	bool one_drive = device->base_name[0];

	zt_facts_set_number(facts, ZT_FACT_MAX_OPEN,
			    one_drive ? tightest(device, "max_open_zones") : 0);
	zt_facts_set_number(facts, ZT_FACT_MAX_ACTIVE,
			    one_drive ? tightest(device, "max_active_zones") : 0);
	zt_facts_set_number(facts, ZT_FACT_APPEND_LIMIT, tightest(device, "zone_append_max_bytes"));
	zt_facts_set_number(facts, ZT_FACT_WRITE_GRANULARITY,
			    ZT_MAX(zt_device_queue_number(device, "zone_write_granularity"),
				   device->block_size));
	if (device->generic)
		zt_facts_set_number(facts, ZT_FACT_PASSTHROUGH_LIMIT, passthrough_limit(device));
	if (zt_device_queue_number(device, "discard_max_bytes"))
		zt_facts_set(facts, ZT_HAS_DISCARD, "1");
}

static void set_or_clear(struct zt_facts *facts, enum zt_fact_id name, bool present)
{
	if (present || zt_facts_get(facts, name))
		zt_facts_set_number(facts, name, present);
}

void zt_device_read_tunables(const struct zt_device *device, struct zt_facts *facts)
{
	ZT_AUTOFREE char *disk = disk_folder(device);
	bool caches = attribute_is(disk, "queue/write_cache", "write back");

	zt_facts_set_number(facts, ZT_FACT_WRITE_LIMIT, tightest(device, "max_sectors_kb") << 10);
	set_or_clear(facts, ZT_HAS_WRITE_CACHE, caches);
	set_or_clear(facts, ZT_HAS_FUA, caches && zt_device_queue_number(device, "fua"));
}

static void read_queue(struct zt_device *device, const char *disk)
{
	struct zt_facts *facts = &device->facts;

	device->size = read_number(device->sysfs, "size") * ZT_SECTOR_BYTES;
	device->block_size = zt_device_queue_number(device, "logical_block_size");
	device->zoned = !device->partition && holds(disk, "queue/zoned") &&
			!attribute_is(disk, "queue/zoned", "none");
	zt_facts_set_number(facts, ZT_FACT_BLOCK_SIZE, device->block_size);
	zt_device_read_tunables(device, facts);
	if (!device->zoned)
		return;
	device->zone_size = zt_device_queue_number(device, "chunk_sectors") * ZT_SECTOR_BYTES;
	device->zone_count = zt_device_queue_number(device, "nr_zones");
	zt_facts_set_number(facts, ZT_FACT_ZONE_SIZE, device->zone_size);
	zt_facts_set_number(facts, ZT_FACT_ZONES, device->zone_count);
	read_zone_limits(device);
}

static uint64_t identity_of(const struct zt_device *device)
{
	struct stat folder;

	return stat(device->sysfs, &folder) ? 0 : folder.st_ino;
}

int zt_device_check_present(const struct zt_device *device, struct zt_error *err)
{
	/* A removal takes the size away, which fails commands, some time before the folder. */
	bool emptied = device->zoned && device->size && !read_number(device->sysfs, "size");

	if (emptied || identity_of(device) != device->identity)
		return zt_fail(err, -ENODEV, "%s has disappeared", device->path);
	return 0;
}

int zt_device_find(struct zt_device *device, const char *path, struct zt_error *err)
{
	ZT_AUTOFREE char *disk = NULL;
	int ret;

	*device = (struct zt_device){ .block_fd = -1, .generic_fd = -1, .claim_fd = -1 };
	ret = find_folder(device, path, err);
	if (ret)
		return ret;
	device->name = zt_strdup(last_part(device->sysfs));
	device->identity = identity_of(device);
	device->path = node_of(device->sysfs);
	device->dev = read_dev(device->sysfs);
	device->partition = holds(device->sysfs, "partition");
	disk = disk_folder(device);
	read_identity(device, disk);
	read_queue(device, disk);
	return 0;
}

void zt_device_close(struct zt_device *device)
{
	if (!device->name)
		return;
	/* If this is the last reference to a removed namespace, Linux 6.12 uses it after freeing
	 * it. */
	if (device->generic_fd >= 0)
		close(device->generic_fd);
	if (device->block_fd >= 0)
		zbd_close(device->block_fd);
	if (device->claim_fd >= 0)
		close(device->claim_fd);
	free(device->name);
	free(device->path);
	free(device->generic);
	free(device->sysfs);
	free(device->controller);
	free(device->sibling);
	zt_strings_free(&device->lower_names);
	zt_vec_free(&device->lower_devs);
	zt_vec_free(&device->zones);
	zt_facts_free(&device->facts);
	*device = (struct zt_device){ 0 };
}
