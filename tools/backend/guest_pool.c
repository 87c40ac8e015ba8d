// SPDX-License-Identifier: GPL-2.0-or-later
/* The backend that runs cases in guests: which guest takes which job, and when one boots. */
#include <poll.h>
#include <string.h>

#include "runner/interrupt.h"
#include "tools/backend/backends.h"
#include "tools/backend/guest_slot.h"
#include "tools/cli/guest_options.h"
#include "vm/guest_count.h"
#include "vm/kernels/source_lines.h"

#define TICK_MS 250

struct guest_backend {
	struct zt_backend backend;
	struct zt_guest_config config;
	struct zt_backend_settings settings;
	char *folder;
	backend_geometries geometries;
	unsigned int asked_guests; /* or 0 */
	unsigned int guest_slot_count;
	struct guest_slot slots[BACKEND_MAX_GUESTS];

	/* Of the batch that is running. */
	ZT_VEC(struct zt_job *) waiting;
	const struct zt_observer *observer;
	bool stopped;
};

static int check_geometry(struct zt_backend *base, const char *name, struct zt_error *err)
{
	struct guest_backend *backend = (struct guest_backend *)base;
	const struct backend_geometry *geometry;

	return backend_geometry_get(&backend->geometries, name, backend->settings.profile,
				    &geometry, err);
}

/* run() has checked that each loads. */
static const struct backend_geometry *geometry_of(struct guest_backend *backend, const char *choice)
{
	const struct backend_geometry *geometry = NULL;
	struct zt_error ignored;

	backend_geometry_get(&backend->geometries, choice, backend->settings.profile, &geometry,
			     &ignored);
	return geometry;
}

static bool needs_own_guest(struct guest_backend *backend, const struct zt_job *job)
{
	return job->isolated || geometry_of(backend, job->geometry)->geometry.alone;
}

static unsigned int cpus_for(const struct guest_backend *backend, const struct zt_job *job)
{
	return job->cpus ?: backend->config.cpus ?: ZT_DEFAULT_CPUS;
}

static bool fits_beside(struct guest_backend *backend, const zt_strings *chosen, const char *choice)
{
	const struct zt_geometry *geometry = &geometry_of(backend, choice)->geometry;

	zt_vec_for_each(other, chosen)
		if (!zt_geometries_can_share(&geometry_of(backend, *other)->geometry, geometry))
			return false;
	return chosen->count < ZT_MAX_GEOMETRIES;
}

/* The guest gets the geometries of as many waiting jobs as can share it with @job. */
static int boot_for(struct guest_backend *backend, struct guest_slot *guest_slot,
		    const struct zt_job *job, struct zt_error *err)
{
	struct zt_guest_config config = backend->config;
	int ret;

	config.geometries = (zt_strings){ 0 };
	config.cpus = cpus_for(backend, job);
	config.output_folder = backend->folder;
	zt_strings_add(&config.geometries, job->geometry);
	zt_vec_for_each(other, &backend->waiting)
		if (!needs_own_guest(backend, job) && !needs_own_guest(backend, *other) &&
		    cpus_for(backend, *other) == config.cpus &&
		    fits_beside(backend, &config.geometries, (*other)->geometry))
			zt_strings_add(&config.geometries, (*other)->geometry);
	for (size_t i = 0; backend->backend.upcoming && i < backend->backend.upcoming->count; i++) {
		const char *other = backend->backend.upcoming->items[i];

		if (!needs_own_guest(backend, job) && geometry_of(backend, other) &&
		    !geometry_of(backend, other)->geometry.alone &&
		    fits_beside(backend, &config.geometries, other))
			zt_strings_add(&config.geometries, other);
	}
	backend->backend.boots++;
	guest_slot_close(guest_slot);
	ret = guest_slot_boot(guest_slot, &config, backend->settings.ring_bytes, err);
	zt_strings_free(&config.geometries);
	return ret;
}

static struct zt_job *take_waiting(struct guest_backend *backend, size_t index)
{
	struct zt_job *job = backend->waiting.items[index];

	memmove(&backend->waiting.items[index], &backend->waiting.items[index + 1],
		(--backend->waiting.count - index) * sizeof(struct zt_job *));
	return job;
}

/* The first job that the slot's guest can take as it is, or else the number of waiting jobs. */
static size_t find_fitting(const struct guest_backend *backend, const struct guest_slot *guest_slot)
{
	size_t index = 0;

	while (index < backend->waiting.count &&
	       (backend->waiting.items[index]->isolated ||
		cpus_for(backend, backend->waiting.items[index]) != guest_slot->cpus ||
		!zt_strings_has(&guest_slot->geometries, backend->waiting.items[index]->geometry)))
		index++;
	return index;
}

/* Without @may_boot, the slot stays idle if its guest can take no job. */
static int feed(struct guest_backend *backend, struct guest_slot *guest_slot, bool may_boot,
		struct zt_error *err)
{
	size_t index;
	struct zt_job *job;
	bool fits;
	int ret;

	if (guest_slot->unfit)
		guest_slot_close(guest_slot);
	if (guest_slot->job || !backend->waiting.count)
		return 0;
	index = find_fitting(backend, guest_slot);
	fits = index < backend->waiting.count;
	if (!fits && !may_boot)
		return 0;
	job = take_waiting(backend, fits ? index : 0);
	ret = fits ? 0 : boot_for(backend, guest_slot, job, err);
	if (ret)
		return ret;
	return guest_slot_start_job(guest_slot, job, geometry_of(backend, job->geometry),
				    &backend->backend, zt_job_time_limit(job, &backend->settings),
				    err);
}

static int serve(struct guest_backend *backend, struct guest_slot *guest_slot, struct zt_error *err)
{
	const struct zt_observer *observer = backend->observer;
	struct zt_job *job = guest_slot->job;
	int ret = guest_slot->occupied && !guest_slot->unfit ? guest_slot_service(guest_slot, err)
							     : 0;

	if (ret <= 0)
		return ret;
	/* The guest goes on while the observer judges. */
	ret = backend->backend.keeps_last_guest ? 0 : feed(backend, guest_slot, false, err);
	job->ended = true;
	if (observer && observer->ended && !observer->ended(observer->context, job))
		backend->stopped = true;
	return ret;
}

static void tell_activity(const struct guest_backend *backend)
{
	struct zt_text activity = { 0 };

	if (!backend->observer || !backend->observer->busy)
		return;
	for (const struct guest_slot *guest_slot = backend->slots;
	     guest_slot < backend->slots + backend->guest_slot_count; guest_slot++) {
		ZT_AUTOFREE char *heading =
			guest_slot->job ? zt_job_heading(guest_slot->job) : NULL;

		if (heading)
			zt_text_printf(&activity, "%s%s%s", activity.length ? ", " : "",
				       guest_slot->guest.booted ? "" : "booting for ", heading);
	}
	backend->observer->busy(backend->observer->context, zt_text_str(&activity));
	zt_text_free(&activity);
}

/* Returns false if no slot has a job. */
static bool await_slots(const struct guest_backend *backend)
{
	struct pollfd watched[2 * BACKEND_MAX_GUESTS];
	bool working = false;
	nfds_t count = 0;

	for (const struct guest_slot *guest_slot = backend->slots;
	     guest_slot < backend->slots + backend->guest_slot_count; guest_slot++) {
		if (guest_slot->occupied)
			watched[count++] = (struct pollfd){ guest_slot->guest.wake, POLLIN };
		if (guest_slot->job)
			watched[count++] = (struct pollfd){ guest_slot->guest.channel, POLLIN };
		working |= !!guest_slot->job;
	}
	if (working) {
		tell_activity(backend);
		poll(watched, count, TICK_MS);
	}
	return working;
}

static int work_through(struct guest_backend *backend, struct zt_error *err)
{
	int ret = 0;

	while (!ret && !backend->stopped) {
		for (unsigned int i = 0; !ret && !zt_interrupted() && i < backend->guest_slot_count;
		     i++)
			ret = feed(backend, &backend->slots[i], true, err);
		if (!ret && !zt_interrupted() && !await_slots(backend))
			break;
		ret = zt_interrupt_check(err) ?: ret;
		for (unsigned int i = 0; !ret && !backend->stopped && i < backend->guest_slot_count;
		     i++)
			ret = serve(backend, &backend->slots[i], err);
	}
	return ret;
}

static unsigned int count_guests(const struct guest_backend *backend, size_t jobs)
{
	if (backend->asked_guests || backend->backend.keeps_last_guest)
		return backend->asked_guests ?: 1;
	return zt_default_guest_count(&backend->config, zt_host_room(), jobs);
}

static int run(struct zt_backend *base, zt_jobs *jobs, const struct zt_observer *observer,
	       struct zt_error *err)
{
	struct guest_backend *backend = (struct guest_backend *)base;
	int ret = 0;

	backend->observer = observer;
	backend->stopped = false;
	backend->guest_slot_count =
		ZT_MAX(backend->guest_slot_count, count_guests(backend, jobs->count));
	for (size_t i = 0; !ret && i < jobs->count; i++) {
		ret = check_geometry(base, jobs->items[i].geometry, err);
		zt_vec_push(&backend->waiting, &jobs->items[i]);
	}
	if (!ret)
		ret = work_through(backend, err);
	for (unsigned int i = 0; i < backend->guest_slot_count; i++)
		if (backend->slots[i].job || ret)
			guest_slot_close(&backend->slots[i]);
	zt_vec_free(&backend->waiting);
	return ret;
}

/* With keeps_last_guest there is one slot. */
static void give_shell(struct zt_backend *base)
{
	struct guest_slot *guest_slot = ((struct guest_backend *)base)->slots;

	if (!guest_slot->occupied || zt_guest_service(&guest_slot->guest) || guest_slot->executing)
		zt_warn("there is no shell, since the guest has crashed or hangs");
	else
		guest_shell_run(&guest_slot->guest, guest_slot->device);
}

static void add_source_lines(struct zt_backend *base, struct zt_text *text)
{
	zt_kernel_add_source_lines(((struct guest_backend *)base)->config.kernel, text);
}

static bool read_page(void *base, uint64_t frame, void *page)
{
	const struct guest_slot *guest_slot = ((struct guest_backend *)base)->slots;

	return guest_slot->occupied && zt_guest_read_page(&guest_slot->guest, frame, page);
}

static void close_backend(struct zt_backend *base)
{
	struct guest_backend *backend = (struct guest_backend *)base;

	for (unsigned int i = 0; i < backend->guest_slot_count; i++)
		guest_slot_close(&backend->slots[i]);
	guest_options_release(&backend->config);
	backend_geometries_free(&backend->geometries);
	zt_strings_free(&base->stand_ins);
	zt_facts_free(&base->facts);
	free(backend->folder);
	free(backend);
}

struct zt_backend *guest_backend_open(const struct zt_guest_config *config,
				      const struct zt_backend_settings *settings,
				      const char *folder, unsigned int guests)
{
	struct guest_backend *backend = zt_alloc(1, sizeof(*backend));
	struct zt_facts *facts = &backend->backend.facts;

	backend->backend.run = run;
	backend->backend.check_geometry = check_geometry;
	backend->backend.shell = give_shell;
	backend->backend.add_source_lines = add_source_lines;
	backend->backend.close = close_backend;
	backend->backend.read_page = read_page;
	if (zt_kernel_option_is(config->kernel, "GCOV_KERNEL", 'y'))
		backend->backend.gcov_vmlinux = config->kernel->vmlinux;
	backend->config = *config;
	backend->settings = *settings;
	backend->settings.time_scale = config->kernel->time_scale;
	backend->folder = zt_strdup(folder);
	backend->asked_guests = guests;
	zt_vec_for_each(geometry, &config->geometries)
		if (!zt_strings_has(&backend->backend.stand_ins, *geometry))
			zt_strings_add(&backend->backend.stand_ins, *geometry);
	if (config->kernel->release)
		zt_facts_set(facts, ZT_FACT_KERNEL, "%s", config->kernel->release);
	if (config->kernel->version)
		zt_facts_set(facts, ZT_FACT_KERNEL_VERSION, "%s", config->kernel->version);
	if (config->kernel->time_scale > 1)
		zt_facts_set_number(facts, ZT_FACT_TIME_SCALE, config->kernel->time_scale);
	if (config->append && *config->append)
		zt_facts_set(facts, ZT_FACT_KERNEL_ARGUMENTS, "%s", config->append);
	if (zt_qemu_version())
		zt_facts_set(facts, ZT_FACT_QEMU, "%s", zt_qemu_version());
	zt_facts_set(facts, ZT_FACT_ACCELERATOR, "%s", zt_qemu_accelerator());
	return &backend->backend;
}
