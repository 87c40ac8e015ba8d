/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Lets a run end in good order on Ctrl-C, SIGTERM, a hang-up or a closed pipe. */
#ifndef ZT_RUNNER_INTERRUPT_H
#define ZT_RUNNER_INTERRUPT_H

#include <stdbool.h>

#include "base/error.h"

/* With @second_kills, another Ctrl-C or SIGTERM ends the process at once. */
void zt_interrupt_watch(bool second_kills);
/* The signal that came, or 0. */
int zt_interrupted(void);
/* Fails with -EINTR once a signal has come. */
int zt_interrupt_check(struct zt_error *err);

#endif
