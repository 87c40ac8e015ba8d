/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How many guests a run uses when the user does not say. */
#ifndef ZT_VM_GUEST_COUNT_H
#define ZT_VM_GUEST_COUNT_H

#include "vm/guest.h"

struct zt_host_room {
	unsigned int cpus;
	uint64_t memory;
};

/* What this process may use, also in a container. */
struct zt_host_room zt_host_room(void);
unsigned int zt_default_guest_count(const struct zt_guest_config *config, struct zt_host_room room,
				    size_t jobs);

#endif
