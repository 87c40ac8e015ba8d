/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Allocation that never returns NULL, and the small macros every file uses. */
#ifndef ZT_BASE_ALLOC_H
#define ZT_BASE_ALLOC_H

#include <stddef.h>

#define ZT_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define ZT_MIN(a, b) ((a) < (b) ? (a) : (b))
#define ZT_MAX(a, b) ((a) > (b) ? (a) : (b))
#define ZT_PRINTF(format_at, args_at) __attribute__((format(printf, format_at, args_at)))
#define ZT_NONNULL_RESULT __attribute__((returns_nonnull))
/* A pointer declared with ZT_AUTOFREE is freed when it leaves its scope. */
#define ZT_AUTOFREE __attribute__((cleanup(zt_free_indirect)))

/* The handler must not return. Without one, running out of memory aborts. */
void zt_on_out_of_memory(void (*handler)(void));

/* Zeroed. */
ZT_NONNULL_RESULT void *zt_alloc(size_t count, size_t size);
ZT_NONNULL_RESULT void *zt_resize(void *memory, size_t count, size_t size);
ZT_NONNULL_RESULT char *zt_strdup(const char *text);
ZT_NONNULL_RESULT char *zt_strndup(const char *text, size_t length);
void zt_free_indirect(void *pointer_address);

#endif
