/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Errors for users: what went wrong, and in which file and line. */
#ifndef ZT_BASE_ERROR_H
#define ZT_BASE_ERROR_H

#include <errno.h>

#include "base/alloc.h"

struct zt_error {
	char message[1024];
};

/* A line or column of 0 is left out of messages. */
struct zt_place {
	const char *file;
	unsigned int line;
	unsigned int column;
};

ZT_PRINTF(3, 4)
void zt_error_set(struct zt_error *err, const struct zt_place *place, const char *format, ...);
/* Appends the text of errno; returns the negative errno. */
ZT_PRINTF(2, 3) int zt_error_set_errno(struct zt_error *err, const char *format, ...);

/* Lets the compiler and the analyser see that a failure is never 0. */
static inline int zt_negative(int code)
{
	return code < 0 ? code : -EIO;
}

/* Each fills @err and gives a negative errno: `return zt_fail(err, -ENOENT, "no %s", name);` */
#define zt_fail(err, code, ...) (zt_error_set(err, NULL, __VA_ARGS__), zt_negative(code))
#define zt_fail_at(err, place, ...) (zt_error_set(err, place, __VA_ARGS__), -EINVAL)
#define zt_fail_errno(err, ...) zt_negative(zt_error_set_errno(err, __VA_ARGS__))

/* Tells the user, on standard error, of something that does not stop the work. */
ZT_PRINTF(1, 2) void zt_warn(const char *format, ...);

#endif
