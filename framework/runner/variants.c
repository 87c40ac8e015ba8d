// SPDX-License-Identifier: GPL-2.0-or-later
/* Chooses the devices that each variant of a case runs on, and makes a job for each. */
#include <string.h>

#include "base/map.h"
#include "base/text.h"
#include "case/script.h"
#include "runner/backend.h"

#define DEFAULT_GEOMETRY "default"

/* The geometries that the header line "drivers" and the option --all-variants stand for. */
static const struct {
	const char *geometry;
	bool has_passthrough;
} drivers[] = {
	{ "null_blk" },	 { "scsi-512e" },	    { "multipath", true }, { "dm-crypt" },
	{ "dm-linear" }, { "null_blk-emulated" },   { "scsi-gaps" },	   { "dm-on-null_blk" },
	{ "dm-stack" },	 { "null_blk-short-zone" }, { "dm-on-multipath" },
};

/* Few kernels have these, so no case depends on them for its one further driver. */
static const char *const rare_drivers[] = { "zloop", "zloop-emulated", "zloop-ordered" };

struct job_maker {
	zt_jobs *jobs;
	struct zt_backend *backend;
	const struct zt_case *test;
	const char *name;
	struct zt_error *err;
};

char *zt_geometry_beside(const struct zt_case *test, const char *geometry)
{
	const char *slash = strrchr(test->path, '/');

	if (!slash || *geometry == '/' || !zt_ends_with(geometry, ".geometry"))
		return zt_strdup(geometry);
	return zt_format("%.*s/%s", (int)(slash - test->path), test->path, geometry);
}

static bool is_device(const struct zt_backend *backend)
{
	return zt_facts_get(&backend->facts, ZT_FACT_DEVICE);
}

static bool needs_passthrough(const struct zt_case *test, const struct zt_variant *variant)
{
	zt_vec_for_each(action, &test->script->actions) {
		if (action->when.count)
			action += action->held;
		else if (action->statement->takes &&
			 zt_action_route(action, variant->route) == ZT_ROUTE_PASSTHROUGH)
			return true;
	}
	return variant->route == ZT_ROUTE_PASSTHROUGH;
}

/*
 * With "drivers some", a variant gets one further driver. The case's name says which, so that the
 * cases spread over all drivers, and each always gets the same.
 */
static void add_drivers(const struct job_maker *maker, size_t index, zt_strings *geometries)
{
	const struct zt_case *test = maker->test;
	bool all = maker->backend->all_variants || test->drivers == ZT_DRIVERS_ALL;
	bool passthrough = needs_passthrough(test, &test->variants.items[index]);
	size_t first = all ? 0 : zt_hash_text(maker->name) % ZT_COUNT(drivers) + index;

	for (size_t i = 0; (all || test->drivers) && i < ZT_COUNT(drivers); i++) {
		size_t at = (first + i) % ZT_COUNT(drivers);

		if ((passthrough && !drivers[at].has_passthrough) ||
		    zt_strings_has(&test->geometries, drivers[at].geometry))
			continue;
		zt_strings_add(geometries, drivers[at].geometry);
		if (!all)
			return;
	}
	for (size_t i = 0; all && !passthrough && i < ZT_COUNT(rare_drivers); i++)
		if (!zt_strings_has(&test->geometries, rare_drivers[i]))
			zt_strings_add(geometries, rare_drivers[i]);
}

/* Adds the drive or the geometries that the user chose, or else the other drivers. */
static void add_other_devices(const struct job_maker *maker, size_t index, zt_strings *geometries)
{
	const struct zt_backend *backend = maker->backend;

	zt_vec_for_each(stand_in, &backend->stand_ins) {
		if (!zt_strings_has(&maker->test->geometries, *stand_in))
			zt_strings_add(geometries, *stand_in);
	}
	if (backend->stand_ins.count)
		return;
	if (!is_device(backend))
		add_drivers(maker, index, geometries);
	else if (!zt_strings_has(geometries, DEFAULT_GEOMETRY))
		zt_strings_add(geometries, DEFAULT_GEOMETRY);
}

static void list_geometries(const struct job_maker *maker, size_t index, zt_strings *geometries)
{
	const struct zt_case *test = maker->test;
	const zt_strings *stand_ins = &maker->backend->stand_ins;
	const char *own = test->variants.items[index].geometry;
	bool is_default = !strcmp(own, DEFAULT_GEOMETRY);
	bool gives_way =
		is_default ? stand_ins->count : test->any_geometry && is_device(maker->backend);

	if (!gives_way || zt_strings_has(stand_ins, own))
		zt_vec_push(geometries, zt_geometry_beside(test, own));
	/* Only one of the case's geometries gives way to others, or they would run twice. */
	if (is_default || (test->any_geometry && own == test->geometries.items[0] &&
			   !zt_strings_has(&test->geometries, DEFAULT_GEOMETRY)))
		add_other_devices(maker, index, geometries);
}

/* A variant keeps its label when further drivers join it, unless that would be empty. */
static char *label_for(const struct job_maker *maker, const struct zt_variant *variant,
		       const zt_strings *geometries, size_t at)
{
	const struct zt_backend *backend = maker->backend;
	const char *geometry = geometries->items[at];
	bool several = geometries->count > 1;

	if (!at && !backend->stand_ins.count && *variant->label)
		several = false;
	return zt_variant_label(maker->test, variant,
				several || maker->test->geometries.count > 1 ? geometry : NULL);
}

static int add_variant(const struct job_maker *maker, size_t index)
{
	const struct zt_case *test = maker->test;
	zt_strings geometries = { 0 };
	struct zt_error why;
	int ret = 0;

	list_geometries(maker, index, &geometries);
	for (size_t i = 0; i < geometries.count; i++) {
		if (maker->backend->check_geometry(maker->backend, geometries.items[i], &why)) {
			ret = zt_fail_at(maker->err,
					 test->geometry_place.line ? &test->geometry_place : NULL,
					 "%s", why.message);
			break;
		}
		*zt_vec_add(maker->jobs) = (struct zt_job){
			.name = zt_strdup(maker->name),
			.case_path = zt_strdup(test->path),
			.variant = index,
			.label = label_for(maker, &test->variants.items[index], &geometries, i),
			.geometry = zt_strdup(geometries.items[i]),
			.isolated = test->isolated,
			.cpus = test->cpus,
			.timeout = test->timeout,
		};
	}
	zt_strings_free(&geometries);
	return ret;
}

static bool lists_file(const zt_strings *geometries, const char *name)
{
	ZT_AUTOFREE char *file = zt_format("%s.geometry", name);

	zt_vec_for_each(geometry, geometries) {
		if (!strcmp(strrchr(*geometry, '/') ? strrchr(*geometry, '/') + 1 : *geometry,
			    file))
			return true;
	}
	return false;
}

/* A condition on a misspelt geometry would silently never hold. */
static int check_conditions(const struct job_maker *maker)
{
	struct zt_backend *backend = maker->backend;
	struct zt_error why;

	zt_vec_for_each(note, &maker->test->geometry_tests) {
		zt_vec_for_each(name, &note->words) {
			if (strcmp(*name, "device") != 0 &&
			    !lists_file(&maker->test->geometries, *name) &&
			    !lists_file(&backend->stand_ins, *name) &&
			    backend->check_geometry(backend, *name, &why))
				return zt_fail_at(maker->err, &note->place, "%s", why.message);
		}
	}
	return 0;
}

int zt_jobs_add_case(zt_jobs *jobs, struct zt_backend *backend, const struct zt_case *test,
		     const char *name, struct zt_error *err)
{
	struct job_maker maker = { jobs, backend, test, name, err };
	int ret = check_conditions(&maker);

	for (size_t i = 0; !ret && i < test->variants.count; i++)
		ret = add_variant(&maker, i);
	return ret;
}
