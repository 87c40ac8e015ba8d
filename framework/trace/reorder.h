/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Restores time order to a stream that is nearly in order, in bounded memory. */
#ifndef ZT_TRACE_REORDER_H
#define ZT_TRACE_REORDER_H

#include <stdbool.h>

#include "trace/event.h"

#define ZT_REORDER_EVENTS (160U << 10)

struct zt_reorder;

/* An event is held until the window is full, or one that is @hold ns younger has come. */
struct zt_reorder *zt_reorder_new(uint64_t hold);
/* Copies the event. Call it only when zt_reorder_take() has nothing to give. */
void zt_reorder_put(struct zt_reorder *reorder, const struct zt_event *event);
/* The oldest event if it is due, or if @draining. Its text holds until the next call. */
bool zt_reorder_take(struct zt_reorder *reorder, struct zt_event *event, bool draining);
/* How many events came too late for their place. */
uint64_t zt_reorder_misplaced(const struct zt_reorder *reorder);
void zt_reorder_free(struct zt_reorder *reorder);

#endif
