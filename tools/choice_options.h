/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The options that narrow a trace, which show and stats share. */
#ifndef ZT_TOOLS_CHOICE_OPTIONS_H
#define ZT_TOOLS_CHOICE_OPTIONS_H

#include "analysis/sieve.h"
#include "tools/cli.h"

extern struct zt_choice cli_choice;
extern const struct cli_option cli_choice_options[];

#endif
