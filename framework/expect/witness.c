// SPDX-License-Identifier: GPL-2.0-or-later
/* Holds the kernel's own tracers against BPF and the workload. */
#include "expect/judges.h"

void zt_judge_witnesses(const struct zt_trace *trace, struct zt_verdict *verdict)
{
	zt_vec_for_each(fact, &trace->facts.all) {
		struct zt_claim claim = { "witness.unknown", fact->name, .broken = true };

		if (zt_starts_with(fact->name, "witness."))
			zt_verdict_add(verdict, &claim,
				       "a witness that can be judged\nthis one cannot");
	}
}
