/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A kernel that is ready to boot: its image, configuration and modules. */
#ifndef ZT_VM_KERNEL_H
#define ZT_VM_KERNEL_H

#include "base/error.h"
#include "base/vec.h"

#define ZT_DEFAULT_KERNEL "6.12"

struct zt_kernel {
	char *image;
	char *release;		 /* as uname -r prints it */
	char *config;		 /* the text of its .config; NULL if unknown */
	char *modules;		 /* the folder that holds modules.dep; NULL if there is none */
	char *dependencies; /* the text of modules.dep */
	zt_strings replacements; /* module files that stand in for the kernel's own */
};

/*
 * @choice is 6.1, 6.12, latest, host or a path; NULL is the default. The first use downloads or
 * unpacks into the cache, with progress on standard error. -EINVAL means a bad choice (the user's
 * mistake); any other error, that it could not be had. On failure nothing needs freeing.
 */
int zt_kernel_open(struct zt_kernel *kernel, const char *choice, struct zt_error *err);
int zt_kernel_replace_module(struct zt_kernel *kernel, const char *path, struct zt_error *err);
void zt_kernel_close(struct zt_kernel *kernel);

/*
 * Adds the files to load for a module, its dependencies first, unless @files has them. Adds
 * nothing if the module is built in or missing.
 */
void zt_kernel_module_files(const struct zt_kernel *kernel, const char *name, zt_strings *files);
/* The name that the kernel knows a module file by. The caller frees it. */
char *zt_module_name(const char *path);

#endif
