// SPDX-License-Identifier: GPL-2.0-or-later
/* Which geometry and which guest each workload gets. */
#include "explore/geometries.h"

#include "base/text.h"

#define LONGEST_STAY 16

/*
 * A guest has only one SCSI disk and one number of CPUs, so there are two guests. Each list has an
 * odd length, so that every geometry meets the witnesses, which come with every second workload.
 */
static const struct {
	const char *turns;
	const char *drivers;
	unsigned int cpus;
	uint64_t workloads;
} usual[] = {
	{ "tiny default faulty null_blk-short-zone tiny scsi-512e dm-crypt tiny multipath zrwa "
	  "faulty tiny dm-linear 512 conventional tiny zde null_blk-emulated metadata nvme-loop dm-two-targets",
	  "default multipath null_blk-emulated scsi-512e dm-linear", 0, 84 },
	{ "tiny scsi-gaps dm-stack unlimited tight dm-on-multipath null_blk faulty-dm one-queue "
	  "no-write-cache dm-on-null_blk faulty-single no-write-zeroes",
	  "unlimited dm-on-multipath null_blk scsi-gaps dm-stack", 4, 39 },
};

void zt_guest_plans_usual(zt_guest_plans *plans, bool may_choose_cpus)
{
	for (size_t i = 0; i < ZT_COUNT(usual); i++) {
		struct zt_guest_plan *plan = zt_vec_add(plans);

		zt_strings_split(&plan->turns, usual[i].turns, " ");
		zt_strings_split(&plan->drivers, usual[i].drivers, " ");
		plan->cpus = may_choose_cpus ? usual[i].cpus : 0;
		plan->workloads = usual[i].workloads;
	}
}

void zt_guest_plans_of(zt_guest_plans *plans, const zt_strings *geometries)
{
	struct zt_guest_plan *plan = zt_vec_add(plans);

	if (geometries->count < 2) {
		zt_strings_add(&plan->turns, "");
		return;
	}
	zt_vec_for_each(name, geometries) {
		/* In a case, a file's path would start in the case's folder. */
		ZT_AUTOFREE char *path =
			zt_ends_with(*name, ".geometry") ? realpath(*name, NULL) : NULL;

		zt_strings_add(&plan->turns, path ?: *name);
		zt_strings_add(&plan->drivers, path ?: *name);
	}
	if (plan->turns.count % 2 == 0)
		zt_strings_add(&plan->turns, plan->drivers.items[0]);
}

/* A short run should meet every guest, and a long one should seldom boot. So the stays grow. */
const struct zt_guest_plan *zt_guest_plan_for(const zt_guest_plans *plans, uint64_t number)
{
	for (uint64_t factor = 1; plans->count > 1; factor = ZT_MIN(2 * factor, LONGEST_STAY)) {
		zt_vec_for_each(plan, plans) {
			if (number <= plan->workloads * factor)
				return plan;
			number -= plan->workloads * factor;
		}
	}
	return plans->items;
}

void zt_guest_plans_free(zt_guest_plans *plans)
{
	zt_vec_for_each(plan, plans) {
		zt_strings_free(&plan->turns);
		zt_strings_free(&plan->drivers);
	}
	zt_vec_free(plans);
}
