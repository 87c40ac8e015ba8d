/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which events a recording keeps: blktrace's categories, kinds of event and priority classes. */
#ifndef ZT_RECORD_SELECTION_H
#define ZT_RECORD_SELECTION_H

#include "capture/capture.h"

/* A zeroed selection keeps everything. */
struct zt_selection {
	uint64_t categories; /* enum zt_category */
	uint64_t kinds;	     /* 1 << enum zt_kind; kept beside what the categories keep */
	uint8_t prio_classes;
};

/* Each adds what an option says. Lists are joined by commas. */
int zt_select_categories(struct zt_selection *selection, const char *names, struct zt_error *err);
int zt_select_mask(struct zt_selection *selection, const char *hexadecimal, struct zt_error *err);
/* A kind such as block.issue, or a layer such as nvme. */
int zt_select_kinds(struct zt_selection *selection, const char *names, struct zt_error *err);
/* none, rt, be and idle, or the sum of their bits. */
int zt_select_priorities(struct zt_selection *selection, const char *names, struct zt_error *err);

/* Leaves out the probes that have nothing to give, and has the kernel do the filtering. */
void zt_selection_apply(const struct zt_selection *selection, struct zt_capture_options *options,
			struct zt_capture_filter *filter);
/* Whether the kernel may let through a few events too many, which zt_selection_keeps() tells. */
bool zt_selection_is_rough(const struct zt_selection *selection);
bool zt_selection_keeps(const struct zt_selection *selection, const struct zt_event *event);
/* Sets "filtered" unless everything is kept. */
void zt_selection_facts(const struct zt_selection *selection, struct zt_facts *facts);

#endif
