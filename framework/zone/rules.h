/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the zone model knows of a device: its geometry, its limits and its quirks. */
#ifndef ZT_ZONE_RULES_H
#define ZT_ZONE_RULES_H

#include "trace/facts.h"

/* The NVMe statuses that the model gives, whatever the driver. */
enum zt_zone_status {
	ZT_ZS_OK = 0,
	ZT_ZS_INVALID_OPCODE = 0x1,
	ZT_ZS_INVALID_FIELD = 0x2,
	ZT_ZS_OUT_OF_RANGE = 0x80,
	ZT_ZS_INVALID_OPERATION = 0x1b6,
	ZT_ZS_NO_ZRWA = 0x1b7,
	ZT_ZS_BOUNDARY = 0x1b8,
	ZT_ZS_FULL = 0x1b9,
	ZT_ZS_READ_ONLY = 0x1ba,
	ZT_ZS_OFFLINE = 0x1bb,
	ZT_ZS_INVALID_WRITE = 0x1bc,
	ZT_ZS_TOO_MANY_ACTIVE = 0x1bd,
	ZT_ZS_TOO_MANY_OPEN = 0x1be,
	ZT_ZS_INVALID_TRANSITION = 0x1bf,
};

/*
 * Each lets a device do something more. docs/reference/model.md says which device has which. The
 * numbers are sections of the NVMe Zoned Namespace Command Set Specification, revision 1.1.
 */
enum zt_quirk {
	/* Choices that the specification leaves open. */
	ZT_QUIRK_CLOSES_AT_WILL = 1 << 0, /* closes implicitly open zones at any time (A.3.3) */
	ZT_QUIRK_KEEPS_OPEN = 1 << 1, /* at the open limit, refuses and closes none (2.1.1.4.1) */
	ZT_QUIRK_WEARS_OUT = 1 << 2,  /* zones turn read-only or offline by themselves (2.1.1.3) */
	ZT_QUIRK_RACES_UNDEFINED = 1 << 3, /* overlapping actions may do anything (3.4.3) */
	/* QEMU's departures from it. */
	ZT_QUIRK_OPEN_LIMIT_FIRST = 1 << 4, /* gives too-many-open where the limits are equal */
	ZT_QUIRK_CLOSES_IN_VAIN = 1 << 5,   /* closes a zone, then refuses at the active limit */
	ZT_QUIRK_OPEN_ALL_STOPS = 1 << 6,   /* a refused open-all has opened some zones */
	ZT_QUIRK_RESET_SKEWS = 1 << 7,	    /* writes in flight over a reset move the reported wp */
	ZT_QUIRK_KEEPS_ATTRIBUTES = 1 << 8, /* a reset leaves the ZRWA and extension bits set */
	/* Other command sets and drivers. */
	ZT_QUIRK_FINISH_OPENS = 1 << 9,	   /* a finish needs the resources that a write needs */
	ZT_QUIRK_CLOSE_EMPTIES = 1 << 10,  /* closing an unwritten zone makes it empty */
	ZT_QUIRK_IGNORES_IDLE = 1 << 11,   /* an open or close with nothing to do succeeds */
	ZT_QUIRK_GAP_UNREADABLE = 1 << 12, /* a read beyond a zone's capacity fails */
	ZT_QUIRK_HIDDEN_LIMITS = 1 << 13,  /* shares its resources with zones that it hides */
	ZT_QUIRK_ANY_STATUS = 1 << 14, /* the kernel's target, which does not say why it refuses */
	ZT_QUIRK_EMPTY_AT_START = 1 << 15, /* dm, which puts an empty zone's wp at its start */
	ZT_QUIRK_PLACES_APPENDS = 1 << 16, /* zloop, which may issue an append where it lands */
};

/* Sizes are in sectors. A limit of 0 is none, or not known. */
struct zt_zone_rules {
	uint32_t zones;
	uint32_t max_open;
	uint32_t max_active;
	uint32_t quirks;
	uint64_t block;
	uint64_t zone_size;
	uint64_t capacity;
	uint64_t append_limit;
	uint64_t write_limit;
	uint64_t zrwa_size;
	uint64_t zrwa_granule;
	uint64_t granularity; /* of writes; a multiple of the block */
	uint32_t attributes;  /* ZT_F_ZRWA and ZT_F_EXTENSION, where the device has them */
};

#define ZT_MODEL_MAX_ZONES (1U << 22)

/* False if the facts give no usable geometry. */
bool zt_zone_rules_read(struct zt_zone_rules *rules, const struct zt_facts *facts);

/* Whether @status, from NVMe or an errno, comes from the zone rules and not from a fault. */
bool zt_zone_status_is_ruling(const struct zt_zone_rules *rules, int32_t status);
bool zt_zone_status_is_limit(int32_t status);
/* The negative errno that the block layer makes of an NVMe status. */
int32_t zt_zone_status_errno(int32_t status);
/* Whether @observed, from NVMe or an errno, stands for the model's @status. */
bool zt_zone_status_matches(const struct zt_zone_rules *rules, int32_t status, int32_t observed);

#endif
