// SPDX-License-Identifier: GPL-2.0-or-later
/* Makes and removes device-mapper devices. Init is static, so it has no libdevmapper. */
#include "vm/devices/device_mapper.h"

#include <fcntl.h>
#include <linux/dm-ioctl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/file.h"
#include "base/process.h"
#include "base/units.h"

#define MAX_TARGETS 16

struct dm_message {
	struct dm_ioctl header;
	struct {
		struct dm_target_spec spec;
		char parameters[sizeof((struct zt_dm_row){ 0 }.parameters)];
	} targets[MAX_TARGETS];
};

/* Sends the first @count of @rows as the table. Returns the device's minor number. */
static int ask(unsigned long command, const char *name, uint32_t flags,
	       const struct zt_dm_row *rows, size_t count)
{
	struct dm_message message = {
		.header = { .version = { DM_VERSION_MAJOR },
			    .data_size = sizeof(message),
			    .data_start = offsetof(struct dm_message, targets),
			    .target_count = count,
			    .flags = flags },
	};
	int control = open(ZT_DM_CONTROL, O_RDWR | O_CLOEXEC);
	uint64_t start = 0;
	int ret;

	if (control < 0)
		return -errno;
	snprintf(message.header.name, sizeof(message.header.name), "%s", name);
	for (size_t i = 0; i < count; start += rows[i++].sectors) {
		struct dm_target_spec *spec = &message.targets[i].spec;

		*spec = (struct dm_target_spec){ start, rows[i].sectors,
						 .next = sizeof(*message.targets) };
		memcpy(spec->target_type, rows[i].type, sizeof(rows[i].type));
		memcpy(message.targets[i].parameters, rows[i].parameters,
		       sizeof(rows[i].parameters));
	}
	ret = ioctl(control, command, &message) ? -errno : (int)minor(message.header.dev);
	close(control);
	return ret;
}

static uint64_t sectors_of(const char *node)
{
	ZT_AUTOFREE char *size = zt_attribute_read("/sys/block/%s/size", basename(node));

	return strtoull(size ?: "0", NULL, 10);
}

static void add_row(struct zt_device_request *request, const struct zt_dm_target *target,
		    unsigned long long start, uint64_t sectors)
{
	struct zt_dm_row *row = zt_vec_add(&request->table);

	row->sectors = sectors;
	snprintf(row->type, sizeof(row->type), "%s", target->type);
	snprintf(row->parameters, sizeof(row->parameters), "%s %s %llu %s", target->before ?: "",
		 request->below, start, target->after ?: "");
}

static int add_rows(struct zt_device_request *request, const struct zt_dm_target *target,
		    struct zt_error *err)
{
	uint64_t start = zt_device_setting(request, "from", 0) / ZT_SECTOR_BYTES;
	uint64_t cut = zt_device_setting(request, "cut", 0) / ZT_SECTOR_BYTES;
	uint64_t sectors = sectors_of(request->below);

	if (start >= sectors)
		return zt_fail(err, -ENOENT, "the mapping starts past the end of %s",
			       request->below);
	sectors = zt_device_setting(request, "length", (sectors - start) * ZT_SECTOR_BYTES) /
		  ZT_SECTOR_BYTES;
	if (cut && cut >= sectors)
		return zt_fail(err, -ENOENT, "the cut lies past the end of the mapping");
	if (cut)
		add_row(request, target, start, cut);
	add_row(request, target, start + cut, sectors - cut);
	if (request->table.count > MAX_TARGETS)
		return zt_fail(err, -ENOENT, "a table has at most %d targets", MAX_TARGETS);
	return 0;
}

/* Without DM_SUSPEND_FLAG, DM_DEV_SUSPEND resumes, and that makes a loaded table the live one. */
static int load_table(const char *name, const struct zt_dm_row *rows, size_t count, uint32_t flags)
{
	int ret = ask(DM_TABLE_LOAD, name, 0, rows, count);

	if (ret < 0)
		return ret;
	ret = ask(DM_DEV_SUSPEND, name, flags, NULL, 0);
	/* A table that is refused this late leaves the device suspended. */
	if (ret < 0)
		ask(DM_DEV_SUSPEND, name, flags, NULL, 0);
	return ret;
}

bool zt_dm_has_target(const char *type)
{
	if (access(ZT_DM_CONTROL, F_OK))
		zt_module_load("dm_mod");
	return ask(DM_GET_TARGET_VERSION, type, 0, NULL, 0) >= 0;
}

int zt_dm_create(struct zt_device_request *request, const struct zt_dm_target *target,
		 struct zt_error *err)
{
	int ret = add_rows(request, target, err);

	if (!ret && !zt_dm_has_target(target->type))
		request->absent = zt_format("the kernel lacks CONFIG_%s", target->option);
	if (ret || request->absent || request->more_targets)
		return ret;
	if (!request->handle) {
		ret = ask(DM_DEV_CREATE, request->name, 0, NULL, 0);
		request->handle = ret < 0 ? NULL : zt_strdup(request->name);
	}
	if (ret >= 0)
		ret = load_table(request->name, request->table.items, request->table.count, 0);
	zt_vec_free(&request->table);
	if (ret < 0)
		return zt_fail(err, ret, "cannot map it onto %s: %s", request->below,
			       strerror(-ret));
	free(request->node);
	request->node = zt_format("/dev/dm-%d", ret);
	return 0;
}

int zt_dm_remove(struct zt_device_request *request, struct zt_error *err)
{
	int ret = ask(DM_DEV_REMOVE, request->handle, 0, NULL, 0);

	if (ret == -EBUSY) {
		struct zt_dm_row error = { "error", .sectors = sectors_of(request->node) };

		ret = load_table(request->handle, &error, 1, DM_SKIP_LOCKFS_FLAG);
		if (ret >= 0)
			ret = ask(DM_DEV_REMOVE, request->handle, DM_DEFERRED_REMOVE, NULL, 0);
	}
	return ret < 0 ? zt_fail(err, ret, "device-mapper refused: %s", strerror(-ret)) : 0;
}
