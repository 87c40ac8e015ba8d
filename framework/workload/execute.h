/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Carries out one variant of a case on a device, and leaves the workload's own record. */
#ifndef ZT_WORKLOAD_EXECUTE_H
#define ZT_WORKLOAD_EXECUTE_H

#include "case/case.h"
#include "device/guard.h"
#include "trace/event.h"

/* Adds route, scheduler, and the has:program:X and has:filesystem:X that the case asks about. */
void zt_workload_add_facts(const struct zt_case *test, const struct zt_variant *variant,
			   const struct zt_device *device, struct zt_facts *facts);
/*
 * Adds a sentence for each reason to skip the variant: unmet requirements, written or implied by
 * its commands, a missing scheduler, too few zones, and what cannot keep to --zones. It does not
 * look at isolated or at the geometry. @facts are the run's: the device's, the kernel's and the
 * probes'. It calls zt_workload_add_facts() on them.
 */
void zt_workload_skips(const struct zt_case *test, const struct zt_variant *variant,
		       struct zt_device *device, struct zt_facts *facts, zt_strings *reasons);

struct zt_workload;

/*
 * Before capture starts: resets every zone that the claim allows, and applies the scheduler and the
 * queue settings. Updates the @facts that these change. The arguments must outlive the workload.
 * On failure the settings are restored and there is nothing to free.
 */
int zt_workload_prepare(struct zt_workload **result, const struct zt_case *test,
			const struct zt_variant *variant, struct zt_device *device,
			struct zt_facts *facts, struct zt_error *err);
/*
 * Runs the steps. @sink is called from other threads, one call at a time, and never after the
 * return. Events of different threads may come out of time order. With no sink, there is no record.
 *
 * Returns 0 whatever the commands' results were: the record is judged later. After @deadline (as
 * zt_now()) it returns -ETIME if the commands in flight then end. If they do not, it returns
 * -ETIMEDOUT, after a cmd.stuck for each that is stuck; the device may be unusable then. The
 * same goes for -EDEADLK, after a crash event for a program that cannot be killed. Any other
 * error means that the run could not be carried out.
 */
int zt_workload_execute(struct zt_workload *workload, uint64_t deadline, zt_event_sink sink,
			void *context, struct zt_error *err);
/* Safe in a signal handler. From now on, execution starts no command and fails with -EINTR. */
void zt_workload_interrupt(void);
/*
 * After capture stops: restores the settings and frees the workload. Fails with -EBUSY if that has
 * to wait for a stuck command.
 */
int zt_workload_restore(struct zt_workload *workload, struct zt_error *err);

#endif
