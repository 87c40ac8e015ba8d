// SPDX-License-Identifier: GPL-2.0-or-later
/* Adds lines to a reproducer, and keeps users' text from becoming code. */
#include "reproduce/source.h"

#include <ctype.h>

void zt_code_use(struct zt_source_code *code, const char *part)
{
	if (!zt_code_uses(code, part))
		zt_strings_add(&code->parts, part);
}

void zt_code_use_all(struct zt_source_code *code, const char *parts)
{
	ZT_AUTOFREE char *copy = zt_strdup(parts);

	for (char *rest = copy; rest;)
		zt_code_use(code, strsep(&rest, " "));
}

void zt_code_use_settings(struct zt_source_code *code, bool of_queue)
{
	zt_code_use(code, "settings");
	if (of_queue)
		zt_code_use(code, "queue");
	if (of_queue && zt_code_uses(code, "needs has:multipath"))
		zt_code_use(code, "paths");
}

bool zt_code_uses(const struct zt_source_code *code, const char *part)
{
	return zt_strings_has(&code->parts, part);
}

void zt_code_line(struct zt_source_code *code, const char *format, ...)
{
	va_list args;

	code->depth -= *format == '}';
	for (int i = 0; i <= code->depth; i++)
		zt_text_append(&code->workload, "\t", 1);
	va_start(args, format);
	zt_text_vprintf(&code->workload, format, args);
	va_end(args);
	zt_text_append(&code->workload, "\n", 1);
	code->depth += zt_ends_with(format, "{");
}

void zt_code_append(struct zt_text *function, const char *format, ...)
{
	va_list args;

	zt_text_append(function, "\t", 1);
	va_start(args, format);
	zt_text_vprintf(function, format, args);
	va_end(args);
	zt_text_append(function, "\n", 1);
}

void zt_code_need_limits(struct zt_source_code *code, uint32_t quantities)
{
	if (quantities & ZT_Q_BIT(ZT_Q_MAX_OPEN))
		zt_code_use(code, "needs max-open>0");
	if (quantities & ZT_Q_BIT(ZT_Q_MAX_ACTIVE))
		zt_code_use(code, "needs max-active>0");
}

const struct zt_line *zt_code_line_of(const struct zt_source_code *code,
				      const struct zt_action *action)
{
	const struct zt_line *line = code->test->script->lines.lines.items;

	while (line->words.items->place.line != action->place.line)
		line++;
	return line;
}

int zt_code_step(const struct zt_source_code *code, const char *name)
{
	for (size_t i = 0; i < code->test->steps.count; i++)
		if (!strcmp(code->test->steps.items[i], name))
			return (int)i + 1;
	return 0;
}

struct zt_label zt_code_zone(const struct zt_source_code *code, size_t declaration)
{
	const char *name = code->test->zone_names.items[declaration];
	bool plain =
		strlen(name) <= 16 && isalpha((unsigned char)*name) && strcmp(name, "ioctl") != 0;
	struct zt_label label;

	for (const char *at = name; *at; at++)
		plain &= isalnum((unsigned char)*at) != 0;
	if (plain)
		snprintf(label.text, sizeof(label.text), "zone_%s", name);
	else
		snprintf(label.text, sizeof(label.text), "zone_%zu", declaration);
	return label;
}

char *zt_c_string(const char *text)
{
	struct zt_text out = { 0 };

	zt_text_append(&out, "\"", 1);
	for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
		/* Two question marks could start a trigraph. */
		if (*at == '"' || *at == '\\' ||
		    (*at == '?' && at != (const void *)text && at[-1] == '?'))
			zt_text_printf(&out, "\\%c", *at);
		else
			zt_text_printf(&out, *at < ' ' || *at > '~' ? "\\%03o" : "%c", *at);
	}
	zt_text_append(&out, "\"", 1);
	return zt_text_take(&out);
}

char *zt_c_comment(const char *text)
{
	struct zt_text out = { 0 };

	for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
		zt_text_printf(&out, *at < ' ' || *at > '~' ? "\\x%02x" : "%c", *at);
		if ((*at == '*' && at[1] == '/') || (*at == '/' && at[1] == '*') ||
		    (*at == '?' && at[1] == '?'))
			zt_text_append(&out, " ", 1);
	}
	/* A backslash at the end would join the next line to this one. */
	if (zt_ends_with(text, "\\") || zt_ends_with(text, " "))
		zt_text_append(&out, ".", 1);
	return zt_text_take(&out);
}
