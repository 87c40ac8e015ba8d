// SPDX-License-Identifier: GPL-2.0-or-later
/* Starts and stops the kernel's own tracers around a case. None is offered yet. */
#include "capture/witness.h"

int zt_witness_check(const char *declaration, const struct zt_place *place, struct zt_error *err)
{
	return *declaration ? 0 : zt_fail_at(err, place, "name the witness");
}

void zt_witness_facts(const char *device, struct zt_facts *facts)
{
}

int zt_witnesses_start(struct zt_witnesses **witnesses, const zt_strings *declarations,
		       const char *device, struct zt_facts *facts, struct zt_error *err)
{
	*witnesses = NULL;
	if (declarations->count)
		return zt_fail(err, -ENOTSUP, "cannot capture through %s", declarations->items[0]);
	return 0;
}

int zt_witnesses_stop(struct zt_witnesses *witnesses, zt_event_sink sink, void *context,
		      struct zt_facts *facts, struct zt_error *err)
{
	return 0;
}
