// SPDX-License-Identifier: GPL-2.0-or-later
/* The bench that runs cases in this process, on one device. */
#include <string.h>
#include <sys/utsname.h>

#include "base/units.h"
#include "runner/interrupt.h"
#include "runner/profile.h"
#include "runner/station.h"
#include "tools/bench_geometry.h"
#include "tools/benches.h"

#define EMULATED_PROFILE "qemu"

struct device_bench {
	struct zt_bench bench;
	struct zt_bench_settings settings;
	struct zt_station station;
	struct zt_order order;
	bench_geometries geometries;
};

static int check_geometry(struct zt_bench *base, const char *name, struct zt_error *err)
{
	struct device_bench *bench = (struct device_bench *)base;
	const struct bench_geometry *geometry;

	return bench_geometry_get(&bench->geometries, name, NULL, &geometry, err);
}

static int run_job(struct device_bench *bench, struct zt_job *job, struct zt_error *err)
{
	uint64_t started = zt_now();
	int ret;

	if (job->isolated)
		zt_strings_add(&job->skipped,
			       "it may crash the kernel, so it runs only in a guest");
	if (strcmp(job->geometry, ZT_DEFAULT_GEOMETRY) != 0 &&
	    !zt_strings_has(&bench->bench.stand_ins, job->geometry))
		zt_strings_addf(&job->skipped, "it needs the emulated geometry %s", job->geometry);
	if (bench->station.stuck)
		return zt_fail(err, -EBUSY, "a command is stuck on %s, so no other case can run",
			       bench->order.device);
	bench->order.job = job;
	bench->order.time_limit = zt_job_time_limit(job, &bench->settings);
	ret = zt_job_make_folder(job, err);
	if (!ret)
		ret = zt_station_run(&bench->station, &bench->order, err);
	job->duration = zt_now() - started;
	/* Ctrl-C also reaches a case's external commands, so the trace proves nothing. */
	return zt_interrupted() ? zt_fail(err, -EINTR, "interrupted") : ret;
}

static int run(struct zt_bench *base, zt_jobs *jobs, const struct zt_observer *observer,
	       struct zt_error *err)
{
	zt_vec_for_each(job, jobs) {
		ZT_AUTOFREE char *heading = zt_job_heading(job);
		int ret;

		if (zt_interrupted())
			return zt_fail(err, -EINTR, "interrupted");
		if (observer && observer->busy)
			observer->busy(observer->context, heading);
		ret = run_job((struct device_bench *)base, job, err);
		if (ret)
			return ret;
		job->ended = true;
		if (observer && observer->ended && !observer->ended(observer->context, job))
			break;
	}
	return 0;
}

static void close_bench(struct zt_bench *base)
{
	struct device_bench *bench = (struct device_bench *)base;

	zt_station_close(&bench->station);
	zt_facts_free(&bench->order.facts);
	bench_geometries_free(&bench->geometries);
	zt_strings_free(&base->stand_ins);
	zt_facts_free(&base->facts);
	free(bench);
}

/* Inside `zonetest vm`, the device is one of the geometries. The caller frees the name. */
static char *emulated_as(const struct zt_device *device)
{
	zt_strings names = { 0 };
	struct zt_error ignored;
	char *found = NULL;

	zt_geometry_names(&names, &ignored);
	zt_vec_for_each(name, &names) {
		ZT_AUTOFREE char *link = zt_format(ZT_GEOMETRY_LINKS "/%s", *name);
		ZT_AUTOFREE char *node = realpath(link, NULL);

		if (!found && node && !strcmp(node, device->path))
			found = zt_strdup(*name);
	}
	zt_strings_free(&names);
	return found;
}

static int set_facts(struct device_bench *bench, const struct zt_device *device,
		     const char *stands_for, struct zt_error *err)
{
	ZT_AUTOFREE char *emulated = emulated_as(device);
	const char *profile = bench->settings.profile;
	const char *name = stands_for ? stands_for : emulated;
	struct zt_facts *facts = &bench->order.facts;
	const struct bench_geometry *geometry;
	int ret = 0;

	if (name)
		zt_strings_add(&bench->bench.stand_ins, name);
	if (emulated) {
		ret = bench_geometry_get(&bench->geometries, emulated, profile, &geometry, err);
		if (!ret)
			zt_facts_merge(facts, &geometry->facts);
	} else {
		if (!profile)
			profile = zt_facts_has(&device->facts, "qemu") ? EMULATED_PROFILE
								       : ZT_GENERIC_PROFILE;
		ret = zt_profile_load(profile, facts, err);
	}
	zt_facts_set(facts, "geometry", "%s", name ? name : "device");
	return ret;
}

int device_bench_open(struct zt_bench **opened, const char *path, const struct zt_consent *consent,
		      const char *geometry, const struct zt_bench_settings *settings,
		      struct zt_error *err)
{
	struct device_bench *bench = zt_alloc(1, sizeof(*bench));
	struct zt_station_device *held;
	struct utsname system;
	int ret;

	*bench = (struct device_bench){
		.bench = { .run = run, .check_geometry = check_geometry, .close = close_bench },
		.settings = *settings,
		.station = { .consent = *consent, .ring_bytes = settings->ring_bytes },
		.order.device = path,
	};
	ret = zt_station_claim(&bench->station, path, &held, err);
	if (!ret)
		ret = set_facts(bench, &held->device, geometry, err);
	if (ret) {
		close_bench(&bench->bench);
		return ret;
	}
	if (!uname(&system))
		zt_facts_set(&bench->bench.facts, "kernel", "%s", system.release);
	zt_facts_set(&bench->bench.facts, "device", "%s", held->device.path);
	*opened = &bench->bench;
	return 0;
}
