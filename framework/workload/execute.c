// SPDX-License-Identifier: GPL-2.0-or-later
/* A variant's life: preparing the device, walking the steps, and putting things back. */
#include "workload/execute.h"

#include <string.h>

#include "device/reset.h"
#include "workload/state.h"

#define RESTORE_SECONDS 2
#define FEW_ZONES 16

/* Of a restore that may have to be left behind. */
struct restore {
	zt_settings settings;
	int result;
	struct zt_error err;
};

int zt_workload_apply_settings(struct zt_workload *workload, struct zt_error *err)
{
	struct zt_facts *facts = workload->facts;
	const struct zt_device *device = workload->device;
	int ret = zt_scheduler_select(&workload->settings, device,
				      zt_facts_get(facts, ZT_FACT_SCHEDULER), err);

	zt_vec_for_each(note, &workload->test->script->settings) {
		struct zt_error cause;

		if (ret || !zt_conditions_hold(&note->when, facts))
			continue;
		if (zt_settings_apply(&workload->settings, device, note->words.items[0],
				      note->words.items[1], &cause))
			ret = zt_fail_at(err, &note->place, "%s", cause.message);
	}
	if (workload->test->script->settings.count)
		zt_device_read_tunables(device, facts);
	return ret;
}

static void name_zones(struct zt_workload *workload)
{
	for (size_t i = 0; i < workload->zone_map.named.count; i++) {
		const zt_zone_numbers *zones = &workload->zone_map.named.items[i];

		for (size_t member = 0; member < zones->count; member++)
			workload->zones[zones->items[member]].name =
				zt_zone_map_name(workload->test, i, member);
	}
	for (uint32_t zone = 0; zone < workload->device->zone_count; zone++)
		workload->zones[zone].overwrites =
			workload->device->zones.items[zone].state == ZT_ZONE_CONVENTIONAL;
}

/* The audit looks at the zones that the case names, and at a few at least. */
static void begin_audit(struct zt_workload *workload)
{
	struct zt_zone_range allowed = workload->device->allowed;
	struct zt_zone_range range = { allowed.last, allowed.first };

	zt_vec_for_each(zones, &workload->zone_map.named) {
		zt_vec_for_each(zone, zones)
			range = (struct zt_zone_range){ ZT_MIN(range.first, *zone),
							ZT_MAX(range.last, *zone) };
	}
	if (range.first > range.last)
		range = (struct zt_zone_range){ allowed.first,
						ZT_MIN(allowed.last, allowed.first + FEW_ZONES) };
	workload->audit = (struct zt_audit){ workload->device, workload->facts, range };
	zt_audit_begin(&workload->audit);
}

static struct zt_workload *new_workload(const struct zt_case *test,
					const struct zt_variant *variant, struct zt_device *device,
					struct zt_facts *facts)
{
	struct zt_workload *workload = zt_alloc(1, sizeof(*workload));

	*workload = (struct zt_workload){
		.test = test,
		.variant = variant,
		.device = device,
		.facts = facts,
		.zones = zt_alloc(device->zone_count, sizeof(struct zt_zone_view)),
		.readback =
			zt_facts_has(facts, ZT_HAS_DATA) ? test->script->readback : ZT_READBACK_OFF,
		.settled_before = UINT64_MAX,
	};
	zt_verifier_init(&workload->verifier, device);
	zt_workload_add_facts(test, variant, device, facts);
	return workload;
}

static int reset_named_zones(const struct zt_workload *workload, struct zt_error *err)
{
	int ret = 0;

	zt_vec_for_each(zones, &workload->zone_map.named)
		for (size_t i = 0; !ret && i < zones->count; i++)
			ret = zt_device_reset_spared(workload->device, zones->items[i], err);
	return ret;
}

/* @ret is the result so far. */
static int finish_preparing(struct zt_workload **result, struct zt_workload *workload, int ret,
			    struct zt_error *err)
{
	struct zt_error ignored;

	if (!ret)
		ret = zt_workload_apply_settings(workload, err);
	if (!ret)
		ret = zt_zone_map_make(&workload->zone_map, workload->test, workload->device,
				       workload->facts, err);
	if (!ret && !workload->outer)
		ret = reset_named_zones(workload, err);
	if (ret) {
		zt_workload_restore(workload, &ignored);
		return ret;
	}
	name_zones(workload);
	begin_audit(workload);
	*result = workload;
	return 0;
}

int zt_workload_prepare(struct zt_workload **result, const struct zt_case *test,
			const struct zt_variant *variant, struct zt_device *device,
			struct zt_facts *facts, struct zt_error *err)
{
	struct zt_workload *workload = new_workload(test, variant, device, facts);
	int ret =
		zt_device_reset_allowed(device, err) ?: zt_workload_reset_every_path(workload, err);

	return finish_preparing(result, workload, ret, err);
}

int zt_workload_prepare_inner(struct zt_workload **result, struct zt_workload *outer,
			      struct zt_device *device, struct zt_facts *facts,
			      struct zt_error *err)
{
	struct zt_workload *workload = new_workload(outer->test, outer->variant, device, facts);
	int ret;

	workload->outer = outer;
	ret = finish_preparing(result, workload, 0, err);
	if (ret)
		return ret;
	workload->session = outer->session;
	workload->run_line = outer->run_line;
	return 0;
}

static void record_step(struct zt_workload *workload, const char *name)
{
	struct zt_event step = { .kind = ZT_EV_STEP };

	if (!zt_session_stopped(workload->session))
		zt_session_record_text(workload->session, &step, name);
}

static void record_header(struct zt_workload *workload)
{
	for (uint32_t zone = 0; zone < workload->device->zone_count; zone++) {
		struct zt_event event = {
			.kind = ZT_EV_ZONE_NAME,
			.dev = workload->device->dev,
			.sector = workload->device->zones.items[zone].sector,
		};

		if (workload->zones[zone].name)
			zt_session_record_text(workload->session, &event,
					       workload->zones[zone].name);
	}
	zt_vec_for_each(note, &workload->test->script->log_lines) {
		struct zt_event event = { .kind = ZT_EV_LOG_ALLOW, .line = note->place.line };

		if (zt_conditions_hold(&note->when, workload->facts))
			zt_session_record_text(workload->session, &event, note->words.items[0]);
	}
}

void zt_workload_run_exec(struct zt_workload *workload, const struct zt_action *action)
{
	size_t running = workload->background.count;

	zt_workload_start_background(workload, action);
	zt_workload_wait(workload, running);
}

void zt_workload_run_wait(struct zt_workload *workload, const struct zt_action *action)
{
	zt_workload_wait(workload, 0);
}

/* Lines that make no system call never let go of the lock, so the time is checked here too. */
static bool may_go_on(struct zt_session *session)
{
	struct zt_error err;

	if (zt_now() > session->deadline)
		zt_session_fail(session, zt_fail(&err, -ETIME, "the time limit passed"), &err);
	return !zt_session_stopped(session);
}

void zt_workload_note_line(struct zt_workload *workload, const struct zt_action *action)
{
	struct zt_workload *root = workload->outer ?: workload;

	root->line = action;
	root->line_began = zt_now();
}

static void run_line(struct zt_workload *workload, const struct zt_action *action)
{
	static void (*const runners[])(struct zt_workload *, const struct zt_action *) = {
		[ZT_DO_COMMAND] = zt_workload_run_commands,
#define HEADER(...)
#define COMMAND(...)
#define ACTION(id, name, run, ...) [ZT_DO_##id] = (run),
#include "case/statement_table.h"
	};

	if (!zt_conditions_hold(&action->when, workload->facts) || !may_go_on(workload->session))
		return;
	zt_workload_note_line(workload, action);
	runners[action->kind](workload, action);
}

void zt_workload_run_block(struct zt_workload *workload, const struct zt_action *action)
{
	struct zt_error err;
	uint64_t rounds = 1;

	if (action->kind == ZT_DO_STEP)
		record_step(workload, action->text);
	zt_session_fail(workload->session,
			zt_formula_value(&action->count, &workload->zone_map.quantities,
					 ZT_MAX_COMMANDS, &rounds, &err),
			&err);
	for (; rounds && may_go_on(workload->session); rounds--) {
		zt_for_each_held(held, action) run_line(workload, held);
	}
}

void zt_workload_run_each(struct zt_workload *workload, const struct zt_action *action)
{
	size_t *current = &workload->zone_map.current[action->choice];
	size_t outer = *current;

	for (size_t i = 0; i < workload->zone_map.named.items[action->choice].count; i++) {
		*current = i + 1;
		zt_workload_run_block(workload, action);
	}
	*current = outer;
}

void zt_workload_end_lines(struct zt_workload *workload)
{
	if (zt_session_stopped(workload->session))
		zt_workload_kill_background(workload);
	zt_workload_wait(workload, 0);
	zt_workload_disarm(workload);
	zt_workload_end_mount(workload);
}

static void run_case(void *context)
{
	struct zt_workload *workload = context;

	record_step(workload, "start");
	record_header(workload);
	zt_workload_begin_injection(workload);
	zt_workload_report_all(workload, 0);
	zt_vec_for_each(step, &workload->test->script->actions) {
		run_line(workload, step);
		step += step->held;
	}
	zt_workload_end_lines(workload);
	zt_workload_remove_created(workload);
	record_step(workload, "read-back");
	zt_workload_read_back(workload, NULL);
	record_step(workload, "end");
	zt_workload_report_all(workload, 0);
	zt_workload_end_injection(workload);
}

/* The latency profile says how long a healthy command may take on this device. */
static uint64_t longest_bound(const struct zt_facts *facts)
{
	uint64_t longest = 0;

	zt_vec_for_each(fact, &facts->all) {
		if (zt_starts_with(fact->name, "profile."))
			longest = ZT_MAX(longest, zt_facts_number_named(facts, fact->name));
	}
	return longest;
}

int zt_workload_execute(struct zt_workload *workload, uint64_t deadline, zt_event_sink sink,
			void *context, struct zt_error *err)
{
	uint64_t time_limit = deadline - zt_now();
	int ret;

	workload->session = zt_session_new(workload->device, deadline, sink, context);
	workload->run_line = run_line;
	workload->session->grace = ZT_MAX(workload->session->grace, longest_bound(workload->facts));
	ret = zt_session_run(workload->session, run_case, workload, err);
	return workload->session->abandoned ? zt_workload_time_out(workload, time_limit, ret, err)
					    : ret;
}

static void *run_restore(void *argument)
{
	struct restore *restore = argument;

	restore->result = zt_settings_restore(&restore->settings, &restore->err);
	return NULL;
}

/* Most queue attributes freeze the queue, which waits for every request. */
static int restore_despite_stuck(const zt_settings *settings, struct zt_error *err)
{
	struct restore *restore = zt_alloc(1, sizeof(*restore));
	struct timespec limit;
	pthread_t thread;
	int ret;

	restore->settings = *settings;
	clock_gettime(CLOCK_MONOTONIC, &limit);
	limit.tv_sec += RESTORE_SECONDS;
	if (pthread_create(&thread, NULL, run_restore, restore)) {
		run_restore(restore);
	} else if (pthread_clockjoin_np(thread, NULL, CLOCK_MONOTONIC, &limit)) {
		pthread_detach(thread);
		return zt_fail(err, -EBUSY,
			       "the settings cannot be restored while a command is stuck");
	}
	ret = restore->result;
	*err = restore->err;
	free(restore);
	return ret;
}

/* Whether a zone may have turned read-only or offline during the case. */
static bool may_have_worn_zones(const struct zt_workload *workload)
{
	for (uint32_t zone = 0; zone < workload->device->zone_count; zone++) {
		uint8_t state = workload->zones[zone].reported.state;

		if (state == ZT_ZONE_READ_ONLY || state == ZT_ZONE_OFFLINE)
			return true;
	}
	return workload->shell.environment.count;
}

static bool is_present(const struct zt_workload *workload)
{
	struct zt_error gone;

	return !workload->device_is_gone && !zt_device_check_present(workload->device, &gone);
}

int zt_workload_restore(struct zt_workload *workload, struct zt_error *err)
{
	bool stuck = workload->session && workload->session->abandoned;
	int ret;

	/* Another program, or a file system, may write where the plugs do not see it. */
	workload->audit.plugs_may_be_stale |=
		workload->shell.environment.count || workload->mount.folder;
	if (workload->session && !stuck && !workload->session->result && is_present(workload))
		zt_audit_end(&workload->audit);
	if (workload->switched_scheduler)
		zt_facts_set(workload->facts, ZT_FACT_SCHEDULER, "none");
	zt_workload_end_blktrace(workload);
	zt_mount_state_free(&workload->mount, stuck);
	if (!workload->outer)
		zt_session_free(workload->session);
	ret = stuck ? restore_despite_stuck(&workload->settings, err)
		    : zt_settings_restore(&workload->settings, err);
	if (!ret && !stuck && is_present(workload) && may_have_worn_zones(workload))
		ret = zt_device_revive_zones(workload->device, err);
	for (uint32_t zone = 0; zone < workload->device->zone_count; zone++)
		free(workload->zones[zone].name);
	free(workload->zones);
	zt_zone_map_free(&workload->zone_map);
	zt_verifier_free(&workload->verifier);
	zt_shell_free(&workload->shell);
	zt_vec_free(&workload->background);
	zt_vec_free(&workload->injections.armed);
	zt_map_free(&workload->injections.drive_zones);
	free(workload);
	return ret;
}
