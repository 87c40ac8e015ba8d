// SPDX-License-Identifier: GPL-2.0-or-later
/* Chooses and arms an injector for a fault that the proxy cannot give. */
#include "inject/injectors.h"
#include "workload/inject/inject.h"

static const struct zt_injector *const injectors[] = {
	&zt_scsi_debug_injector,
	&zt_nvme_status_injector,
	&zt_bio_injector,
	&zt_allocation_injector,
};

static bool names_whole_zone(const struct zt_action *action)
{
	return action->zones.count == 1 && !action->zones.items->first.text;
}

/* The next line, if its first command is sure to be the one that the fault is meant for. */
static const struct zt_action *find_target(const struct zt_case *test,
					   const struct zt_action *action,
					   const struct zt_facts *facts)
{
	const struct zt_injection *fault = &action->injection;
	const struct zt_action *next = action + 1;

	if (action == zt_vec_last(&test->script->actions) || fault->nth != 1 ||
	    !zt_conditions_hold(&next->when, facts))
		return NULL;
	if (next->kind == ZT_DO_RESCAN && (fault->op == ZT_OP_REPORT || fault->op == ZT_OP_OTHER))
		return action->zones.count ? NULL : next;
	if (next->kind != ZT_DO_COMMAND || next->op != fault->op || fault->op == ZT_OP_OTHER)
		return NULL;
	if (action->zones.count &&
	    (!names_whole_zone(action) || !names_whole_zone(next) ||
	     action->zones.items->declaration != next->zones.items->declaration))
		return NULL;
	/* After a failure for good, a second one would strike whatever comes next. */
	return fault->times == 1 || fault->retry || fault->effect == ZT_EFFECT_LOSE ? next : NULL;
}

static const struct zt_injector *find_injector(const struct zt_workload *workload,
					       const struct zt_action *action)
{
	const struct zt_action *target = find_target(workload->test, action, workload->facts);

	if (!target && !action->injection.function)
		return NULL;
	for (size_t i = 0; i < ZT_COUNT(injectors); i++)
		if (injectors[i]->can(workload->device, &action->injection,
				      zt_action_route(target ?: action, workload->variant->route)))
			return injectors[i];
	return NULL;
}

const char *zt_workload_fault_needs(const struct zt_workload *paper, const struct zt_action *action)
{
	/* The kernel's injectors would work on a real drive too. */
	if ((action->kind == ZT_DO_INJECT || action->kind == ZT_DO_DEGRADE ||
	     action->kind == ZT_DO_PATH || action->kind == ZT_DO_POWER_CUT) &&
	    !zt_facts_get(paper->facts, ZT_FACT_QEMU))
		return "a throwaway guest, because it injects a fault";
	if (action->kind != ZT_DO_INJECT ||
	    (zt_facts_has(paper->facts, ZT_HAS_INJECTION) && !action->injection.function) ||
	    find_injector(paper, action))
		return NULL;
	return action->injection.function
		       ? "a kernel with CONFIG_FAILSLAB and the function that 'inject' names"
		       : "has:injection, or a driver or kernel that can give this fault";
}

void zt_workload_disarm_injector(struct zt_workload *workload)
{
	struct zt_injections *injections = &workload->injections;

	if (injections->injector &&
	    !injections->injector->disarm(workload->device, &injections->injector_line->injection))
		zt_workload_never_fired(workload, injections->injector_line);
	injections->injector = NULL;
}

void zt_workload_arm_injector(struct zt_workload *workload, const struct zt_action *action)
{
	const struct zt_injector *injector = find_injector(workload, action);
	struct zt_error err;

	zt_workload_disarm_injector(workload);
	/* Or else the read-back before a reset would meet the fault. */
	zt_workload_read_back(workload, NULL);
	if (zt_session_fail(workload->session,
			    injector ? injector->arm(workload->device, &action->injection, &err)
				     : zt_fail_at(&err, &action->place,
						  "this device cannot give the fault"),
			    &err))
		return;
	workload->injections.injector = injector;
	workload->injections.injector_line = action;
}
