// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds or makes each geometry's device, and links its name to it. */
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <linux/dm-ioctl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/file.h"
#include "base/units.h"
#include "vm/init/init.h"

#define NULL_BLK_FOLDER "/sys/kernel/config/nullb"
#define DM_CONTROL "/dev/mapper/control"

/* A disk's node appears, and then opens, a moment after its sysfs folder. */
static char *node_if_ready(const char *disk)
{
	ZT_AUTOFREE char *size = zt_attribute_read("/sys/block/%s/size", disk);
	char *node = zt_format("/dev/%s", disk);
	int fd = size && strcmp(size, "0") != 0 ? open(node, O_RDONLY | O_CLOEXEC) : -1;

	if (fd >= 0) {
		close(fd);
		return node;
	}
	free(node);
	return NULL;
}

static bool is_namespace(const char *disk, const char *wanted)
{
	ZT_AUTOFREE char *serial = zt_attribute_read("/sys/block/%s/device/serial", disk);
	ZT_AUTOFREE char *nsid = zt_attribute_read("/sys/block/%s/nsid", disk);
	ZT_AUTOFREE char *own = zt_format("%s/%s", serial ? serial : "", nsid ? nsid : "");
	ZT_AUTOFREE char *generic = zt_format("/dev/ng%s", disk + strlen("nvme"));

	return !strcmp(own, wanted) && !access(generic, F_OK);
}

/* @wanted is "SERIAL/NSID". Device names follow the order of probing, which varies. */
static char *find_namespace(const char *wanted)
{
	char *node = NULL;
	glob_t disks;

	if (!glob("/sys/block/nvme*", 0, NULL, &disks))
		for (size_t i = 0; !node && i < disks.gl_pathc; i++)
			if (is_namespace(basename(disks.gl_pathv[i]), wanted))
				node = node_if_ready(basename(disks.gl_pathv[i]));
	globfree(&disks);
	return node;
}

static char *await_namespace(const char *serial, int nsid, struct zt_error *err)
{
	ZT_AUTOFREE char *wanted = zt_format("%s/%d", serial, nsid);

	zt_error_set(err, NULL, "the kernel did not bring up namespace %d of '%s'", nsid, serial);
	return init_await(find_namespace, wanted);
}

static char *find_disk(const char *pattern)
{
	ZT_AUTOFREE char *folder = init_first_match(pattern);

	return folder ? node_if_ready(basename(folder)) : NULL;
}

static char *make_nvme(const struct zt_geometry *geometry, struct zt_error *err)
{
	return await_namespace(geometry->name, 1, err);
}

static char *make_scsi_debug(const struct zt_geometry *geometry, struct zt_error *err)
{
	zt_error_set(err, NULL, "the kernel did not bring up the scsi_debug disk");
	return init_await(find_disk, "/sys/bus/pseudo/devices/*/host*/target*/*/block/*");
}

static int set_attribute(const char *folder, const char *setting, struct zt_error *err)
{
	int length = (int)strcspn(setting, "=");
	ZT_AUTOFREE char *path = zt_format("%s/%.*s", folder, length, setting);

	return zt_attribute_write(path, setting + length + 1, err);
}

static char *make_null_blk(const struct zt_geometry *geometry, struct zt_error *err)
{
	/* Disks take their folder's name; the module's own count from nullb0. */
	static int number = 100;
	ZT_AUTOFREE char *folder = zt_format(NULL_BLK_FOLDER "/nullb%d", number++);
	int ret = zt_folder_make(folder, err);

	for (size_t i = 0; !ret && i < geometry->settings.count; i++)
		ret = set_attribute(folder, geometry->settings.items[i], err);
	if (ret || set_attribute(folder, "power=1", err))
		return NULL;
	zt_error_set(err, NULL, "null_blk did not make the disk of '%s'", geometry->name);
	return node_if_ready(basename(folder));
}

struct dm_request {
	struct dm_ioctl header;
	struct dm_target_spec target;
	char parameters[128];
};

static char *make_dm_linear(const struct zt_geometry *geometry, struct zt_error *err)
{
	/* The last one, without a flag, resumes. */
	static const unsigned long steps[] = { DM_DEV_CREATE, DM_TABLE_LOAD, DM_DEV_SUSPEND };
	ZT_AUTOFREE char *below = await_namespace(geometry->name, 1, err);
	int control = below ? open(DM_CONTROL, O_RDWR | O_CLOEXEC) : -1;
	struct dm_request request;
	int ret = 0;

	if (control < 0)
		return NULL;
	for (size_t i = 0; !ret && i < ZT_COUNT(steps); i++) {
		request = (struct dm_request){
			.header = { .version = { DM_VERSION_MAJOR },
				    .data_size = sizeof(request),
				    .data_start = offsetof(struct dm_request, target),
				    .target_count = 1 },
			.target = { .length = (geometry->size - geometry->map_start) /
					      ZT_SECTOR_BYTES,
				    .target_type = "linear" },
		};
		snprintf(request.header.name, sizeof(request.header.name), "%s", geometry->name);
		snprintf(request.parameters, sizeof(request.parameters), "%s %llu", below,
			 geometry->map_start / ZT_SECTOR_BYTES);
		if (ioctl(control, steps[i], &request))
			ret = zt_fail_errno(err, "cannot map '%s' onto %s", geometry->name, below);
	}
	close(control);
	return ret ? NULL : zt_format("/dev/dm-%u", minor(request.header.dev));
}

static const struct driver {
	const char *needs[2][2]; /* a path that shows a part of the kernel, and its option */
	char *(*make)(const struct zt_geometry *geometry, struct zt_error *err);
} drivers[] = {
	[ZT_DRIVER_NVME] = { { { "/sys/bus/pci/drivers/nvme", "BLK_DEV_NVME" } }, make_nvme },
	[ZT_DRIVER_NULL_BLK] = { { { NULL_BLK_FOLDER, "BLK_DEV_NULL_BLK" } }, make_null_blk },
	[ZT_DRIVER_SCSI_DEBUG] = { { { "/sys/bus/pseudo/drivers/scsi_debug", "SCSI_DEBUG" },
				     { "/sys/bus/scsi/drivers/sd", "BLK_DEV_SD" } },
				   make_scsi_debug },
	[ZT_DRIVER_DM_LINEAR] = { { { "/sys/bus/pci/drivers/nvme", "BLK_DEV_NVME" },
				    { DM_CONTROL, "BLK_DEV_DM" } },
				  make_dm_linear },
};

static const char *missing_option(const struct zt_geometry *geometry)
{
	const struct driver *driver = &drivers[geometry->driver];

	for (size_t i = 0; i < ZT_COUNT(driver->needs) && driver->needs[i][0]; i++)
		if (access(driver->needs[i][0], F_OK))
			return driver->needs[i][1];
	if (geometry->multipath && access("/sys/module/nvme_core/parameters/multipath", F_OK))
		return "NVME_MULTIPATH";
	return NULL;
}

/* Frees @node, which is NULL if @err is filled. */
static int link_name(const char *name, const char *suffix, char *node, struct zt_error *err)
{
	ZT_AUTOFREE char *link = zt_format(ZT_GEOMETRY_LINKS "/%s%s", name, suffix);
	int ret = node ? 0 : -ENODEV;

	if (node && symlink(node, link))
		ret = zt_fail_errno(err, "cannot make %s", link);
	free(node);
	return ret;
}

static int make_device(const struct zt_geometry *geometry, struct zt_error *err)
{
	const char *missing = missing_option(geometry);
	int ret;

	if (missing) {
		ZT_AUTOFREE char *path = zt_format(ZT_GEOMETRY_LINKS "/%s.absent", geometry->name);
		ZT_AUTOFREE char *reason = zt_format("the kernel lacks CONFIG_%s\n", missing);

		return zt_file_write(path, reason, strlen(reason), err);
	}
	ret = link_name(geometry->name, "", drivers[geometry->driver].make(geometry, err), err);
	if (ret || !geometry->conventional_size)
		return ret;
	return link_name(geometry->name, "-conventional", await_namespace(geometry->name, 2, err),
			 err);
}

int init_make_devices(const zt_geometries *geometries, struct zt_error *err)
{
	int ret = zt_folder_make(ZT_GEOMETRY_LINKS, err);

	for (size_t i = 0; !ret && i < geometries->count; i++)
		ret = make_device(&geometries->items[i], err);
	return ret;
}
