/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A bench is where cases run: guests that stay up between calls, or a real device. It only
 * executes; its user judges the saved traces. tools/bench_options.h opens one.
 */
#ifndef ZT_RUNNER_BENCH_H
#define ZT_RUNNER_BENCH_H

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/vec.h"
#include "trace/facts.h"

/* One run of one variant of a case. The job owns its strings. */
struct zt_job {
	char *name; /* group/name */
	char *case_path;
	size_t variant;
	char *label; /* the variant's; empty if the case has only one */
	char *geometry;
	bool isolated;
	/* Below the bench's folder. After a crash or a hang, console.log appears beside it. */
	char *trace_path;

	/* Set by the bench. A job that ended and was not skipped has left a trace. */
	bool ended;
	zt_strings skipped; /* every reason */
	uint64_t duration;
};

typedef ZT_VEC(struct zt_job) zt_jobs;

/* Either function may be NULL. */
struct zt_observer {
	void *context;
	/* A job has ended. Returning false stops the batch at once. */
	bool (*ended)(void *context, struct zt_job *job);
	/* What the bench is busy with; called on a change, and a few times a second. */
	void (*busy)(void *context, const char *activity);
};

struct zt_bench {
	/*
	 * Runs the jobs, in the order that needs the fewest boots. A crash, a hang or a case that
	 * cannot be carried out is no error: it leaves a trace that says so. An error means that
	 * the bench can do no more, and -EINTR that the user interrupted it. @observer may be NULL.
	 */
	int (*run)(struct zt_bench *bench, zt_jobs *jobs, const struct zt_observer *observer,
		   struct zt_error *err);
	void (*close)(struct zt_bench *bench);
	/* What stands in for the geometry "default". */
	const char *default_geometry;
};

/* Adds a job, without a trace path, for each variant of the case at @case_path. */
int zt_jobs_add_case(zt_jobs *jobs, const char *case_path, const char *name,
		     const char *default_geometry, struct zt_error *err);
void zt_jobs_free(zt_jobs *jobs);

/*
 * Runs the first variant of a case file, which must lie below the bench's folder if it is written
 * after the bench was opened. Returns 0 with a trace at @trace_path, 1 if the case was skipped
 * (@err gives the reasons), or an error.
 */
int zt_bench_run_case(struct zt_bench *bench, const char *case_path, const char *name,
		      const char *trace_path, struct zt_error *err);

#endif
