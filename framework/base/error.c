// SPDX-License-Identifier: GPL-2.0-or-later
/* Formats errors and warnings. */
#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

static void keep(struct zt_error *err, struct zt_text *text)
{
	snprintf(err->message, sizeof(err->message), "%s", zt_text_str(text));
	zt_text_free(text);
}

void zt_error_set(struct zt_error *err, const struct zt_place *place, const char *format, ...)
{
	struct zt_text text = { 0 };
	va_list args;

	if (place) {
		zt_text_printf(&text, "%s", place->file);
		if (place->line)
			zt_text_printf(&text, ":%u", place->line);
		if (place->line && place->column)
			zt_text_printf(&text, ":%u", place->column);
		zt_text_printf(&text, ": ");
	}
	va_start(args, format);
	zt_text_vprintf(&text, format, args);
	va_end(args);
	keep(err, &text);
}

int zt_error_set_errno(struct zt_error *err, const char *format, ...)
{
	int code = errno;
	struct zt_text text = { 0 };
	va_list args;

	va_start(args, format);
	zt_text_vprintf(&text, format, args);
	va_end(args);
	zt_text_printf(&text, ": %s", strerror(code));
	keep(err, &text);
	return -code;
}

void zt_warn(const char *format, ...)
{
	struct zt_text text = { 0 };
	va_list args;

	va_start(args, format);
	zt_text_vprintf(&text, format, args);
	va_end(args);
	fprintf(stderr, "zonetest: warning: %s\n", zt_text_str(&text));
	zt_text_free(&text);
}
