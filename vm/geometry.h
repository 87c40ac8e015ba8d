/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Named devices for guests, read from vm/geometries/NAME.geometry. */
#ifndef ZT_VM_GEOMETRY_H
#define ZT_VM_GEOMETRY_H

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/vec.h"

#define ZT_EMULATED_PROFILE "qemu"
#define ZT_DEFAULT_GEOMETRY "default"
/*
 * In a guest, ZT_GEOMETRY_LINKS/NAME links to the block node. If the kernel lacks the driver there
 * is no link, and the file ZT_GEOMETRY_LINKS/NAME.absent holds the reason on one line.
 */
#define ZT_GEOMETRY_LINKS "/dev/zonetest"
/* Each takes a PCI slot. */
#define ZT_MAX_GEOMETRIES 24U

enum zt_driver {
	ZT_DRIVER_NVME,
	ZT_DRIVER_NULL_BLK,
	ZT_DRIVER_SCSI_DEBUG,
	ZT_DRIVER_DM_LINEAR, /* over an NVMe namespace of its own */
};

typedef ZT_VEC(uint64_t) zt_offsets;

struct zt_geometry {
	char *name;
	char *path;
	char *title;
	zt_strings facts; /* for traces and requirements: "has:data", "has:zrwa"... */
	char *profile;	  /* the latency profile's name */
	bool alone;	  /* needs a guest to itself */

	/* How it is built. */
	enum zt_driver driver;
	zt_strings controller; /* properties of QEMU's nvme device */
	zt_strings settings;   /* of nvme-ns, null_blk's configfs folder or the scsi_debug module */
	uint64_t size;
	uint64_t conventional_size; /* of a second namespace, linked as NAME-conventional */
	uint64_t map_start;	    /* dm-linear maps from here to the end */
	bool multipath;
	bool discards_data;
	uint64_t latency_ns;
	zt_offsets bad_offsets;
};

typedef ZT_VEC(struct zt_geometry) zt_geometries;

/* @name is a shipped geometry, or the path of a .geometry file. On failure nothing needs freeing.
 */
int zt_geometry_load(struct zt_geometry *geometry, const char *name, struct zt_error *err);
void zt_geometry_free(struct zt_geometry *geometry);
/* Whether QEMU provides the device, rather than the guest's kernel. */
bool zt_geometry_is_emulated(const struct zt_geometry *geometry);
/* Adds the sorted names of the shipped geometries. */
int zt_geometry_names(zt_strings *names, struct zt_error *err);

/* Loads each of @names that @list does not hold yet. */
int zt_geometries_load(zt_geometries *list, const zt_strings *names, struct zt_error *err);
void zt_geometries_free(zt_geometries *list);

#endif
