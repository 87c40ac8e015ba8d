// SPDX-License-Identifier: GPL-2.0-or-later
/* Recovers the order in which a device took requests that were in flight together. */
#include <string.h>

#include "workload/replay.h"

/* The write, still unordered but in flight with the one at @at, that starts at @wp; else @at. */
static size_t find_write_at(const zt_replay_commands *commands, size_t at, uint64_t wp)
{
	uint64_t completed = commands->items[at].completed;
	size_t end = ZT_MIN(commands->count, at + ZT_MAX_DEPTH);

	for (size_t i = at; i < end && (i == at || commands->items[i].issued < completed); i++) {
		const struct zt_access *access = &commands->items[i].access;

		if (zt_op_writes(access->op) && access->sector == wp)
			return i;
	}
	return at;
}

static void move_forward(zt_replay_commands *commands, size_t from, size_t to)
{
	struct zt_replay_command moved = commands->items[from];

	moved.issued = commands->items[to].issued;
	memmove(&commands->items[to + 1], &commands->items[to], (from - to) * sizeof(moved));
	commands->items[to] = moved;
}

void zt_replay_order(zt_replay_commands *commands, const struct zt_device *device,
		     const uint64_t *first_wps)
{
	ZT_AUTOFREE uint64_t *wps = zt_alloc(device->zone_count, sizeof(*wps));
	uint64_t zone_sectors = device->zone_size / ZT_SECTOR_BYTES;

	memcpy(wps, first_wps, device->zone_count * sizeof(*wps));
	for (size_t at = 0; at < commands->count; at++) {
		const struct zt_access *access = &commands->items[at].access;
		uint64_t zone = access->sector / zone_sectors;
		uint64_t start = zone * zone_sectors;
		bool resets = access->op == ZT_OP_RESET;

		for (uint32_t i = 0; access->op == ZT_OP_RESET_ALL && i < device->zone_count; i++)
			wps[i] = i * zone_sectors;
		if (zt_access_is_for_all(access) || access->op == ZT_OP_READ ||
		    access->op == ZT_OP_FLUSH ||
		    device->zones.items[zone].state == ZT_ZONE_CONVENTIONAL)
			continue;
		/* A write at the start may as well have followed the reset of an empty zone. */
		if (!resets || wps[zone] != start)
			move_forward(commands, find_write_at(commands, at, wps[zone]), at);
		if (zt_op_writes(access->op))
			wps[zone] = access->sector + access->bytes / ZT_SECTOR_BYTES;
		else if (access->op == ZT_OP_RESET)
			wps[zone] = start;
		/* The next zone's start is not this zone's to wait for. */
		if (wps[zone] == start + zone_sectors)
			wps[zone] = ZT_NO_SECTOR;
	}
}
