// SPDX-License-Identifier: GPL-2.0-or-later
/* zonefs: its super block, the file of each zone, and what a mount must show. */
#include <endian.h>
#include <inttypes.h>
#include <libzbd/zbd.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/file.h"
#include "trace/schema.h"
#include "workload/filesystem/filesystem.h"

#define CRC32_POLYNOMIAL 0xedb88320U
#define FEATURE_AGGR_CNV 1
#define FEATURES_OWNER_AND_MODE 0xe
/* No defaults, so that a mount which ignores the super block shows. */
#define OWNER 7
#define GROUP 9
#define MODE 0666
/* A look at a file costs an inode, and a drive can have very many. */
#define MOST_FILES 1024U

struct super_block {
	uint32_t magic;
	uint32_t crc;
	char label[64];
	uint8_t uuid[16];
	uint64_t features;
	uint32_t uid;
	uint32_t gid;
	uint32_t mode;
	uint8_t reserved[3988];
};

static uint32_t crc_of(const void *data, size_t size)
{
	uint32_t crc = UINT32_MAX;

	for (size_t i = 0; i < size; i++) {
		crc ^= ((const uint8_t *)data)[i];
		for (int bit = 0; bit < 8; bit++)
			crc = crc >> 1 ^ (crc & 1 ? CRC32_POLYNOMIAL : 0);
	}
	return crc;
}

int zt_zonefs_format(const struct zt_device *device, bool aggregated)
{
	ZT_AUTOFREE struct super_block *super = aligned_alloc(sizeof(*super), sizeof(*super));

	if (!super)
		return -ENOMEM;
	*super = (struct super_block){
		.magic = htole32(ZONEFS_MAGIC),
		.features = htole64(FEATURES_OWNER_AND_MODE | (aggregated ? FEATURE_AGGR_CNV : 0)),
		.uid = htole32(OWNER),
		.gid = htole32(GROUP),
		.mode = htole32(MODE),
	};
	super->crc = htole32(crc_of(super, sizeof(*super)));
	if (pwrite(device->block_fd, super, sizeof(*super), 0) < 0)
		return -errno;
	if (device->zones.items[0].state == ZT_ZONE_CONVENTIONAL)
		return 0;
	return zbd_finish_zones(device->block_fd, 0, (off_t)device->zone_size) ? -errno : 0;
}

static bool is_conventional(const struct zt_workload *workload, uint32_t zone)
{
	return workload->device->zones.items[zone].state == ZT_ZONE_CONVENTIONAL;
}

/* With aggr_cnv, neighbouring conventional zones make one file. Zone 0 holds the super block. */
static bool starts_file(const struct zt_workload *workload, uint32_t zone)
{
	return zone == 1 || zone == workload->device->zone_count || !workload->mount.aggregated ||
	       !is_conventional(workload, zone) || !is_conventional(workload, zone - 1);
}

/* Files are numbered among those of their type. */
static struct zt_file file_of(const struct zt_workload *workload, uint32_t zone)
{
	const struct zt_zone_info *zones = workload->device->zones.items;
	bool conventional = is_conventional(workload, zone);
	struct zt_file file = { .zone = zone };
	uint32_t number = 0;

	while (!starts_file(workload, zone))
		zone--;
	for (uint32_t i = 1; i < zone; i++)
		number += is_conventional(workload, i) == conventional && starts_file(workload, i);
	file.path =
		zt_format("%s/%s/%u", workload->mount.folder, conventional ? "cnv" : "seq", number);
	file.sector = zones[zone].sector;
	do {
		file.capacity += zones[zone++].capacity;
	} while (!starts_file(workload, zone));
	return file;
}

int zt_workload_find_file(const struct zt_workload *workload, const struct zt_action *action,
			  uint32_t zone, struct zt_file *file, struct zt_error *err)
{
	if (!workload->mount.mounted || strcmp(workload->mount.type, "zonefs") != 0 || !zone)
		return zt_fail_at(err, &action->place, "%s",
				  zone ? "'file' needs a line 'mount zonefs' before it"
				       : "zone 0 holds the super block, and has no file");
	*file = file_of(workload, zone);
	return 0;
}

void zt_workload_check_file(struct zt_workload *workload, const struct zt_action *action,
			    uint32_t zone, uint64_t size)
{
	ZT_AUTOFREE char *what =
		zt_format("file of zone %s", zt_workload_zone_label(workload, zone).text);
	ZT_AUTOFREE char *expected = NULL, *observed = NULL;
	struct zt_error err;
	struct zt_file file;
	struct stat seen;

	if (zt_session_fail(workload->session,
			    zt_workload_find_file(workload, action, zone, &file, &err), &err))
		return;
	if (is_conventional(workload, zone))
		size = file.capacity * ZT_SECTOR_BYTES;
	expected = zt_format("size %" PRIu64 ", %" PRIu64 " blocks", size, file.capacity);
	observed = stat(file.path, &seen) ? zt_strdup(strerror(errno))
					  : zt_format("size %" PRId64 ", %" PRId64 " blocks",
						      seen.st_size, seen.st_blocks);
	zt_workload_assert(workload, action->place.line, 0, !strcmp(expected, observed), what,
			   expected, observed);
	free(file.path);
}

/* Sums over all files. Sizes are in bytes. */
struct totals {
	uint64_t files[2]; /* sequential, conventional */
	uint64_t capacity;
	uint64_t size;
	uint64_t held; /* sequential files that the case holds open */
	uint64_t active;
};

/* What a fresh mount must make of a zone. It takes the data of a read-only zone for lost. */
static char *flaw_at_mount(const struct zt_zone_info *zone, const struct zt_file *file,
			   const struct stat *seen)
{
	bool worn = zone->state == ZT_ZONE_READ_ONLY || zone->state == ZT_ZONE_OFFLINE;
	uint64_t sectors = zt_state_has_wp(zone->state) ? zone->wp - zone->sector : file->capacity;

	if (zone->state == ZT_ZONE_IMPLICIT || zone->state == ZT_ZONE_EXPLICIT)
		return zt_format("the mount has left the zone of %s open", file->path);
	if ((uint64_t)seen->st_size == (worn ? 0 : sectors * ZT_SECTOR_BYTES) &&
	    seen->st_mode == (S_IFREG | (worn ? 0 : MODE)))
		return NULL;
	return zt_format("%s has size %" PRId64 " and mode %o, but its zone is %s with wp=%" PRId64,
			 file->path, seen->st_size, seen->st_mode, zt_state_name(zone->state),
			 (int64_t)zone->wp);
}

/* explicit-open does not open the zone of a file that was full at its open, even after a reset. */
static bool is_opened(const struct zt_workload *workload, const struct zt_file *file)
{
	struct zt_zone_info zone;
	uint32_t count = 1;

	return workload->mount.opens_zones &&
	       (zt_block_report(workload->device->block_fd, file->sector, &zone, &count) ||
		zone.state != ZT_ZONE_EMPTY);
}

static char *add_file(const struct zt_workload *workload, uint32_t zone, bool fresh,
		      struct totals *totals)
{
	struct zt_file file = file_of(workload, zone);
	ZT_AUTOFREE char *path = file.path;
	uint64_t capacity = file.capacity * ZT_SECTOR_BYTES;
	bool conventional = is_conventional(workload, zone);
	bool held = !conventional && zt_map_find(&workload->mount.held, zone);
	struct stat seen;

	if (stat(path, &seen))
		return zt_format("%s: %s", path, strerror(errno));
	if (seen.st_uid != OWNER || seen.st_gid != GROUP ||
	    (uint64_t)seen.st_blocks != file.capacity)
		return zt_format("%s has the owner %u:%u, and %" PRId64 " blocks", path,
				 seen.st_uid, seen.st_gid, seen.st_blocks);
	totals->files[conventional]++;
	totals->capacity += capacity;
	totals->size += seen.st_size;
	totals->held += held;
	totals->active += seen.st_mode & S_IWUSR && (uint64_t)seen.st_size < capacity &&
			  (seen.st_size || (held && is_opened(workload, &file)));
	return fresh ? flaw_at_mount(&workload->zones[zone].reported, &file, &seen) : NULL;
}

static char *compare(const char *what, uint64_t observed, uint64_t expected)
{
	return observed == expected
		       ? NULL
		       : zt_format("%s is %" PRId64 ", and not %" PRIu64, what, observed, expected);
}

static char *compare_listing(const char *top, const char *name, uint64_t expected)
{
	ZT_AUTOFREE char *folder = zt_format("%s/%s", top, name);
	ZT_AUTOFREE char *what = zt_format("the number of entries in %s", folder);
	zt_strings names = { 0 };
	struct zt_error absent;
	size_t count;

	zt_folder_list(folder, &names, &absent);
	count = names.count;
	zt_strings_free(&names);
	return compare(what, count, expected);
}

static char *compare_counter(const struct zt_device *device, const char *name, uint64_t expected)
{
	ZT_AUTOFREE char *text = zt_attribute_read("/sys/fs/zonefs/%s/%s", device->name, name);

	return text ? compare(name, strtoll(text, NULL, 10), expected)
		    : zt_format("sysfs has no %s", name);
}

char *zt_zonefs_find_flaw(const struct zt_workload *workload, bool fresh)
{
	const struct zt_device *device = workload->device;
	const char *top = workload->mount.folder;
	struct totals totals = { 0 };
	char *flaw = NULL;
	struct statfs whole;
	uint64_t folders;

	for (uint32_t zone = 1; !flaw && zone < ZT_MIN(device->zone_count, MOST_FILES); zone++)
		if (starts_file(workload, zone))
			flaw = add_file(workload, zone, fresh, &totals);
	if (flaw || device->zone_count > MOST_FILES)
		return flaw;
	if (statfs(top, &whole))
		return zt_format("statfs: %s", strerror(errno));
	folders = !!totals.files[0] + !!totals.files[1];
	flaw = compare_listing(top, "", folders);
	flaw = flaw ?: compare_listing(top, "seq", totals.files[0]);
	flaw = flaw ?: compare_listing(top, "cnv", totals.files[1]);
	flaw = flaw
		       ?: compare("the block size", whole.f_bsize,
				  zt_facts_number(workload->facts, ZT_FACT_WRITE_GRANULARITY));
	flaw = flaw ?: compare("the total space", whole.f_blocks * whole.f_bsize, totals.capacity);
	flaw = flaw
		       ?: compare("the free space", whole.f_bfree * whole.f_bsize,
				  totals.capacity - totals.size);
	flaw = flaw
		       ?: compare("the number of inodes", whole.f_files,
				  totals.files[0] + totals.files[1] + folders);
	flaw = flaw ?: compare_counter(device, "nr_wro_seq_files", totals.held);
	flaw = flaw ?: compare_counter(device, "nr_active_seq_files", totals.active);
	flaw = flaw
		       ?: compare_counter(device, "max_wro_seq_files",
					  zt_device_queue_number(device, "max_open_zones"));
	return flaw
		       ?: compare_counter(device, "max_active_seq_files",
					  zt_device_queue_number(device, "max_active_zones"));
}
