/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The archive that a guest boots from: init, the modules that it needs, and its plan. */
#ifndef ZT_VM_INITRAMFS_H
#define ZT_VM_INITRAMFS_H

#include "vm/guest.h"

/* @output is the output folder's absolute path, or NULL. */
int zt_initramfs_build(struct zt_text *archive, const struct zt_guest_config *config,
		       const zt_geometries *geometries, const char *output, struct zt_error *err);

#endif
