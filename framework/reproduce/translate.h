/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The passes that write a reproducer's own code. Each refuses what it cannot express. */
#ifndef ZT_REPRODUCE_TRANSLATE_H
#define ZT_REPRODUCE_TRANSLATE_H

#include "reproduce/source.h"

/* The case's header: requirements, zones and settings. It needs to know what the others use. */
int zt_translate_header(struct zt_source_code *code);
/* The case's steps. */
int zt_translate_steps(struct zt_source_code *code);
/* Queues a line's commands, or checks or degrades its zones. */
int zt_translate_commands(struct zt_source_code *code, const struct zt_action *action);
/* Hands the queued commands to one submitter, or to the threads of a race. */
int zt_translate_submit(struct zt_source_code *code, const struct zt_action *action, uint32_t modes,
			bool racing);
/* These write one line of a step, which is not a command. */
int zt_translate_create(struct zt_source_code *code, const struct zt_action *action);
int zt_translate_mount(struct zt_source_code *code, const struct zt_action *action);
int zt_translate_file(struct zt_source_code *code, const struct zt_action *action);
int zt_translate_program(struct zt_source_code *code, const struct zt_action *action);
/* The expected file's rules and the case's tracers: the code that goes before and after the steps.
 */
int zt_translate_checks(struct zt_source_code *code, struct zt_text *before, struct zt_text *after);

#endif
