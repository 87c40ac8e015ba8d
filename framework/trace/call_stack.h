/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The layout of a kernel call stack in the text of a crash event. */
#ifndef ZT_TRACE_CALL_STACK_H
#define ZT_TRACE_CALL_STACK_H

#include "base/text.h"
#include "base/vec.h"

/* Appends @lead and then "callee < caller < ...", or nothing if there is no frame. */
void zt_call_stack_print(struct zt_text *out, const char *lead, const zt_strings *frames);

#endif
