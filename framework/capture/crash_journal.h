/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Saves a case's last events from a kernel that dies. Nothing can run in such a guest, but the host
 * can still read its memory. So the guest copies each event into a journal whose pages never move,
 * and tells the host in advance where the journal and the BPF ring lie.
 */
#ifndef ZT_CAPTURE_CRASH_JOURNAL_H
#define ZT_CAPTURE_CRASH_JOURNAL_H

#include "base/units.h"
#include "capture/ring.h"
#include "trace/trace.h"

/* The journal keeps this many of the last events, and cuts long texts. */
#define ZT_JOURNAL_EVENTS 16384U

/* Physical page numbers. */
typedef ZT_VEC(uint64_t) zt_page_frames;

struct zt_crash_journal;

/* In the guest. The functions that take a journal do nothing for NULL. */
int zt_crash_journal_open(struct zt_crash_journal **opened, struct zt_error *err);
/* Adds the pages of the journal and of @ring. It adds none if the kernel does not tell. */
void zt_crash_journal_locate(struct zt_crash_journal *journal, const struct zt_ring *ring,
			     zt_page_frames *frames);
void zt_crash_journal_clear(struct zt_crash_journal *journal);
/* Any thread may call this. */
void zt_crash_journal_add(struct zt_crash_journal *journal, const struct zt_event *event);
void zt_crash_journal_close(struct zt_crash_journal *journal);

/* On the host. Adds the journal's events, and those that were still in the ring. */
void zt_crash_journal_recover(const zt_page_frames *frames,
			      bool (*read_page)(const void *context, uint64_t frame, void *page),
			      const void *context, struct zt_trace *trace);

#endif
