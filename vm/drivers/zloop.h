/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a recipe for a zloop device shares with the driver. */
#ifndef ZT_VM_DRIVERS_ZLOOP_H
#define ZT_VM_DRIVERS_ZLOOP_H

#include "base/vec.h"

#define ZT_ZLOOP_CONTROL "/dev/zloop-control"
#define ZT_ZLOOP_FOLDER "/dev/shm/zloop"

/* The command that makes /dev/zloopID from the files in ZT_ZLOOP_FOLDER/ID. The caller frees it. */
char *zt_zloop_add_command(unsigned int id, const zt_strings *settings);

#endif
