// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs the lines that make a device misbehave, and records what the device saw. */
#include "workload/inject/inject.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/blkzoned.h>
#include <nvme/types.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/file.h"
#include "inject/device_record.h"
#include "inject/nvme_commands.h"

/* Its results lie on the caller's stack, because the session may be given up meanwhile. */
bool zt_workload_ask_proxy(struct zt_workload *workload, struct zt_proxy_request request,
			   struct zt_proxy_reply *reply, zt_proxy_events *events)
{
	struct zt_session *session = workload->session;
	ZT_AUTOFREE char *disk = zt_strdup(workload->device->base_name);
	struct zt_error err;
	int ret;

	zt_session_block(session);
	ret = zt_proxy_ask(disk, &request, reply, events, &err);
	zt_session_resume(session);
	/* A driver that does not come back is the kernel's fault, and no mistake of the case. */
	if (ret == -ETIMEDOUT)
		zt_workload_assert(workload, 0, 0, false, "the driver reconnects",
				   "every path that is up is live", err.message);
	return !zt_session_fail(session, ret == -ETIMEDOUT ? -EIO : ret, &err);
}

/*
 * Each path has zone write plugs of its own, and a reset reaches only those of the path that
 * carries it. What an earlier case left on the other path would fail this case's writes there.
 */
int zt_reset_every_path(const struct zt_device *device, struct zt_error *err)
{
	ZT_AUTOFREE char *node = zt_format("/dev/%s", device->base_name);
	bool multipath = zt_facts_has(&device->facts, ZT_HAS_ON_MULTIPATH);
	const struct blk_zone_range all = { 0, zt_queue_number(device->base_name, "nr_zones") *
						       device->zone_size / ZT_SECTOR_BYTES };
	int fd = open(node, O_RDWR | O_CLOEXEC);
	zt_settings policy = { 0 };
	struct zt_error later;
	int ret = 0;

	if (fd < 0)
		return zt_fail_errno(err, "cannot open %s", node);
	if (multipath)
		ret = zt_settings_apply(&policy, device, "device/iopolicy", "round-robin", err);
	for (unsigned int i = 0; !ret && i < (multipath ? ZT_PROXY_MAX_PATHS : 1); i++)
		if (ioctl(fd, BLKRESETZONE, &all))
			ret = zt_fail_errno(err, "cannot reset the zones of %s", node);
	close(fd);
	if (zt_settings_restore(&policy, &later) && !ret)
		ret = zt_fail(err, -EIO, "%s", later.message);
	return ret;
}

int zt_workload_reset_every_path(const struct zt_workload *workload, struct zt_error *err)
{
	if (!zt_facts_has(workload->facts, ZT_HAS_INJECTION) ||
	    !zt_facts_has(workload->facts, ZT_HAS_STACKED) || workload->device->confined)
		return 0;
	return zt_reset_every_path(workload->device, err);
}

/* Whatever the stack is, the report of a zone reaches the proxy with the drive's own number. */
static void find_drive_zone(struct zt_workload *workload, uint32_t zone)
{
	struct zt_proxy_reply reply;
	struct zt_zone_info unused;
	struct zt_error err;
	uint32_t count = 1;
	int ret = zt_block_report(workload->device->block_fd,
				  workload->device->zones.items[zone].sector, &unused, &count);

	if (ret)
		zt_session_fail(
			workload->session,
			zt_fail(&err, ret, "cannot report zone %u: %s", zone, strerror(-ret)),
			&err);
	else if (zt_workload_ask_proxy(workload, (struct zt_proxy_request){ ZT_PROXY_STATE },
				       &reply, NULL))
		*zt_map_at(&workload->injections.drive_zones, zone) = reply.reported_zone;
}

/* The proxy keeps one list of faults for the case and its "on" blocks. */
static struct zt_injections *all_injections(struct zt_workload *workload)
{
	return &(workload->outer ?: workload)->injections;
}

static void find_drive_zones(struct zt_workload *workload)
{
	if (zt_facts_is(workload->facts, ZT_FACT_DRIVER, "dm") &&
	    !workload->injections.drive_zones.count)
		for (uint32_t zone = 0; zone < workload->device->zone_count; zone++)
			if (workload->zones[zone].name)
				find_drive_zone(workload, zone);
}

static uint32_t drive_zone(struct zt_workload *workload, uint32_t zone)
{
	const uint64_t *mapped;

	find_drive_zones(workload);
	mapped = zt_map_find(&workload->injections.drive_zones, zone);
	return mapped ? (uint32_t)*mapped : zone;
}

void zt_workload_begin_injection(struct zt_workload *workload)
{
	if (!zt_facts_has(workload->facts, ZT_HAS_INJECTION))
		return;
	/* Now, so that these reports cannot set off a fault of the case. */
	find_drive_zones(workload);
	zt_workload_ask_proxy(workload, (struct zt_proxy_request){ ZT_PROXY_BEGIN }, NULL, NULL);
}

/* What the kernel rightly logs when a write fails, and when it loses a path and gets it back. */
#define ABORTED_WRITES_LOG "*: zone *: Aborting plugged BIOs"
static const char *const recovery_log[] = {
	"nvme nvme*: starting error recovery",
	"nvme nvme*: I/O tag * timeout",
	"nvme nvme*: queue *: timeout request",
	"nvme nvme*: failed to connect socket: -111",
	"nvme nvme*: failed to send request",
	"nvme nvme*: receive failed:",
	"nvme*n*: failed to revalidate zones",
	"block nvme*: failed to revalidate zoned namespace head",
	"block nvme*: no usable path - requeuing I/O",
	"scsi_debug*: failed to abort command",
	"sd *: Power-on or device reset occurred",
};

void zt_workload_allow_log(struct zt_workload *workload, const struct zt_action *action,
			   const char *glob)
{
	struct zt_event event = { .kind = ZT_EV_LOG_ALLOW, .line = action->place.line };

	zt_session_record_text(workload->session, &event, glob);
}

/*
 * From here to the case's end, commands may wait long, and the driver may send its own as it
 * reconnects. The checks allow both between these two events.
 */
void zt_workload_expect_recovery(struct zt_workload *workload, const struct zt_action *action)
{
	struct zt_event begin = { .kind = ZT_EV_EXEC_BEGIN,
				  .line = action->place.line,
				  .flags = ZT_F_META };

	if (workload->injections.recovery_line)
		return;
	workload->injections.recovery_line = action->place.line;
	for (size_t i = 0; i < ZT_COUNT(recovery_log); i++)
		zt_workload_allow_log(workload, action, recovery_log[i]);
	zt_session_record_text(workload->session, &begin, action->words[-1].rest);
}

/*
 * A retried command can end while the driver is still connecting its other queues. Until it has,
 * it fails reports and passthrough commands at once, unless another path can take them.
 */
void zt_workload_await_only_path(struct zt_workload *workload)
{
	if (workload->injections.recovery_line && zt_facts_has(workload->facts, ZT_HAS_INJECTION) &&
	    !zt_facts_has(workload->facts, ZT_HAS_ON_MULTIPATH) &&
	    !zt_session_stopped(workload->session))
		zt_workload_ask_proxy(workload, (struct zt_proxy_request){ ZT_PROXY_AWAIT }, NULL,
				      NULL);
}

void zt_workload_mark_change(struct zt_workload *workload, const struct zt_action *action,
			     enum zt_kind kind)
{
	struct zt_event event = { .kind = kind, .line = action->place.line };

	if (kind == ZT_EV_EXEC_BEGIN)
		zt_session_record_text(workload->session, &event, action->words[-1].rest);
	else
		zt_session_record(workload->session, &event);
}

static int describe_fault(struct zt_workload *workload, const struct zt_action *action,
			  struct zt_proxy_fault *fault, struct zt_error *err)
{
	const struct zt_injection *injection = &action->injection;
	zt_zone_numbers zones = { 0 };
	int ret = zt_zone_map_find(&workload->zone_map, action, &zones, err);

	*fault = (struct zt_proxy_fault){
		.nth = injection->nth,
		.times = injection->times,
		.effect = injection->effect,
		.status = (uint32_t)injection->status | (injection->retry ? 0 : ZT_PROXY_DNR),
		.amount = injection->amount,
	};
	zt_fault_aim(fault, injection->op);
	if (!ret && (zones.count > ZT_PROXY_MAX_FAULT_ZONES ||
		     all_injections(workload)->armed.count == ZT_PROXY_MAX_FAULTS))
		ret = zt_fail_at(err, &action->place,
				 "a case can inject %u faults, each in %u zones",
				 ZT_PROXY_MAX_FAULTS, ZT_PROXY_MAX_FAULT_ZONES);
	for (size_t i = 0; !ret && i < zones.count; i++)
		fault->zones[fault->zone_count++] = drive_zone(workload, zones.items[i]);
	zt_vec_free(&zones);
	ret = ret
		      ?: zt_formula_value(&action->size, &workload->zone_map.quantities,
					  ZT_MAX_OFFSET, &fault->amount, err);
	if (!ret && action->size.text && fault->amount % workload->device->block_size)
		return zt_fail_at(err, &action->size.place, "%s is not a whole number of blocks",
				  zt_size_label(fault->amount).text);
	return ret;
}

void zt_workload_inject(struct zt_workload *workload, const struct zt_action *action)
{
	const struct zt_injection *injection = &action->injection;
	struct zt_event event = { .kind = ZT_EV_INJECT,
				  .op = injection->op,
				  .status = injection->status,
				  .line = action->place.line };
	struct zt_proxy_request request = { ZT_PROXY_ARM };
	struct zt_error err;

	/* A path error makes the driver fail over. */
	if (injection->effect == ZT_EFFECT_DELAY || injection->effect == ZT_EFFECT_LOSE ||
	    injection->effect == ZT_EFFECT_DISCONNECT || injection->status >> 8 == NVME_SCT_PATH)
		zt_workload_expect_recovery(workload, action);
	if (injection->status && zt_op_writes(injection->op))
		zt_workload_allow_log(workload, action, ABORTED_WRITES_LOG);
	if (injection->function || !zt_facts_has(workload->facts, ZT_HAS_INJECTION))
		zt_workload_arm_injector(workload, action);
	else if (!zt_session_fail(workload->session,
				  describe_fault(workload, action, &request.fault, &err), &err) &&
		 zt_workload_ask_proxy(workload, request, NULL, NULL))
		zt_vec_push(&all_injections(workload)->armed, action);
	workload->injections.used = true;
	zt_session_record_text(workload->session, &event, zt_effect_name(injection->effect));
}

/* The same write again would make the zone empty. zt_device_revive_zones() does that afterwards. */
static void degrade_on_null_blk(struct zt_workload *workload, uint32_t zone, bool offline)
{
	ZT_AUTOFREE char *path =
		zt_format("/sys/kernel/config/nullb/%s/zone_%s", workload->device->name,
			  offline ? "offline" : "readonly");
	ZT_AUTOFREE char *sector =
		zt_format("%" PRIu64, workload->device->zones.items[zone].sector);
	struct zt_error err;

	if (workload->zones[zone].reported.state != (offline ? ZT_ZONE_OFFLINE : ZT_ZONE_READ_ONLY))
		zt_session_fail(workload->session, zt_attribute_write(path, sector, &err), &err);
}

void zt_workload_degrade(struct zt_workload *workload, const struct zt_action *action)
{
	bool offline = action->injection.second_choice;
	zt_zone_numbers zones = { 0 };
	struct zt_error err;

	zt_session_fail(workload->session,
			zt_zone_map_find(&workload->zone_map, action, &zones, &err), &err);
	if (offline)
		zt_workload_read_back(workload, &zones);
	zt_workload_mark_change(workload, action, ZT_EV_EXEC_BEGIN);
	zt_vec_for_each(zone, &zones) {
		if (zt_facts_has(workload->facts, ZT_HAS_INJECTION))
			zt_workload_ask_proxy(
				workload,
				(struct zt_proxy_request){ offline ? ZT_PROXY_OFFLINE
								   : ZT_PROXY_READ_ONLY,
							   drive_zone(workload, *zone) },
				NULL, NULL);
		else
			degrade_on_null_blk(workload, *zone, offline);
		workload->zones[*zone].durable = 0;
		workload->zones[*zone].erased_by = UINT64_MAX;
		if (offline)
			zt_verifier_forget(&workload->verifier, *zone);
	}
	zt_workload_mark_change(workload, action, ZT_EV_EXEC_END);
	workload->audit.plugs_may_be_stale = true;
	zt_workload_report_all(workload, action->place.line);
	zt_vec_free(&zones);
}

void zt_workload_set_path(struct zt_workload *workload, const struct zt_action *action)
{
	zt_workload_expect_recovery(workload, action);
	zt_workload_ask_proxy(workload,
			      (struct zt_proxy_request){ action->injection.second_choice
								 ? ZT_PROXY_PATH_UP
								 : ZT_PROXY_PATH_DOWN,
							 action->choice },
			      NULL, NULL);
}

void zt_workload_never_fired(struct zt_workload *workload, const struct zt_action *action)
{
	struct zt_error err;

	zt_session_fail(workload->session,
			zt_fail_at(&err, &action->place, "the fault never fired: %s",
				   action->injection.function
					   ? "that function allocated nothing"
					   : "no such command reached the device"),
			&err);
}

void zt_workload_disarm(struct zt_workload *workload)
{
	const struct zt_proxy_request request = { ZT_PROXY_DISARM,
						  !!workload->injections.recovery_line };
	struct zt_injections *all = all_injections(workload);
	struct zt_proxy_reply reply;

	zt_workload_disarm_injector(workload);
	/* The end of an "on" block without a fault of its own leaves the case's faults armed. */
	if (!zt_facts_has(workload->facts, ZT_HAS_INJECTION) ||
	    (workload->outer && !workload->injections.used) ||
	    !zt_workload_ask_proxy(workload, request, &reply, NULL))
		return;
	for (size_t i = 0; i < all->armed.count; i++)
		if (!reply.fired[i])
			zt_workload_never_fired(workload, all->armed.items[i]);
	all->armed.count = 0;
}

/* The device's record is in the drive's own sectors. */
static uint32_t drive_dev(const struct zt_device *device)
{
	for (size_t i = 0; i < device->lower_names.count; i++)
		if (!strcmp(device->lower_names.items[i], device->base_name))
			return device->lower_devs.items[i];
	return device->dev;
}

static void collect_record(struct zt_workload *workload)
{
	struct zt_proxy_reply reply = { 0 };
	zt_proxy_events events = { 0 };
	uint32_t dev = drive_dev(workload->device);

	zt_workload_ask_proxy(workload, (struct zt_proxy_request){ ZT_PROXY_END }, &reply, &events);
	zt_vec_for_each(seen, &events) {
		struct zt_event event = zt_event_from_proxy(seen);

		event.dev = dev;
		if (event.text)
			zt_session_record_text(workload->session, &event, event.text);
		else
			zt_session_record(workload->session, &event);
	}
	zt_device_declare_record(workload->facts);
	if (reply.events_lost)
		zt_facts_set_number_named(workload->facts, "lost.device", reply.events_lost);
	zt_vec_free(&events);
}

void zt_workload_end_injection(struct zt_workload *workload)
{
	struct zt_event end = { .kind = ZT_EV_EXEC_END,
				.line = workload->injections.recovery_line,
				.flags = ZT_F_META };

	if (zt_facts_has(workload->facts, ZT_HAS_INJECTION))
		collect_record(workload);
	if (end.line)
		zt_session_record(workload->session, &end);
}
