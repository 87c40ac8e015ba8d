/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads the end of a guest's console log, or of QEMU's messages, as printable lines. */
#ifndef ZT_VM_CONSOLE_H
#define ZT_VM_CONSOLE_H

#include "base/text.h"

void zt_console_tail(int fd, unsigned int count, struct zt_text *text);
/* The caller frees each result. */
ZT_NONNULL_RESULT char *zt_console_last_line(int fd);
/* What brought the guest down, and in which function; NULL if the log does not say. */
char *zt_console_crash(int fd);

#endif
