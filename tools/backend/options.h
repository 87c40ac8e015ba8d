/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The options of every command that runs cases, and the backend that they choose. */
#ifndef ZT_TOOLS_BACKEND_OPTIONS_H
#define ZT_TOOLS_BACKEND_OPTIONS_H

#include "base/text.h"
#include "runner/backend.h"
#include "tools/cli/cli.h"

/* --device, --destroy-data, --zones, --profile, --ring-size, --timeout. List guest_options too. */
extern const struct cli_option backend_options[];

/*
 * Opens the device if one was chosen, else prepares for up to @guests guests at a time, which boot
 * when first needed and can write only below @folder. 0 leaves the number to the backend. From here
 * on Ctrl-C makes the backend return -EINTR. Returns CLI_PASSED, or an exit status after saying
 * what is wrong.
 */
int backend_open(struct zt_backend **backend, const char *folder, unsigned int guests);
/* What backend_open() checks of the options, for a command that only passes them on. */
int backend_options_check(struct zt_error *err);
bool backend_options_name_device(void);
/* Appends the chosen guest and backend options as shell words, each after a space. */
void backend_options_repeat(struct zt_text *command);
/* After closing the backend: if a signal interrupted it, dies of that signal. */
void backend_exit_if_interrupted(void);

#endif
