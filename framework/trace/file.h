/* SPDX-License-Identifier: GPL-2.0-or-later */
/* zonetest's own trace file. */
#ifndef ZT_TRACE_FILE_H
#define ZT_TRACE_FILE_H

#include <stdbool.h>
#include <stdio.h>

#include "trace/source.h"

struct zt_writer;

/* The caller owns @stream. Events may come somewhat out of time order: the reader sorts them. */
struct zt_writer *zt_writer_start(FILE *stream, const struct zt_facts *facts);
/* A zt_event_sink for a writer. */
int zt_writer_add(void *context, const struct zt_event *event);
/* Makes all that was added readable, should the writer then be killed. */
int zt_writer_flush(struct zt_writer *writer);
/* Adds @facts, marks the file whole and frees the writer. A file without the mark is incomplete. */
int zt_writer_finish(struct zt_writer *writer, const struct zt_facts *facts);

#define ZT_FILE_MAGIC "ZONETEST"
#define ZT_FILE_MAGIC_BYTES 8

/* Reads on from just after the magic, so that a pipe works. Owns @stream, also on failure. */
int zt_file_source(FILE *stream, const char *name, struct zt_source **source, struct zt_error *err);

#endif
