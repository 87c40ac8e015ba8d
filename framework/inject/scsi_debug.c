// SPDX-License-Identifier: GPL-2.0-or-later
/* Injects faults through scsi_debug's file "error" in debugfs, which came with Linux 6.7. */
#include <unistd.h>

#include "base/file.h"
#include "inject/injectors.h"
#include "zone/rules.h"

#define TIME_OUT 0
#define FAIL_COMMAND 2
#define CHECK_CONDITION 2

/* sd sends the 16-byte commands to a zoned disk. */
static const uint8_t opcodes[ZT_OP_COUNT] = {
	[ZT_OP_READ] = 0x88,  [ZT_OP_WRITE] = 0x8a,  [ZT_OP_FLUSH] = 0x91,
	[ZT_OP_OPEN] = 0x94,  [ZT_OP_CLOSE] = 0x94,  [ZT_OP_FINISH] = 0x94,
	[ZT_OP_RESET] = 0x94, [ZT_OP_REPORT] = 0x95, [ZT_OP_OTHER] = 0x12,
};

/* The sense key and codes that the SCSI layer treats as NVMe's driver treats the fault's status. */
static const char *sense_of(const struct zt_injection *fault)
{
	int32_t error = zt_zone_status_errno(fault->status);

	if (fault->retry)
		return "0xb 0x0 0x0"; /* Aborted Command */
	/* sd gives EIO for whatever goes wrong with a report. */
	if (fault->op == ZT_OP_REPORT && error != -EIO)
		return NULL;
	switch (error) {
	case -ENODATA:
		return "0x3 0x14 0x0"; /* Medium Error: recorded entity not found */
	case -ETOOMANYREFS:
		return "0x7 0x55 0xe"; /* Data Protect: insufficient zone resources */
	case -EIO:
		return "0x4 0x44 0x0"; /* Hardware Error: internal target failure */
	default:
		return NULL;
	}
}

static char *error_file(const struct zt_device *device)
{
	ZT_AUTOFREE char *link = zt_format("/sys/block/%s/device", device->name);
	ZT_AUTOFREE char *folder = realpath(link, NULL);

	return zt_format("/sys/kernel/debug/scsi_debug/%s/error", folder ? basename(folder) : "-");
}

static int type_of(const struct zt_injection *fault)
{
	return fault->effect == ZT_EFFECT_LOSE ? TIME_OUT : FAIL_COMMAND;
}

static bool can(const struct zt_device *device, const struct zt_injection *fault,
		enum zt_route route)
{
	ZT_AUTOFREE char *path = error_file(device);

	if (!opcodes[fault->op] || access(path, W_OK))
		return false;
	/* Without a write cache, no flush reaches the disk. */
	if (fault->op == ZT_OP_FLUSH && !zt_facts_has(&device->facts, ZT_HAS_WRITE_CACHE))
		return false;
	return fault->effect == ZT_EFFECT_LOSE ||
	       (fault->effect == ZT_EFFECT_FAIL && sense_of(fault));
}

/* A negative count goes up by one for each command that it strikes. */
static int arm(const struct zt_device *device, const struct zt_injection *fault,
	       struct zt_error *err)
{
	ZT_AUTOFREE char *path = error_file(device);
	ZT_AUTOFREE char *rule =
		zt_format("%d -%u %#x 0 0 %#x %s", type_of(fault), fault->times, opcodes[fault->op],
			  CHECK_CONDITION, fault->status ? sense_of(fault) : "");

	return zt_attribute_write(path, rule, err);
}

static bool disarm(const struct zt_device *device, const struct zt_injection *fault)
{
	ZT_AUTOFREE char *path = error_file(device);
	ZT_AUTOFREE char *rules = zt_attribute_read("%s", path);
	ZT_AUTOFREE char *unused =
		zt_format("\n%d\t-%u\t%#x", type_of(fault), fault->times, opcodes[fault->op]);
	ZT_AUTOFREE char *removal = zt_format("- %d %#x", type_of(fault), opcodes[fault->op]);
	struct zt_error ignored;

	return !zt_attribute_write(path, removal, &ignored) && rules && !strstr(rules, unused);
}

const struct zt_injector zt_scsi_debug_injector = { can, arm, disarm };
