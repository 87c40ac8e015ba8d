// SPDX-License-Identifier: GPL-2.0-or-later
/* Injects faults through the kernel's own fault injection, which "zonetest build --debug" has. */
#include <inttypes.h>
#include <unistd.h>

#include "base/file.h"
#include "inject/injectors.h"
#include "zone/rules.h"

#define DEBUGFS "/sys/kernel/debug"
#define BIOS DEBUGFS "/fail_make_request"
#define SLAB DEBUGFS "/failslab"
#define MAX_SYMBOL_BYTES (64U << 20)
#define DEEPEST_STACK 32

static int set(const char *folder, const char *name, uint64_t value, struct zt_error *err)
{
	ZT_AUTOFREE char *path = zt_format("%s/%s", folder, name);
	ZT_AUTOFREE char *text = zt_format("%" PRIu64, value);

	return zt_attribute_write(path, text, err);
}

static int start(const char *folder, const struct zt_injection *fault, struct zt_error *err)
{
	if (set(folder, "verbose", 0, err) || set(folder, "times", fault->times, err))
		return -EIO;
	return set(folder, "probability", 100, err);
}

static bool stop(const char *folder, const struct zt_injection *fault)
{
	struct zt_error ignored;
	int ret = set(folder, "probability", 0, &ignored);
	ZT_AUTOFREE char *left = zt_attribute_read("%s/times", folder);

	return !ret && left && strtoull(left, NULL, 10) < fault->times;
}

/* fail_make_request ends a bio with EIO as it enters the block layer. A report has no bio. */
static bool can_fail_bio(const struct zt_device *device, const struct zt_injection *fault,
			 enum zt_route route)
{
	return fault->effect == ZT_EFFECT_FAIL && !fault->retry && route == ZT_ROUTE_BLOCK &&
	       fault->op != ZT_OP_NONE && fault->op != ZT_OP_REPORT && fault->op != ZT_OP_OTHER &&
	       zt_zone_status_errno(fault->status) == -EIO && zt_is_folder(BIOS);
}

static int arm_bio(const struct zt_device *device, const struct zt_injection *fault,
		   struct zt_error *err)
{
	return set(device->sysfs, "make-it-fail", 1, err) ?: start(BIOS, fault, err);
}

static bool disarm_bio(const struct zt_device *device, const struct zt_injection *fault)
{
	struct zt_error ignored;

	set(device->sysfs, "make-it-fail", 0, &ignored);
	return stop(BIOS, fault);
}

const struct zt_injector zt_bio_injector = { can_fail_bio, arm_bio, disarm_bio };

/* The NVMe driver replaces the status of a command that the device has carried out. */
static char *nvme_folder(const struct zt_device *device)
{
	return zt_format(DEBUGFS "/%s/fault_inject", device->name);
}

static bool can_replace_status(const struct zt_device *device, const struct zt_injection *fault,
			       enum zt_route route)
{
	ZT_AUTOFREE char *folder = nvme_folder(device);

	return fault->effect == ZT_EFFECT_FAIL_AFTER && zt_is_folder(folder);
}

static int arm_status(const struct zt_device *device, const struct zt_injection *fault,
		      struct zt_error *err)
{
	ZT_AUTOFREE char *folder = nvme_folder(device);

	if (set(folder, "status", (uint64_t)fault->status, err) ||
	    set(folder, "dont_retry", !fault->retry, err))
		return -EIO;
	return start(folder, fault, err);
}

static bool disarm_status(const struct zt_device *device, const struct zt_injection *fault)
{
	ZT_AUTOFREE char *folder = nvme_folder(device);

	return stop(folder, fault);
}

const struct zt_injector zt_nvme_status_injector = { can_replace_status, arm_status,
						     disarm_status };

/* A function ends where the next symbol starts. The kernel is slow to list them, so that is kept.
 */
static bool find_function(const char *name, uint64_t *first, uint64_t *end)
{
	static struct zt_text symbols;
	struct zt_error ignored;
	const char *at;

	if (!symbols.length && zt_file_read("/proc/kallsyms", MAX_SYMBOL_BYTES, &symbols, &ignored))
		return false;
	for (at = zt_text_str(&symbols); (at = strstr(at, name)); at++)
		if (at - symbols.data > 2 && at[-1] == ' ' && (at[-2] == 't' || at[-2] == 'T') &&
		    strchr("\t\n", at[strlen(name)]))
			break;
	while (at && at > symbols.data && at[-1] != '\n')
		at--;
	*first = at ? strtoull(at, NULL, 16) : 0;
	*end = UINT64_MAX;
	for (at = symbols.data; *first && at; at = strchr(at + 1, '\n')) {
		uint64_t address = strtoull(at, NULL, 16);

		if (address > *first)
			*end = ZT_MIN(*end, address);
	}
	return *first;
}

static bool can_fail_allocation(const struct zt_device *device, const struct zt_injection *fault,
				enum zt_route route)
{
	uint64_t first, end;

	return fault->function && !access(SLAB "/require-start", W_OK) &&
	       find_function(fault->function, &first, &end);
}

static int arm_allocation(const struct zt_device *device, const struct zt_injection *fault,
			  struct zt_error *err)
{
	uint64_t first, end;

	if (!find_function(fault->function, &first, &end))
		return zt_fail(err, -ENOENT, "the kernel has no function %s", fault->function);
	if (set(SLAB, "require-start", first, err) || set(SLAB, "require-end", end, err) ||
	    set(SLAB, "stacktrace-depth", DEEPEST_STACK, err) ||
	    set(SLAB, "ignore-gfp-wait", 0, err))
		return -EIO;
	return start(SLAB, fault, err);
}

static bool disarm_allocation(const struct zt_device *device, const struct zt_injection *fault)
{
	return stop(SLAB, fault);
}

const struct zt_injector zt_allocation_injector = { can_fail_allocation, arm_allocation,
						    disarm_allocation };
