// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads a device's rules from a run's facts, and relates NVMe statuses to errnos. */
#include "zone/rules.h"

#include <nvme/types.h>

#include "base/units.h"
#include "trace/kinds.h"

#define SPECIFIC(code) (NVME_SCT_CMD_SPECIFIC << 8 | (code))
#define MEDIA(code) (NVME_SCT_MEDIA << 8 | (code))

#define ZNS                                                                   \
	(ZT_QUIRK_CLOSES_AT_WILL | ZT_QUIRK_KEEPS_OPEN | ZT_QUIRK_WEARS_OUT | \
	 ZT_QUIRK_RACES_UNDEFINED)
/* It keeps zones open if it is started with zoned.auto_transition=false. */
#define QEMU                                                                         \
	(ZT_QUIRK_KEEPS_OPEN | ZT_QUIRK_OPEN_LIMIT_FIRST | ZT_QUIRK_CLOSES_IN_VAIN | \
	 ZT_QUIRK_OPEN_ALL_STOPS | ZT_QUIRK_RESET_SKEWS | ZT_QUIRK_KEEPS_ATTRIBUTES)
#define NULL_BLK (ZT_QUIRK_FINISH_OPENS | ZT_QUIRK_CLOSE_EMPTIES)
/* At its open limit it closes a zone for a write, but not for an open. */
#define ZLOOP (ZT_QUIRK_CLOSE_EMPTIES | ZT_QUIRK_KEEPS_OPEN | ZT_QUIRK_PLACES_APPENDS)
#define SCSI_DEBUG (ZT_QUIRK_CLOSE_EMPTIES | ZT_QUIRK_IGNORES_IDLE | ZT_QUIRK_GAP_UNREADABLE)
#define ZBC                                                                                \
	(SCSI_DEBUG | ZT_QUIRK_CLOSES_AT_WILL | ZT_QUIRK_KEEPS_OPEN | ZT_QUIRK_WEARS_OUT | \
	 ZT_QUIRK_FINISH_OPENS)

static uint32_t quirks_of_drive(const struct zt_facts *facts)
{
	enum zt_fact_id driver =
		zt_facts_get(facts, ZT_FACT_BASE_DRIVER) ? ZT_FACT_BASE_DRIVER : ZT_FACT_DRIVER;

	if (zt_facts_is(facts, driver, "nvme") && zt_facts_has(facts, ZT_HAS_QEMU))
		return QEMU;
	/* sysfs presents it as some drive, but the controller behind it calls itself QEMU. */
	if (zt_facts_is(facts, driver, "nvme") && zt_facts_has(facts, ZT_HAS_QEMU_QUIRKS))
		return QEMU | ZT_QUIRK_CLOSES_AT_WILL | ZT_QUIRK_WEARS_OUT;
	/* null_blk does the zone rules behind the proxy, and behind a guest's own target. */
	if (zt_facts_has(facts, ZT_HAS_INJECTION) ||
	    (zt_facts_is(facts, ZT_FACT_MODEL, "Linux") && zt_facts_get(facts, ZT_FACT_QEMU)))
		return NULL_BLK;
	if (zt_facts_is(facts, driver, "nvme"))
		return ZNS;
	if (zt_facts_is(facts, driver, "null_blk"))
		return NULL_BLK;
	/* Before it had limits, it closed a zone after each write that it refused. */
	if (zt_facts_is(facts, driver, "zloop"))
		return ZLOOP |
		       (zt_condition_holds("kernel<7.1", facts) ? ZT_QUIRK_CLOSES_AT_WILL : 0);
	if (zt_facts_is(facts, driver, "scsi"))
		return zt_facts_is(facts, ZT_FACT_MODEL, "scsi_debug") ? SCSI_DEBUG : ZBC;
	/* Any of those may lie behind an unknown driver. */
	/* NOLINTNEXTLINE(misc-redundant-expression): the two sets overlap. */
	return ZBC | QEMU | ZT_QUIRK_HIDDEN_LIMITS;
}

static uint32_t quirks_of(const struct zt_facts *facts)
{
	bool mapped =
		zt_facts_has(facts, ZT_HAS_STACKED) && !zt_facts_is(facts, ZT_FACT_DRIVER, "nvme");
	bool target = zt_facts_is(facts, ZT_FACT_MODEL, "Linux") &&
		      !zt_facts_has(facts, ZT_HAS_INJECTION);

	return quirks_of_drive(facts) |
	       (mapped ? ZT_QUIRK_HIDDEN_LIMITS | ZT_QUIRK_EMPTY_AT_START : 0) |
	       (target ? ZT_QUIRK_ANY_STATUS | ZT_QUIRK_OPEN_ALL_STOPS : 0);
}

static uint64_t sectors_of(const struct zt_facts *facts, enum zt_fact_id name)
{
	return zt_facts_number(facts, name) / ZT_SECTOR_BYTES;
}

bool zt_zone_rules_read(struct zt_zone_rules *rules, const struct zt_facts *facts)
{
	uint64_t zones = zt_facts_number(facts, ZT_FACT_ZONES);

	*rules = (struct zt_zone_rules){
		.zones = zones,
		.max_open = zt_facts_number(facts, ZT_FACT_MAX_OPEN),
		.max_active = zt_facts_number(facts, ZT_FACT_MAX_ACTIVE),
		.quirks = quirks_of(facts),
		.block = ZT_MAX(sectors_of(facts, ZT_FACT_BLOCK_SIZE), 1),
		.zone_size = sectors_of(facts, ZT_FACT_ZONE_SIZE),
		.capacity = sectors_of(facts, ZT_FACT_ZONE_CAPACITY),
		.append_limit = sectors_of(facts, ZT_FACT_APPEND_LIMIT),
		.write_limit = sectors_of(facts, ZT_FACT_WRITE_LIMIT),
		.zrwa_size = sectors_of(facts, ZT_FACT_ZRWA_SIZE),
		.zrwa_granule = sectors_of(facts, ZT_FACT_ZRWA_GRANULE),
		.attributes = (zt_facts_has(facts, ZT_HAS_ZRWA) ? ZT_F_ZRWA : 0) |
			      (zt_facts_has(facts, ZT_HAS_ZDE) ? ZT_F_EXTENSION : 0),
	};
	rules->granularity = ZT_MAX(sectors_of(facts, ZT_FACT_WRITE_GRANULARITY), rules->block);
	if (!rules->capacity)
		rules->capacity = rules->zone_size;
	return zones && zones <= ZT_MODEL_MAX_ZONES && rules->zone_size &&
	       rules->zone_size <= UINT32_MAX && rules->capacity <= rules->zone_size;
}

bool zt_zone_status_is_limit(int32_t status)
{
	return status == ZT_ZS_TOO_MANY_ACTIVE || status == ZT_ZS_TOO_MANY_OPEN ||
	       status == -EOVERFLOW || status == -ETOOMANYREFS;
}

bool zt_zone_status_is_ruling(const struct zt_zone_rules *rules, int32_t status)
{
	if (status == NVME_SC_INTERNAL)
		return rules->quirks & ZT_QUIRK_ANY_STATUS;
	if (status < 0)
		return status == -EIO || status == -EREMOTEIO || zt_zone_status_is_limit(status);
	return status <= ZT_ZS_INVALID_FIELD || status == ZT_ZS_OUT_OF_RANGE ||
	       (status >= ZT_ZS_INVALID_OPERATION && status <= ZT_ZS_INVALID_TRANSITION);
}

int32_t zt_zone_status_errno(int32_t status)
{
	switch (status) {
	case ZT_ZS_OK:
		return 0;
	case ZT_ZS_INVALID_OPCODE:
	case ZT_ZS_INVALID_FIELD:
	case NVME_SC_INVALID_NS:
	case SPECIFIC(NVME_SC_BAD_ATTRIBUTES):
		return -EOPNOTSUPP;
	case ZT_ZS_OUT_OF_RANGE:
	case NVME_SC_CMD_INTERRUPTED:
	case NVME_SC_NS_NOT_READY:
		return -EREMOTEIO;
	case NVME_SC_CAP_EXCEEDED:
		return -ENOSPC;
	case NVME_SC_RESERVATION_CONFLICT:
		return -EBADE;
	case SPECIFIC(NVME_SC_READ_ONLY):
	case MEDIA(NVME_SC_WRITE_FAULT):
	case MEDIA(NVME_SC_READ_ERROR):
	case MEDIA(NVME_SC_COMPARE_FAILED):
	case MEDIA(NVME_SC_ACCESS_DENIED):
	case MEDIA(NVME_SC_UNWRITTEN_BLOCK):
		return -ENODATA;
	case SPECIFIC(NVME_SC_INVALID_PI):
	case MEDIA(NVME_SC_GUARD_CHECK):
	case MEDIA(NVME_SC_APPTAG_CHECK):
	case MEDIA(NVME_SC_REFTAG_CHECK):
		return -EILSEQ;
	case NVME_SCT_PATH << 8 | NVME_SC_HOST_PATH_ERROR:
		return -ENOLINK;
	case ZT_ZS_TOO_MANY_ACTIVE:
		return -EOVERFLOW;
	case ZT_ZS_TOO_MANY_OPEN:
		return -ETOOMANYREFS;
	default:
		return -EIO;
	}
}

bool zt_zone_status_matches(const struct zt_zone_rules *rules, int32_t status, int32_t observed)
{
	if (rules->quirks & ZT_QUIRK_ANY_STATUS && status &&
	    (observed == NVME_SC_INTERNAL || observed == ZT_ZS_INVALID_TRANSITION ||
	     observed == -EIO))
		return true;
	if (observed >= 0)
		return observed == status;
	/* Drivers agree on the errnos of the two limits only. */
	if (!status || zt_zone_status_is_limit(status) || zt_zone_status_is_limit(observed))
		return observed == zt_zone_status_errno(status);
	return true;
}
