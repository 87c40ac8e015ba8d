/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Files and folders that must not outlive the process. Any thread may call these. */
#ifndef ZT_BASE_TEMPORARY_H
#define ZT_BASE_TEMPORARY_H

#include "base/error.h"

/* For a file that the caller is about to make. */
void zt_temporary_add(const char *path);
/* Makes a folder in @parent, or for NULL in $TMPDIR. The caller frees *@path; NULL on failure. */
int zt_temporary_folder(const char *parent, char **path, struct zt_error *err);
/* Removes it, if it is still there, with all that it holds. Another filesystem is left alone. */
void zt_temporary_remove(const char *path);
/* For a process that must end at once. Calls no zt_alloc(). */
void zt_temporary_remove_all(void);
/*
 * Lets Ctrl-C, SIGTERM or a hang-up remove them all before it ends the process. Only for a process
 * with no other thread yet, that starts no program: both would inherit blocked signals.
 */
void zt_temporary_remove_on_signal(void);

#endif
