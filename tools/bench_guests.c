// SPDX-License-Identifier: GPL-2.0-or-later
/* The bench that runs cases in guests: which guest takes which job, and when one boots. */
#include <poll.h>
#include <string.h>

#include "runner/interrupt.h"
#include "tools/bench_seat.h"
#include "tools/benches.h"
#include "tools/guest_options.h"

#define TICK_MS 250

struct guest_bench {
	struct zt_bench bench;
	struct zt_guest_config config;
	struct zt_bench_settings settings;
	char *folder;
	bench_geometries geometries;
	unsigned int seat_count;
	struct seat seats[BENCH_MAX_GUESTS];

	/* Of the batch that is running. */
	ZT_VEC(struct zt_job *) waiting;
	const struct zt_observer *observer;
	bool stopped;
};

static int check_geometry(struct zt_bench *base, const char *name, struct zt_error *err)
{
	struct guest_bench *bench = (struct guest_bench *)base;
	const struct bench_geometry *geometry;

	return bench_geometry_get(&bench->geometries, name, bench->settings.profile, &geometry,
				  err);
}

/* run() has checked that each loads. */
static const struct bench_geometry *geometry_of(struct guest_bench *bench, const char *choice)
{
	const struct bench_geometry *geometry = NULL;
	struct zt_error ignored;

	bench_geometry_get(&bench->geometries, choice, bench->settings.profile, &geometry,
			   &ignored);
	return geometry;
}

static bool needs_own_guest(struct guest_bench *bench, const struct zt_job *job)
{
	return job->isolated || geometry_of(bench, job->geometry)->geometry.alone;
}

static bool fits_beside(struct guest_bench *bench, const zt_strings *chosen, const char *choice)
{
	const struct zt_geometry *geometry = &geometry_of(bench, choice)->geometry;

	zt_vec_for_each(other, chosen)
		if (!strcmp(geometry_of(bench, *other)->geometry.name, geometry->name))
			return false;
	return chosen->count < ZT_MAX_GEOMETRIES;
}

/* The guest gets the geometries of as many waiting jobs as can share it with @job. */
static int boot_for(struct guest_bench *bench, struct seat *seat, const struct zt_job *job,
		    struct zt_error *err)
{
	struct zt_guest_config config = bench->config;
	int ret;

	config.geometries = (zt_strings){ 0 };
	config.output_folder = bench->folder;
	zt_strings_add(&config.geometries, job->geometry);
	zt_vec_for_each(other, &bench->waiting)
		if (!needs_own_guest(bench, job) && !needs_own_guest(bench, *other) &&
		    fits_beside(bench, &config.geometries, (*other)->geometry))
			zt_strings_add(&config.geometries, (*other)->geometry);
	seat_vacate(seat);
	ret = seat_boot(seat, &config, bench->settings.ring_bytes, err);
	zt_strings_free(&config.geometries);
	return ret;
}

static struct zt_job *take_waiting(struct guest_bench *bench, size_t index)
{
	struct zt_job *job = bench->waiting.items[index];

	memmove(&bench->waiting.items[index], &bench->waiting.items[index + 1],
		(--bench->waiting.count - index) * sizeof(struct zt_job *));
	return job;
}

/* The first job that the seat's guest can take as it is, or else the number of waiting jobs. */
static size_t find_fitting(const struct guest_bench *bench, const struct seat *seat)
{
	size_t index = 0;

	while (index < bench->waiting.count &&
	       (bench->waiting.items[index]->isolated ||
		!zt_strings_has(&seat->geometries, bench->waiting.items[index]->geometry)))
		index++;
	return index;
}

/* Without @may_boot, the seat stays idle if its guest can take no job. */
static int feed(struct guest_bench *bench, struct seat *seat, bool may_boot, struct zt_error *err)
{
	size_t index;
	struct zt_job *job;
	bool fits;
	int ret;

	if (seat->job || !bench->waiting.count)
		return 0;
	index = find_fitting(bench, seat);
	fits = index < bench->waiting.count;
	if (!fits && !may_boot)
		return 0;
	job = take_waiting(bench, fits ? index : 0);
	ret = fits ? 0 : boot_for(bench, seat, job, err);
	if (ret)
		return ret;
	return seat_give(seat, job, geometry_of(bench, job->geometry), &bench->bench.facts,
			 zt_job_time_limit(job, &bench->settings), err);
}

static int serve(struct guest_bench *bench, struct seat *seat, struct zt_error *err)
{
	const struct zt_observer *observer = bench->observer;
	struct zt_job *job = seat->job;
	int ret = seat->occupied ? seat_service(seat, err) : 0;

	if (ret <= 0)
		return ret;
	/* The guest goes on while the observer judges. */
	ret = feed(bench, seat, false, err);
	job->ended = true;
	if (observer && observer->ended && !observer->ended(observer->context, job))
		bench->stopped = true;
	return ret;
}

static void tell_activity(const struct guest_bench *bench)
{
	struct zt_text activity = { 0 };

	if (!bench->observer || !bench->observer->busy)
		return;
	for (const struct seat *seat = bench->seats; seat < bench->seats + bench->seat_count;
	     seat++) {
		ZT_AUTOFREE char *heading = seat->job ? zt_job_heading(seat->job) : NULL;

		if (heading)
			zt_text_printf(&activity, "%s%s%s", activity.length ? ", " : "",
				       seat->guest.booted ? "" : "booting for ", heading);
	}
	bench->observer->busy(bench->observer->context, zt_text_str(&activity));
	zt_text_free(&activity);
}

/* Returns false if no seat has a job. */
static bool await_seats(const struct guest_bench *bench)
{
	struct pollfd watched[2 * BENCH_MAX_GUESTS];
	bool working = false;
	nfds_t count = 0;

	for (const struct seat *seat = bench->seats; seat < bench->seats + bench->seat_count;
	     seat++) {
		if (seat->occupied)
			watched[count++] = (struct pollfd){ seat->guest.wake, POLLIN };
		if (seat->job)
			watched[count++] = (struct pollfd){ seat->guest.channel, POLLIN };
		working |= !!seat->job;
	}
	if (working) {
		tell_activity(bench);
		poll(watched, count, TICK_MS);
	}
	return working;
}

static int work_through(struct guest_bench *bench, struct zt_error *err)
{
	int ret = 0;

	while (!ret && !bench->stopped) {
		for (unsigned int i = 0; !ret && !zt_interrupted() && i < bench->seat_count; i++)
			ret = feed(bench, &bench->seats[i], true, err);
		if (!ret && !zt_interrupted() && !await_seats(bench))
			break;
		if (zt_interrupted())
			return zt_fail(err, -EINTR, "interrupted");
		for (unsigned int i = 0; !ret && !bench->stopped && i < bench->seat_count; i++)
			ret = serve(bench, &bench->seats[i], err);
	}
	return ret;
}

static int run(struct zt_bench *base, zt_jobs *jobs, const struct zt_observer *observer,
	       struct zt_error *err)
{
	struct guest_bench *bench = (struct guest_bench *)base;
	int ret = 0;

	bench->observer = observer;
	bench->stopped = false;
	for (size_t i = 0; !ret && i < jobs->count; i++) {
		ret = check_geometry(base, jobs->items[i].geometry, err);
		zt_vec_push(&bench->waiting, &jobs->items[i]);
	}
	if (!ret)
		ret = work_through(bench, err);
	for (unsigned int i = 0; i < bench->seat_count; i++)
		if (bench->seats[i].job || ret)
			seat_vacate(&bench->seats[i]);
	zt_vec_free(&bench->waiting);
	return ret;
}

static void close_bench(struct zt_bench *base)
{
	struct guest_bench *bench = (struct guest_bench *)base;

	for (unsigned int i = 0; i < bench->seat_count; i++)
		seat_vacate(&bench->seats[i]);
	guest_options_release(&bench->config);
	bench_geometries_free(&bench->geometries);
	zt_strings_free(&base->stand_ins);
	zt_facts_free(&base->facts);
	free(bench->folder);
	free(bench);
}

struct zt_bench *guest_bench_open(const struct zt_guest_config *config,
				  const struct zt_bench_settings *settings, const char *folder,
				  unsigned int guests)
{
	struct guest_bench *bench = zt_alloc(1, sizeof(*bench));
	struct zt_facts *facts = &bench->bench.facts;

	bench->bench.run = run;
	bench->bench.check_geometry = check_geometry;
	bench->bench.close = close_bench;
	bench->config = *config;
	bench->settings = *settings;
	bench->folder = zt_strdup(folder);
	bench->seat_count = guests;
	zt_vec_for_each(geometry, &config->geometries)
		if (!zt_strings_has(&bench->bench.stand_ins, *geometry))
			zt_strings_add(&bench->bench.stand_ins, *geometry);
	if (config->kernel->release)
		zt_facts_set(facts, "kernel", "%s", config->kernel->release);
	if (config->append && *config->append)
		zt_facts_set(facts, "kernel-arguments", "%s", config->append);
	if (zt_qemu_version())
		zt_facts_set(facts, "qemu", "%s", zt_qemu_version());
	zt_facts_set(facts, "accelerator", "%s", zt_qemu_accelerator());
	return &bench->bench;
}
