/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a case and the NVMe/TCP proxy of the geometry "faulty" say to each other, on a Unix socket
 * in the guest. Each request gets a reply, which event_count events follow. Places and sizes are in
 * bytes, and times in nanoseconds of CLOCK_MONOTONIC.
 */
#ifndef ZT_INJECT_PROXY_PROTOCOL_H
#define ZT_INJECT_PROXY_PROTOCOL_H

#include <stdint.h>

#include "base/vec.h"

/* A socket in here is named after the subsystem's NQN. */
#define ZT_PROXY_SOCKETS "/run/zonetest/proxy"
#define ZT_PROXY_MAX_PATHS 2U
#define ZT_PROXY_MAX_FAULTS 64U
#define ZT_PROXY_MAX_FAULT_ZONES 64U
#define ZT_PROXY_ANY (-1)
/* Statuses are as in a passthrough CQE, so this is the do-not-retry bit. */
#define ZT_PROXY_DNR 0x4000U
/* Of a command from QEMU's trace, where that does not tell. */
#define ZT_PROXY_NO_PLACE UINT64_MAX

enum zt_proxy_effect {
	ZT_EFFECT_NONE,
	ZT_EFFECT_FAIL,	      /* changes nothing, and answers with the status */
	ZT_EFFECT_FAIL_AFTER, /* carries the command out, and answers with the status */
	ZT_EFFECT_PARTIAL,    /* writes the first amount bytes, and answers with the status */
	ZT_EFFECT_DELAY,      /* carries it out at once, and answers after amount nanoseconds */
	ZT_EFFECT_LOSE,	      /* neither carries it out nor answers */
	ZT_EFFECT_LANDED,     /* says that an append landed amount bytes into its zone */
	ZT_EFFECT_CORRUPT,    /* inverts the first 16 bytes that are read or written */
	ZT_EFFECT_DISCONNECT, /* carries it out, and closes its connection in place of an answer */
	ZT_EFFECT_BYTE,	      /* sets byte amount >> 8 of the answer's data to amount & 0xff */
};

/* In place of an I/O opcode: the Identify of the namespace's zones. */
#define ZT_PROXY_IDENTIFY 0x106U

struct zt_proxy_fault {
	uint32_t opcode; /* of the NVMe I/O command */
	int32_t action;	 /* of Zone Management Send, or ZT_PROXY_ANY */
	/* The zones by number. Without any, every command with the opcode matches. */
	uint32_t zone_count;
	uint32_t zones[ZT_PROXY_MAX_FAULT_ZONES];
	/* It strikes the nth matching command from now, and those after it: times in all. */
	uint32_t nth;
	uint32_t times;
	uint32_t effect;
	uint32_t status;
	uint64_t amount;
};

enum zt_proxy_action {
	ZT_PROXY_BEGIN,	    /* does as END, and then records events */
	ZT_PROXY_ARM,	    /* fault; faults are numbered from 0 in the order of arming */
	ZT_PROXY_READ_ONLY, /* number is a zone */
	ZT_PROXY_OFFLINE,
	ZT_PROXY_PATH_DOWN, /* number is a path, from 0 */
	ZT_PROXY_PATH_UP,
	ZT_PROXY_SAVE,	    /* notes what a power cut would leave now; number is the seed */
	ZT_PROXY_ROLL_BACK, /* leaves only that */
	ZT_PROXY_POWER_CUT, /* drops every connection, and then does both */
	/*
	 * Tells how often each fault fired, disarms all, and raises every path. number is 1 if the
	 * driver may have reconnected.
	 */
	ZT_PROXY_DISARM,
	ZT_PROXY_STATE, /* changes nothing */
	ZT_PROXY_AWAIT, /* the same, but the client waits for the driver to reconnect */
	/* Does as DISARM, empties the degraded zones, and sends the events. */
	ZT_PROXY_END,
};

struct zt_proxy_request {
	uint32_t action;
	uint64_t number;
	struct zt_proxy_fault fault;
};

struct zt_proxy_reply {
	int32_t error; /* 0, or a negative errno with a message */
	char message[200];
	uint32_t paths;
	uint32_t paths_up;
	uint32_t paths_connected; /* of those that are up, how many the driver has I/O queues on */
	uint64_t reported_zone;	  /* where the last zone report started */
	uint32_t fired[ZT_PROXY_MAX_FAULTS];
	uint32_t event_count;
	uint32_t events_lost;
};

enum zt_proxy_event_kind {
	ZT_PROXY_RECEIVED,
	ZT_PROXY_COMPLETED,
};

/* A completion repeats the fields of its command. */
struct zt_proxy_event {
	uint64_t time;
	uint8_t kind;
	uint8_t path;
	uint8_t opcode;
	uint8_t effect;
	uint16_t queue;
	uint16_t command_id;
	uint32_t cdw12;
	uint32_t cdw13;
	uint64_t place; /* from the starting LBA */
	uint64_t size;	/* of a read, write, append or write zeroes */
	uint16_t status;
	uint64_t landed;
};

typedef ZT_VEC(struct zt_proxy_event) zt_proxy_events;

/* An absurd LBA must not wrap around into a real zone, so it ends up at this sector or beyond. */
#define ZT_ABSURD_SECTOR (1ULL << 53)

static inline uint64_t zt_proxy_place(uint64_t lba, uint64_t block_size)
{
	return ZT_MIN(lba, INT64_MAX / block_size) * block_size;
}

#endif
