// SPDX-License-Identifier: GPL-2.0-or-later
/* Tells a trace's format from its first bytes, and starts the reader for it. */
#include "format/open.h"

#include <string.h>

#include "trace/file.h"

int zt_source_open(const char *path, struct zt_source **source, struct zt_error *err)
{
	char magic[ZT_FILE_MAGIC_BYTES];
	FILE *stream = strcmp(path, "-") ? fopen(path, "re") : stdin;

	if (!stream)
		return zt_fail_errno(err, "%s", path);
	if (fread(magic, sizeof(magic), 1, stream) == 1 &&
	    !memcmp(magic, ZT_FILE_MAGIC, sizeof(magic)))
		return zt_file_source(stream, path, source, err);
	fclose(stream);
	return zt_fail(err, -EINVAL, "%s: not a trace", path);
}

int zt_trace_open(struct zt_trace *trace, const char *path, struct zt_error *err)
{
	struct zt_source *source;
	int ret = zt_source_open(path, &source, err);

	return ret ? ret : zt_trace_load(trace, source, err);
}
