// SPDX-License-Identifier: GPL-2.0-or-later
/* Formats errors and warnings. */
#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

#define ELLIPSIS " ... "
#define KEPT_TAIL_BYTES 200

static size_t character_start(const char *text, size_t at)
{
	while ((text[at] & 0xc0) == 0x80)
		at--;
	return at;
}

/* A message may quote any input. A long one loses its middle, since the cause often comes last. */
static void keep(struct zt_error *err, struct zt_text *raw)
{
	size_t head = sizeof(err->message) - KEPT_TAIL_BYTES - 2 * sizeof(ELLIPSIS);
	struct zt_text text = { 0 };

	zt_text_printable_lines(&text, zt_text_str(raw));
	if (text.length < sizeof(err->message))
		snprintf(err->message, sizeof(err->message), "%s", zt_text_str(&text));
	else
		snprintf(err->message, sizeof(err->message), "%.*s" ELLIPSIS "%s",
			 (int)character_start(text.data, head), text.data,
			 text.data + character_start(text.data, text.length - KEPT_TAIL_BYTES));
	zt_text_free(&text);
	zt_text_free(raw);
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
	struct zt_error warning;
	va_list args;

	va_start(args, format);
	zt_text_vprintf(&text, format, args);
	va_end(args);
	keep(&warning, &text);
	fprintf(stderr, "zonetest: warning: %s\n", warning.message);
}
