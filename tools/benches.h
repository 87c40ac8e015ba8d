/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The two kinds of bench. */
#ifndef ZT_TOOLS_BENCHES_H
#define ZT_TOOLS_BENCHES_H

#include "device/guard.h"
#include "runner/bench.h"
#include "vm/guest.h"

#define BENCH_MAX_GUESTS 64
#define BENCH_MAX_HOURS 1000

/* Takes @config over, as guest_options_apply() gave it. */
struct zt_bench *guest_bench_open(const struct zt_guest_config *config,
				  const struct zt_bench_settings *settings, const char *folder,
				  unsigned int guests);
/* Claims the device. @geometry, which may be NULL, is one that the user says it can stand for. */
int device_bench_open(struct zt_bench **opened, const char *path, const struct zt_consent *consent,
		      const char *geometry, const struct zt_bench_settings *settings,
		      struct zt_error *err);

#endif
