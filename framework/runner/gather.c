// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs cases for their traces rather than for a verdict. */
#include "runner/gather.h"

#include <ftw.h>

#include "format/open.h"
#include "runner/display.h"

#define OPEN_FOLDERS 16

int zt_scratch_folder(char **path, struct zt_error *err)
{
	const char *parent = getenv("TMPDIR");
	int ret;

	*path = zt_format("%s/zonetest.XXXXXX", parent && *parent ? parent : "/tmp");
	if (mkdtemp(*path))
		return 0;
	ret = zt_fail_errno(err, "cannot make the folder %s", *path);
	free(*path);
	*path = NULL;
	return ret;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *where)
{
	remove(path);
	return 0;
}

void zt_scratch_remove(const char *path)
{
	nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

static bool count_job(void *display, struct zt_job *job)
{
	((struct zt_display *)display)->done++;
	return true;
}

static void show_activity(void *display, const char *activity)
{
	zt_display_progress(display, activity);
}

int zt_gather(struct zt_rig *rig, zt_jobs *jobs, struct zt_error *err)
{
	struct zt_display display;
	struct zt_observer observer = { &display, count_job, show_activity };
	int ret;

	zt_display_start(&display, stderr, jobs->count);
	ret = rig->run(rig, jobs, &observer, err);
	zt_display_clear(&display);
	return ret;
}

int zt_traces_load(zt_traces *traces, const zt_strings *paths, struct zt_error *err)
{
	zt_vec_for_each(path, paths) {
		struct zt_trace trace;
		int ret = zt_trace_open(&trace, *path, err);

		if (ret)
			return ret;
		zt_vec_push(traces, trace);
	}
	return 0;
}

void zt_traces_free(zt_traces *traces)
{
	zt_vec_for_each(trace, traces)
		zt_trace_free(trace);
	zt_vec_free(traces);
}
