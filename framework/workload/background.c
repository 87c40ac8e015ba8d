// SPDX-License-Identifier: GPL-2.0-or-later
/* Starts and awaits what goes on beside a case's own commands: programs, and recovery. */
#include <inttypes.h>
#include <libgen.h>
#include <string.h>

#include "base/file.h"
#include "device/controller.h"
#include "workload/life/life.h"
#include "workload/state.h"

/* Owns all that it touches, since the deadline may leave its thread behind. */
struct zt_reset {
	pthread_t thread;
	char *controller;
	bool threaded;
	int result;
	struct zt_error err;
};

static void describe_zones(struct zt_workload *workload, zt_strings *environment)
{
	for (size_t i = 0; i < workload->zone_map.named.count; i++) {
		const zt_zone_numbers *zones = &workload->zone_map.named.items[i];
		ZT_AUTOFREE char *name = zt_strdup(workload->test->zone_names.items[i]);

		for (char *dash = strchr(name, '-'); dash; dash = strchr(dash, '-'))
			*dash = '_';
		if (zones->count)
			zt_strings_addf(environment, "ZT_ZONE_%s=%" PRIu64, name,
					zones->items[0] * workload->device->zone_size);
	}
}

static void describe_run(struct zt_workload *workload)
{
	const struct zt_device *device = workload->device;
	zt_strings *environment = &workload->shell.environment;
	ZT_AUTOFREE char *path = realpath(workload->test->path, NULL);

	zt_strings_addf(environment, "ZT=%s", zt_program_path());
	zt_strings_addf(environment, "ZT_DEVICE=%s", device->path);
	zt_strings_addf(environment, "ZT_GENERIC=%s", device->generic ? device->generic : "");
	zt_strings_addf(environment, "ZT_BLOCK_SIZE=%u", device->block_size);
	zt_strings_addf(environment, "ZT_ZONE_SIZE=%" PRIu64, device->zone_size);
	zt_strings_addf(environment, "ZT_CASE_FOLDER=%s", path ? dirname(path) : ".");
	describe_zones(workload, environment);
	if (workload->mount.folder)
		zt_strings_addf(environment, "ZT_MOUNT=%s", workload->mount.folder);
	/* A shell variable's name has no minus sign. */
	zt_vec_for_each(created, &(workload->outer ?: workload)->created)
		if ((*created)->present && !strchr((*created)->name, '-'))
			zt_strings_addf(environment, "ZT_CREATED_%s=%s", (*created)->name,
					(*created)->request.node);
}

static int start_program(struct zt_workload *workload, struct zt_background *job,
			 struct zt_error *err)
{
	if (workload->device->confined)
		return zt_fail_at(err, &job->action->place,
				  "an external command cannot keep to --zones");
	zt_strings_free(&workload->shell.environment);
	describe_run(workload);
	return zt_shell_start(&workload->shell, job->action->text, &job->process, err);
}

static void *run_reset(void *argument)
{
	struct zt_reset *reset = argument;

	reset->result = zt_controller_reset(reset->controller, &reset->err);
	return NULL;
}

static int start_recovery(const struct zt_workload *workload, struct zt_background *job,
			  struct zt_error *err)
{
	const char *controller = workload->device->controller;
	struct zt_reset *reset;

	if (!controller || workload->device->confined || workload->device->sibling)
		return zt_fail_at(err, &job->action->place, "this needs a whole NVMe controller");
	reset = zt_alloc(1, sizeof(*reset));
	reset->controller = zt_strdup(controller);
	job->reset = reset;
	if (job->action->recovery == ZT_RECOVERY_WATCH)
		return 0;
	if (job->action->recovery == ZT_RECOVERY_STALL)
		reset->result = zt_controller_stall(controller, &reset->err);
	else if (pthread_create(&reset->thread, NULL, run_reset, reset))
		reset->result = zt_fail(&reset->err, -EAGAIN, "cannot start a thread");
	else
		reset->threaded = true;
	return 0;
}

static const char *text_of(const struct zt_action *action)
{
	static const char *const recoveries[] = {
		[ZT_RECOVERY_RESET] = "controller reset",
		[ZT_RECOVERY_STALL] = "controller stall",
		[ZT_RECOVERY_WATCH] = "controller watch",
	};

	return action->text ? action->text : recoveries[action->recovery];
}

void zt_workload_start_background(struct zt_workload *workload, const struct zt_action *action)
{
	struct zt_event begin = { .kind = ZT_EV_EXEC_BEGIN, .line = action->place.line };
	struct zt_background job = { .action = action };
	struct zt_error err;
	int ret;

	/* A program may do anything to the data. Recovery must keep it. */
	if (action->text)
		zt_workload_give_up_data(workload);
	if (zt_session_stopped(workload->session))
		return;
	zt_session_record_text(workload->session, &begin, text_of(action));
	ret = action->text ? start_program(workload, &job, &err)
			   : start_recovery(workload, &job, &err);
	if (!zt_session_fail(workload->session, ret, &err))
		zt_vec_push(&workload->background, job);
}

static int await_program(struct zt_workload *workload, struct zt_background *job,
			 struct zt_text *outcome)
{
	pid_t pid = job->process.pid;
	struct zt_session *session = workload->session;
	int status;

	zt_session_block(session);
	status = zt_process_wait(pid);
	zt_session_resume(session);
	zt_text_printf(outcome, "exit status %d", status);
	zt_process_take_output(&job->process, outcome);
	return status;
}

static int await_recovery(struct zt_session *session, struct zt_reset *reset,
			  struct zt_text *outcome)
{
	int result;

	zt_session_block(session);
	if (reset->threaded)
		pthread_join(reset->thread, NULL);
	if (!reset->result)
		reset->result = zt_controller_settle(reset->controller, &reset->err);
	zt_session_resume(session);
	result = reset->result;
	zt_text_printf(outcome, "%s", result ? reset->err.message : "a live controller");
	free(reset->controller);
	free(reset);
	return result;
}

void zt_workload_wait(struct zt_workload *workload, size_t kept)
{
	uint32_t line = 0;

	while (workload->background.count > kept) {
		struct zt_background *job = zt_vec_last(&workload->background);
		struct zt_event end = { .kind = ZT_EV_EXEC_END, .line = job->action->place.line };
		struct zt_text outcome = { 0 };

		end.status = job->reset ? await_recovery(workload->session, job->reset, &outcome)
					: await_program(workload, job, &outcome);
		line = end.line;
		zt_session_record(workload->session, &end);
		zt_workload_assert(workload, line, 0, !end.status, text_of(job->action),
				   job->reset ? "a live controller" : "exit status 0",
				   zt_text_str(&outcome));
		zt_text_free(&outcome);
		workload->background.count--;
	}
	if (line)
		zt_workload_report_all(workload, line);
}

void zt_workload_kill_background(struct zt_workload *workload)
{
	workload->shell.device_is_stuck = workload->session->abandoned;
	zt_vec_for_each(job, &workload->background) {
		if (!job->reset)
			zt_process_kill(job->process.pid);
	}
}
