/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The geometries that a bench's jobs name, each with the facts that it gives their traces. */
#ifndef ZT_TOOLS_BENCH_GEOMETRY_H
#define ZT_TOOLS_BENCH_GEOMETRY_H

#include "trace/facts.h"
#include "vm/geometry.h"

struct bench_geometry {
	char *choice; /* a name or a path, as jobs give it */
	struct zt_geometry geometry;
	struct zt_facts facts; /* its name, features and latency profile */
};

typedef ZT_VEC(struct bench_geometry *) bench_geometries;

/* Loads it on first use. A @profile that is not NULL takes the place of the geometry's own. */
int bench_geometry_get(bench_geometries *known, const char *choice, const char *profile,
		       const struct bench_geometry **found, struct zt_error *err);
void bench_geometries_free(bench_geometries *known);

#endif
