// SPDX-License-Identifier: GPL-2.0-or-later
/* Indexes a trace by command and request. */
#include "trace/storage.h"

void zt_trace_index(struct zt_trace *trace)
{
	zt_trace_sort(trace);
}
