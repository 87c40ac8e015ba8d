// SPDX-License-Identifier: GPL-2.0-or-later
/* The NVMe I/O commands that the proxy sees, in zonetest's terms. */
#include "inject/nvme_commands.h"

#include <nvme/types.h>

#include "base/alloc.h"
#include "base/units.h"

#define ZONE_SEND nvme_zns_cmd_mgmt_send
#define ALL_ZONES (1U << 8)
#define FUA (1U << 30)
#define STATUS_CODE_MASK 0x7ff

static const struct {
	enum zt_op op;
	uint8_t opcode;
	int action;
} commands[] = {
	{ ZT_OP_FLUSH, nvme_cmd_flush, ZT_PROXY_ANY },
	{ ZT_OP_WRITE, nvme_cmd_write, ZT_PROXY_ANY },
	{ ZT_OP_READ, nvme_cmd_read, ZT_PROXY_ANY },
	{ ZT_OP_WRITE_ZEROES, nvme_cmd_write_zeroes, ZT_PROXY_ANY },
	{ ZT_OP_APPEND, nvme_zns_cmd_append, ZT_PROXY_ANY },
	{ ZT_OP_REPORT, nvme_zns_cmd_mgmt_recv, ZT_PROXY_ANY },
	{ ZT_OP_CLOSE, ZONE_SEND, NVME_ZNS_ZSA_CLOSE },
	{ ZT_OP_FINISH, ZONE_SEND, NVME_ZNS_ZSA_FINISH },
	{ ZT_OP_OPEN, ZONE_SEND, NVME_ZNS_ZSA_OPEN },
	{ ZT_OP_RESET, ZONE_SEND, NVME_ZNS_ZSA_RESET },
	{ ZT_OP_OFFLINE, ZONE_SEND, NVME_ZNS_ZSA_OFFLINE },
};

static const char *const effect_names[] = {
	[ZT_EFFECT_FAIL] = "fail",	 [ZT_EFFECT_FAIL_AFTER] = "fail-after",
	[ZT_EFFECT_PARTIAL] = "partial", [ZT_EFFECT_DELAY] = "delay",
	[ZT_EFFECT_LOSE] = "lose",	 [ZT_EFFECT_LANDED] = "landed",
	[ZT_EFFECT_CORRUPT] = "corrupt", [ZT_EFFECT_DISCONNECT] = "disconnect",
	[ZT_EFFECT_BYTE] = "byte",
};

const char *zt_effect_name(enum zt_proxy_effect effect)
{
	return effect < ZT_COUNT(effect_names) ? effect_names[effect] : NULL;
}

void zt_fault_aim(struct zt_proxy_fault *fault, enum zt_op op)
{
	fault->opcode = ZT_PROXY_IDENTIFY;
	fault->action = ZT_PROXY_ANY;
	for (size_t i = 0; i < ZT_COUNT(commands); i++) {
		if (commands[i].op == op) {
			fault->opcode = commands[i].opcode;
			fault->action = commands[i].action;
		}
	}
}

static enum zt_op op_of(const struct zt_proxy_event *seen)
{
	for (size_t i = 0; i < ZT_COUNT(commands); i++)
		if (commands[i].opcode == seen->opcode &&
		    (commands[i].action == ZT_PROXY_ANY ||
		     commands[i].action == (uint8_t)seen->cdw13))
			return commands[i].op;
	return ZT_OP_OTHER;
}

struct zt_event zt_event_from_proxy(const struct zt_proxy_event *seen)
{
	bool completed = seen->kind == ZT_PROXY_COMPLETED;
	struct zt_event event = {
		.kind = completed ? ZT_EV_DEVICE_COMPLETE : ZT_EV_DEVICE_RECEIVE,
		.time = seen->time,
		.op = op_of(seen),
		.sector = seen->place == ZT_PROXY_NO_PLACE ? ZT_NO_SECTOR
							   : seen->place / ZT_SECTOR_BYTES,
		.bytes = seen->size,
		.queue = seen->queue,
		.cid = seen->command_id,
		.opcode = seen->opcode,
		.text = zt_effect_name(seen->effect),
	};

	if (zt_op_has_extent(event.op) && seen->cdw12 & FUA)
		event.flags |= ZT_F_FUA;
	if (seen->opcode == ZONE_SEND && seen->cdw13 & ALL_ZONES) {
		if (event.op == ZT_OP_RESET)
			event.op = ZT_OP_RESET_ALL;
		else
			event.flags |= ZT_F_ALL;
	}
	if (!completed)
		return event;
	event.status = seen->status & STATUS_CODE_MASK;
	if (seen->status & ZT_PROXY_DNR)
		event.flags |= ZT_F_DO_NOT_RETRY;
	event.landed = event.op == ZT_OP_APPEND && !event.status ? seen->landed / ZT_SECTOR_BYTES
								 : ZT_NO_SECTOR;
	return event;
}
