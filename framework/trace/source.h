/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A stream of events in time order, whatever format they are read from. */
#ifndef ZT_TRACE_SOURCE_H
#define ZT_TRACE_SOURCE_H

#include "base/error.h"
#include "trace/event.h"
#include "trace/facts.h"

/* Each format embeds this in its reader. */
struct zt_source {
	/* 1 with an event, whose text holds until the next call; 0 at the end; or an error. */
	int (*next)(struct zt_source *source, struct zt_event *event, struct zt_error *err);
	/* Frees the facts too. */
	void (*close)(struct zt_source *source);
	/* Whole only at the end: the loss counters and "incomplete" come last. */
	struct zt_facts facts;
	/* A caller that sorts for itself may set this first, and spare the source the work. */
	bool any_order;
};

#endif
