/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A block device as sysfs and its identify data describe it, and its zones. */
#ifndef ZT_DEVICE_DEVICE_H
#define ZT_DEVICE_DEVICE_H

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/vec.h"
#include "trace/facts.h"
#include "trace/kinds.h"

/* io_uring's BLOCK_URING_CMD_ZONE_RESET_ALL, which older headers lack. */
#define ZT_URING_RESET_ALL 0x1201U

struct zt_zone_info {
	uint64_t sector;
	uint64_t sectors;
	uint64_t capacity; /* in sectors */
	uint64_t wp;	   /* ZT_NO_SECTOR where the state gives it no meaning */
	uint32_t flags;	   /* ZT_F_ZRWA, ZT_F_EXTENSION */
	uint8_t state;	   /* enum zt_zone_state */
};

typedef ZT_VEC(struct zt_zone_info) zt_zone_infos;

/* Zone numbers, both included. */
struct zt_zone_range {
	uint32_t first;
	uint32_t last;
};

/* The limits that a drive states itself. 0 is no limit. */
struct zt_own_limits {
	bool known;
	uint32_t max_open;
	uint32_t max_active;
	uint64_t append; /* bytes */
	uint64_t zone_size;
};

/* Sizes are bytes. */
struct zt_device {
	/* From zt_device_find(). */
	char *name;	   /* nvme0n1 */
	char *path;	   /* the block node */
	char *generic;	   /* the NVMe generic node, or NULL */
	char *sysfs;	   /* its folder there */
	uint64_t identity; /* the folder's inode: a new device may get the same name */
	char *controller;  /* the folder of its NVMe controller (the first path's), or NULL */
	uint32_t dev;	   /* ZT_DEV() */
	uint32_t nsid;
	bool zoned;
	bool partition;
	uint64_t size;
	uint32_t block_size;
	uint64_t zone_size;
	uint32_t zone_count;
	/* Every device below it, the lowest first: multipath paths, and what dm maps to. */
	zt_strings lower_names;
	ZT_VEC(uint32_t) lower_devs; /* a hidden path has no number, and is 0 here */
	/* The drive at the bottom, or the device itself. Empty if it maps to several drives. */
	char base_name[64];
	/* What sysfs says. Opening it adds what only a report or identify data can tell. */
	struct zt_facts facts;

	/* From zt_device_open(). */
	int block_fd;	/* O_DIRECT; -1 until then */
	int generic_fd; /* -1 without passthrough */
	int claim_fd;
	uint32_t metadata_size;
	uint8_t pi_type;
	bool pi_first;
	uint8_t pi_size;    /* of one block's protection information */
	uint8_t guard_size; /* 0 for a format that neither the kernel nor zonetest checks */
	bool extended_lba;  /* the metadata travels inside each block */
	struct zt_own_limits own;
	zt_zone_infos zones; /* as last reported by zt_device_report() */

	/* From zt_device_claim(). */
	bool writable;
	bool confined; /* to fewer zones than it has */
	struct zt_zone_range allowed;
	char *sibling; /* a namespace on the same controller that the claim does not cover, or NULL
			*/
};

/*
 * @path is a block node, an NVMe generic node, a link to either, or a name such as nvme0n1. Reads
 * sysfs only, and takes any block device. On failure there is nothing to free.
 */
int zt_device_find(struct zt_device *device, const char *path, struct zt_error *err);
/* Fails with -ENODEV if the device that was found has been removed. */
int zt_device_check_present(const struct zt_device *device, struct zt_error *err);
/* Fails if a node in /dev has the device's name but leads to another, as it can in a container. */
int zt_device_check_nodes(const struct zt_device *device, struct zt_error *err);
/* Frees it, and gives up the claim. */
void zt_device_close(struct zt_device *device);
/* Opens a zoned device to read; zt_device_claim() does this itself. */
int zt_device_open(struct zt_device *device, bool to_write, struct zt_error *err);
/* Refreshes device->zones through the block layer. */
int zt_device_report(struct zt_device *device, struct zt_error *err);
/* One BLKREPORTZONE for up to *@count zones from @sector, on a descriptor from zbd_open(). */
int zt_block_report(int fd, uint64_t sector, struct zt_zone_info *zones, uint32_t *count);
/* Sets the facts that queue settings can change. */
void zt_device_read_tunables(const struct zt_device *device, struct zt_facts *facts);
/* A number in the queue folder of any block device, hidden or not; 0 if absent. */
uint64_t zt_queue_number(const char *device_name, const char *name);
/* A number in the queue's sysfs folder; 0 if absent. */
uint64_t zt_device_queue_number(const struct zt_device *device, const char *name);

/* Whether the write pointer means something in this state. */
static inline bool zt_state_has_wp(uint8_t state)
{
	return state >= ZT_ZONE_EMPTY && state <= ZT_ZONE_CLOSED;
}

/* Whether the zone is sequential and can be written. */
static inline bool zt_zone_is_usable(const struct zt_zone_info *zone)
{
	return zt_state_has_wp(zone->state) || zone->state == ZT_ZONE_FULL;
}

#endif
