// SPDX-License-Identifier: GPL-2.0-or-later
/* The layout of a kernel call stack in the text of a crash event. */
#include "trace/call_stack.h"

#define FRAMES_PER_LINE 4

void zt_call_stack_print(struct zt_text *out, const char *lead, const zt_strings *frames)
{
	for (size_t i = 0; i < frames->count; i++) {
		const char *link = i % FRAMES_PER_LINE ? " < " : "\n  < ";

		zt_text_printf(out, "%s%s", i ? link : lead, frames->items[i]);
	}
}
