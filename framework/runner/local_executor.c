// SPDX-License-Identifier: GPL-2.0-or-later
/* Carries out one job: requirements, preparation, capture, the steps, and the saved trace. */
#include "runner/local_executor.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/file.h"
#include "base/units.h"
#include "base/version.h"
#include "capture/tracers/tracers.h"
#include "check/faults/hazards.h"
#include "coverage/collect.h"
#include "results/formats.h"
#include "runner/refusal.h"
#include "trace/bug_report.h"
#include "workload/execute.h"

struct attempt {
	struct zt_executor *executor;
	const struct zt_agent_request *request;
	struct zt_case test;
	const struct zt_variant *variant;
	struct zt_device *device;
	zt_strings witnesses;
	/* The capture's thread fills the one and the workload the other, so neither waits. */
	struct zt_trace trace;
	struct zt_trace record;
	bool has_log;
};

static int add_captured(void *context, const struct zt_event *event)
{
	struct attempt *attempt = context;

	zt_crash_journal_add(attempt->executor->journal, event);
	return zt_trace_add(&attempt->trace, event);
}

static int add_recorded(void *context, const struct zt_event *event)
{
	struct attempt *attempt = context;

	zt_crash_journal_add(attempt->executor->journal, event);
	return zt_trace_add(&attempt->record, event);
}

void zt_job_facts(const struct zt_job *job, struct zt_facts *facts)
{
	zt_facts_set(facts, ZT_FACT_CASE, "%s", job->name);
	zt_facts_set(facts, ZT_FACT_CASE_FILE, "%s", job->case_path);
	zt_facts_set(facts, ZT_FACT_VARIANT, "%s", job->label);
	zt_facts_set(facts, ZT_FACT_ZONETEST, ZT_VERSION);
}

int zt_executor_claim(struct zt_executor *executor, const char *path,
		      struct zt_executor_device **claimed, struct zt_error *err)
{
	struct zt_executor_device *fresh;
	int ret;

	zt_vec_for_each(held, &executor->devices) {
		if (!strcmp((*held)->path, path)) {
			*claimed = *held;
			return zt_device_check_present(&(*held)->device, err)
				       ?: zt_device_check_unused(&(*held)->device, err);
		}
	}
	fresh = zt_alloc(1, sizeof(*fresh));
	ret = zt_device_claim(&fresh->device, path, &executor->permission, err);
	if (ret) {
		free(fresh);
		return ret;
	}
	fresh->path = zt_strdup(path);
	zt_vec_push(&executor->devices, fresh);
	*claimed = fresh;
	return 0;
}

static void learn_kernel(struct zt_executor_device *held)
{
	struct utsname system;
	const char *debian;

	uname(&system);
	zt_facts_set(&held->facts, ZT_FACT_KERNEL, "%s", system.release);
	debian = strstr(system.version, " Debian ");
	if (debian) {
		debian += strlen(" Debian ");
		zt_facts_set(&held->facts, ZT_FACT_KERNEL_VERSION, "%.*s",
			     (int)strspn(debian, "0123456789."), debian);
	}
	zt_facts_set_number(&held->facts, ZT_FACT_CPUS, sysconf(_SC_NPROCESSORS_ONLN));
	zt_witness_facts(held->device.path, &held->facts);
}

static void choose_witnesses(struct attempt *attempt, zt_strings *reasons)
{
	const struct zt_facts *facts = &attempt->trace.facts;

	zt_vec_for_each(note, &attempt->test.witnesses) {
		ZT_AUTOFREE char *reason =
			zt_format("the kernel has no %s tracer for it", note->words.items[0]);

		if (!zt_conditions_hold(&note->when, facts))
			continue;
		if (zt_facts_has_named(facts, note->words.items[0]))
			zt_vec_push(&attempt->witnesses, zt_strings_join(&note->words, " "));
		else if (!zt_strings_has(reasons, reason))
			zt_strings_add(reasons, reason);
	}
}

/* Keeps the first cause. The judge calls such a trace broken. */
static void note_error(struct attempt *attempt, int ret, const struct zt_error *why)
{
	if (!ret)
		return;
	attempt->executor->unsure = true;
	if (!zt_facts_get(&attempt->trace.facts, ZT_FACT_INCOMPLETE))
		zt_facts_set(&attempt->trace.facts, ZT_FACT_INCOMPLETE, "%s", why->message);
}

static void execute(struct attempt *attempt, struct zt_workload *workload)
{
	const struct zt_agent_request *request = attempt->request;
	struct zt_error why;
	int ret;

	if (request->at_steps)
		request->at_steps(request->context, true, &attempt->trace.facts);
	ret = zt_workload_execute(workload, zt_now() + request->time_limit, add_recorded, attempt,
				  &why);
	if (request->at_steps)
		request->at_steps(request->context, false, &attempt->trace.facts);
	attempt->executor->stuck |= ret == -ETIMEDOUT || ret == -EDEADLK;
	/* A hang is a verdict, and no lack of evidence. */
	if (ret == -EDEADLK)
		return;
	if (ret == -ETIMEDOUT) {
		zt_vec_for_each(event, &attempt->record.events)
			if (event->kind == ZT_EV_CMD_STUCK)
				return;
	}
	note_error(attempt, ret, &why);
}

static void execute_witnessed(struct attempt *attempt, struct zt_workload *workload)
{
	struct zt_facts *facts = &attempt->trace.facts;
	struct zt_tracers *witnesses;
	struct zt_error why;
	int ret = zt_tracers_start(&witnesses, &attempt->witnesses, attempt->device->path, facts,
				   &why);

	if (!ret) {
		execute(attempt, workload);
		ret = zt_tracers_stop(witnesses, zt_trace_add, &attempt->record, facts, &why);
	}
	note_error(attempt, ret, &why);
}

static void execute_captured(struct attempt *attempt, struct zt_workload *workload)
{
	struct zt_capture *capture = attempt->executor->capture;
	struct zt_extra_probes *probes = &attempt->executor->probes;
	struct zt_capture_target target = {
		.devs = &attempt->device->dev,
		.dev_count = 1,
		.uring_tgid = getpid(),
		.sink = add_captured,
		.context = attempt,
	};
	struct zt_error why;
	int ret;

	zt_crash_journal_clear(attempt->executor->journal);
	ret = zt_extra_probes_begin(probes, &target, &why)
		      ?: zt_capture_start(capture, &target, &why);
	if (!ret) {
		execute_witnessed(attempt, workload);
		ret = zt_capture_stop(capture, &attempt->trace.facts, &why);
	}
	note_error(attempt, ret, &why);
	note_error(attempt, zt_extra_probes_end(probes, &target, &attempt->trace.facts, &why),
		   &why);
}

static void execute_prepared(struct attempt *attempt)
{
	struct zt_workload *workload;
	struct zt_error why;
	int ret = zt_workload_prepare(&workload, &attempt->test, attempt->variant, attempt->device,
				      &attempt->trace.facts, &why);

	/* EINVAL is for a setting that the case got wrong. */
	if (ret && ret != -EINVAL && ret != -ENOSPC)
		zt_refusal_add(&attempt->trace, why.message);
	if (!ret) {
		execute_captured(attempt, workload);
		ret = zt_workload_restore(workload, &why);
		if (ret && attempt->executor->stuck) {
			zt_warn("%s", why.message);
			return;
		}
	}
	note_error(attempt, ret, &why);
}

/* This cause explains the others, so it takes their place. */
static void note_disappearance(struct attempt *attempt)
{
	struct zt_error why;

	if (!zt_device_check_present(attempt->device, &why))
		return;
	attempt->executor->unsure = true;
	zt_facts_set(&attempt->trace.facts, ZT_FACT_INCOMPLETE, "%s", why.message);
	zt_warn("%s during %s", why.message, attempt->request->job->name);
}

/* After its first report, lockdep checks nothing until the next boot. */
static bool stopped_lockdep(const struct zt_trace *trace)
{
	struct zt_text stats = { 0 };
	struct zt_error absent;
	bool reported = false, stopped;

	zt_vec_for_each(event, &trace->events)
		reported |= event->kind == ZT_EV_KERNEL_LOG && !(event->flags & ZT_F_EARLIER) &&
			    zt_log_starts_bug_report(event->text ?: "");
	stopped = reported && !zt_file_read("/proc/lockdep_stats", 1 << 20, &stats, &absent) &&
		  !fnmatch("*debug_locks:+( )0*", zt_text_str(&stats), FNM_EXTMATCH);
	zt_text_free(&stats);
	return stopped;
}

static void carry_out(struct attempt *attempt)
{
	struct zt_executor *executor = attempt->executor;
	struct zt_error why;

	zt_kernel_log_begin_case(executor->log, attempt->request->job->name, &attempt->trace);
	execute_prepared(attempt);
	note_disappearance(attempt);
	zt_vec_for_each(event, &attempt->record.events)
		zt_trace_add(&attempt->trace, event);
	zt_vec_for_each(event, &attempt->record.witnessed)
		zt_trace_add(&attempt->trace, event);
	zt_trace_free(&attempt->record);
	zt_kernel_log_end_case(executor->log, &attempt->trace);
	attempt->has_log = true;
	/* A leaked tag or count stays, and would be held against every later case in this guest. */
	if (executor->permission.whole_machine &&
	    (zt_facts_get(&attempt->trace.facts, ZT_FACT_LEFTOVER_OBSERVED) ||
	     stopped_lockdep(&attempt->trace)))
		executor->unsure = true;
	/* A mount or a device that the case left on top would fail the next case. */
	if (zt_device_check_unused(attempt->device, &why))
		executor->unsure = true;
}

/* Failing here breaks this job alone. */
static int take_up(struct attempt *attempt, struct zt_error *why)
{
	const struct zt_job *job = attempt->request->job;
	struct zt_facts *facts = &attempt->trace.facts;
	struct zt_executor_device *held;
	int ret = zt_executor_claim(attempt->executor, attempt->request->device, &held, why);

	if (ret && ret != -EBUSY)
		zt_refusal_add(&attempt->trace, why->message);
	if (!ret)
		ret = zt_case_load(&attempt->test, job->case_path, why);
	if (ret)
		return ret;
	if (job->variant >= attempt->test.variants.count) {
		zt_case_free(&attempt->test);
		return zt_fail(why, -ESTALE, "%s changed during the run", job->case_path);
	}
	attempt->variant = &attempt->test.variants.items[job->variant];
	attempt->device = &held->device;
	if (!held->facts.all.count)
		learn_kernel(held);
	zt_facts_set(facts, ZT_FACT_TITLE, "%s", attempt->test.title ? attempt->test.title : "");
	zt_facts_merge(facts, &held->device.facts);
	zt_facts_merge(facts, &held->facts);
	/* A device cannot see all that its geometry knows, such as that it keeps no data. */
	zt_facts_merge(facts, &attempt->request->facts);
	return 0;
}

/* The upper layers' probes cannot be taken off alone, and later cases must not see their events. */
static void close_capture(struct zt_executor *executor)
{
	zt_extra_probes_close(&executor->probes);
	zt_capture_close(executor->capture);
	executor->capture = NULL;
}

static void attempt_job(struct attempt *attempt)
{
	struct zt_executor *executor = attempt->executor;
	zt_strings *reasons = &attempt->request->job->skipped;
	struct zt_facts *facts = &attempt->trace.facts;
	const struct zt_case *test = &attempt->test;
	const char *absence;
	struct zt_error why;
	int ret = take_up(attempt, &why);

	if (ret) {
		note_error(attempt, ret, &why);
		return;
	}
	/* Requirements may name these probes, or the program that they need. */
	ret = zt_extra_probes_prepare(&executor->probes, executor->capture, test, facts, &why);
	zt_capture_facts(executor->capture, facts);
	zt_workload_skips(test, attempt->variant, attempt->device, facts, reasons);
	choose_witnesses(attempt, reasons);
	if (!executor->permission.whole_machine)
		zt_case_hazards(test, attempt->variant, facts, reasons);
	if (!reasons->count && !ret)
		ret = zt_extra_probes_attach(&executor->probes, executor->capture, test,
					     executor->ring_bytes, facts, reasons, &why);
	if (!reasons->count && ret)
		note_error(attempt, ret, &why);
	else if (!reasons->count)
		carry_out(attempt);
	absence = zt_absence_in(&attempt->trace);
	if (absence)
		zt_strings_add(reasons, absence);
	/* A stuck submitter may still look at the case. */
	if (executor->stuck)
		return;
	if (test->layers)
		close_capture(executor);
	zt_case_free(&attempt->test);
}

static int open_log(struct zt_executor *executor, struct zt_error *err)
{
	ZT_AUTOFREE struct zt_kernel_log *log = zt_alloc(1, sizeof(*log));
	/* What a real machine logged before the run is not the run's business. */
	int ret = zt_kernel_log_open(log, executor->permission.whole_machine, err);

	if (!ret) {
		executor->log = log;
		log = NULL;
	}
	return ret;
}

static int open_capture(struct zt_executor *executor, struct zt_error *err)
{
	struct zt_capture_options options = { .ring_bytes = executor->ring_bytes };
	int ret = zt_capture_open(&executor->capture, &options, err);

	if (!ret && executor->permission.whole_machine && !executor->journal)
		ret = zt_crash_journal_open(&executor->journal, err);
	if (ret)
		return ret;
	zt_vec_free(&executor->journal_frames);
	zt_crash_journal_locate(executor->journal, zt_capture_ring(executor->capture),
				&executor->journal_frames);
	return 0;
}

/* A bug report may be the very reason why the case cannot run, so a skip must not hide it. */
static void report_log_without_steps(struct attempt *attempt)
{
	struct zt_kernel_log *log = attempt->executor->log;
	struct zt_job *job = attempt->request->job;
	ZT_AUTOFREE char *reasons = zt_strings_join(&job->skipped, "; ");

	if (job->skipped.count && !zt_kernel_log_has_bug_report(log))
		return;
	if (job->skipped.count)
		zt_facts_set(&attempt->trace.facts, ZT_FACT_INCOMPLETE, "the case did not run: %s",
			     reasons);
	zt_strings_free(&job->skipped);
	zt_kernel_log_begin_case(log, job->name, &attempt->trace);
	zt_kernel_log_end_case(log, &attempt->trace);
}

int zt_executor_run(struct zt_executor *executor, const struct zt_agent_request *request,
		    struct zt_error *err)
{
	struct attempt attempt = { .executor = executor, .request = request };
	int ret = executor->log ? 0 : open_log(executor, err);

	if (!ret && !executor->capture && !request->absence)
		ret = open_capture(executor, err);
	/* This resets the kernel's counters, which a real machine's owner may be using. */
	if (!ret && request->results && zt_facts_get(&request->facts, ZT_FACT_QEMU))
		ret = zt_coverage_start(err);
	if (ret)
		return ret;
	zt_job_facts(request->job, &attempt.trace.facts);
	zt_facts_merge(&attempt.trace.facts, &request->facts);
	if (!request->absence) {
		attempt_job(&attempt);
	} else if (zt_absence_is_refusal(request->absence)) {
		zt_facts_set(&attempt.trace.facts, ZT_FACT_INCOMPLETE, "%s", request->absence);
		zt_refusal_add(&attempt.trace, request->absence);
	} else {
		zt_strings_add(&request->job->skipped, request->absence);
	}
	if (!attempt.has_log)
		report_log_without_steps(&attempt);
	if (!request->job->skipped.count)
		ret = zt_trace_save(&attempt.trace, request->job->trace_path, err)
			      ?: zt_coverage_save(request->job->trace_path, err);
	if (request->results)
		zt_formats_save(request->results);
	zt_strings_free(&attempt.witnesses);
	zt_trace_free(&attempt.trace);
	return ret;
}

void zt_executor_close(struct zt_executor *executor)
{
	/* Closing a device would wait for the command that is stuck. */
	if (executor->stuck)
		return;
	close_capture(executor);
	zt_crash_journal_close(executor->journal);
	zt_vec_free(&executor->journal_frames);
	if (executor->log)
		zt_kernel_log_close(executor->log);
	free(executor->log);
	zt_vec_for_each(held, &executor->devices) {
		zt_device_close(&(*held)->device);
		zt_facts_free(&(*held)->facts);
		free((*held)->path);
		free(*held);
	}
	zt_vec_free(&executor->devices);
}
