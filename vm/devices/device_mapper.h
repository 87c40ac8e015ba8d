/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes, reloads and removes a device-mapper device, in a guest. */
#ifndef ZT_VM_DEVICES_DEVICE_MAPPER_H
#define ZT_VM_DEVICES_DEVICE_MAPPER_H

#include "vm/devices/driver.h"

#define ZT_DM_CONTROL "/dev/mapper/control"
#define ZT_DM_PART                                    \
	{                                             \
		"BLK_DEV_DM", "dm_mod", ZT_DM_CONTROL \
	}
/* Where the mapping starts on the device below, how long it is, and where a second target begins.
 */
#define ZT_DM_SETTINGS "from", "length", "cut"
/* The cipher, the key and the offset of the initialisation vectors. */
#define ZT_DM_CRYPT_CIPHER \
	"aes-xts-plain64 000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f 0"
/* What the descriptors of all targets share. */
#define ZT_DM_DRIVER                                                                    \
	.stacked = true, .is_dm_target = true, .reloads = true, .remove = zt_dm_remove, \
	.log_lines = { "zone resource limits may be unreliable", "remove_all left * open device" }

/* The target's parameters are "@before DEVICE START @after". */
struct zt_dm_target {
	const char *type;
	const char *option; /* of the kernel */
	const char *before;
	const char *after;
};

/* Asking loads its module. */
bool zt_dm_has_target(const char *type);
int zt_dm_create(struct zt_device_request *request, const struct zt_dm_target *target,
		 struct zt_error *err);
/* An open device gets a table that fails all I/O, and goes when it is closed. */
int zt_dm_remove(struct zt_device_request *request, struct zt_error *err);

#endif
