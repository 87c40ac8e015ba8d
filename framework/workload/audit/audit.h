/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What every case is checked for without asking: the kernel's view of the device against the
 * device's own, and that nothing was left behind. It happens outside the capture, so that its own
 * I/O is in no trace. The results are facts, which check/invariants/device.c judges.
 */
#ifndef ZT_WORKLOAD_AUDIT_AUDIT_H
#define ZT_WORKLOAD_AUDIT_AUDIT_H

#include "device/device.h"

/* A kernel that reports more zones than were asked for must fail the case, and not corrupt us. */
#define ZT_SPARE_ZONES 256U

/* Set the first two members and zero the rest. */
struct zt_audit {
	const struct zt_device *device;
	struct zt_facts *facts;
	/* The zones to look at. The case sets this to cover those that it names. */
	struct zt_zone_range zones;
	/* Set if a zone write plug may rightly hold a wrong write pointer. */
	bool plugs_may_be_stale;

	uint64_t sectors_read;
	uint64_t sectors_written;
	uint64_t append_limit;
};

/* Before the capture starts. */
void zt_audit_begin(struct zt_audit *audit);
/* After it has stopped, with no command in flight. */
void zt_audit_end(struct zt_audit *audit);

/* The rest is for the files of this folder. */

/* Keeps the first mismatch of each kind. @fact is one of the ZT_FACT_*_EXPECTED. */
ZT_PRINTF(4, 5)
void zt_audit_mismatch(struct zt_audit *audit, enum zt_fact_id fact, const char *expected,
		       const char *observed, ...);
void zt_audit_limits(struct zt_audit *audit);
void zt_audit_reports(struct zt_audit *audit);
void zt_audit_leftovers(struct zt_audit *audit);

#endif
