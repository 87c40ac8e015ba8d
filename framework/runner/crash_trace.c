// SPDX-License-Identifier: GPL-2.0-or-later
/* The trace of a case whose guest did not live to save one. */
#include "runner/crash_trace.h"

#include <ctype.h>
#include <string.h>

#include "trace/call_stack.h"

#define MAX_HEADLINES 5
#define MAX_FRAMES 16
#define OFFSET "+0x"

static bool is_headline(const char *line)
{
	static const char *const signs[] = {
		"BUG:",		 "kernel BUG",	       "Oops",
		"Kernel panic",	 "general protection", "RIP: 0010:",
		"INFO: task",	 "detected stall",     "self-detected stall",
		"Out of memory", "soft lockup",
	};

	for (size_t i = 0; i < ZT_COUNT(signs); i++)
		if (strstr(line, signs[i]))
			return true;
	return false;
}

/* Splits into lines, without their "[  1.234567] " and blank ones. */
static void split_console(const char *console, zt_strings *lines)
{
	while (*console) {
		const char *end = console + strcspn(console, "\r\n");
		const char *start = console;

		if (*start == '[' && start[strspn(start, "[ 0123456789.")] == ']')
			start = strchr(start, ']') + 1;
		start += strspn(start, " ");
		if (start < end)
			zt_strings_addf(lines, "%.*s", (int)(end - start), start);
		console = end + !!*end;
	}
}

/* "name+0x1f/0x30 [module]". The kernel marks leftovers on the stack with "? ". */
static size_t frame_name_length(const char *line)
{
	size_t length = 0;

	while (isalnum((unsigned char)line[length]) || line[length] == '_' || line[length] == '.')
		length++;
	return zt_starts_with(line + length, OFFSET) ? length : 0;
}

void zt_crash_excerpt(const char *console, struct zt_text *out)
{
	zt_strings lines = { 0 }, headlines = { 0 }, frames = { 0 };

	split_console(console, &lines);
	zt_vec_for_each(line, &lines) {
		size_t length = frame_name_length(*line);

		if (length && headlines.count && frames.count < MAX_FRAMES)
			zt_strings_addf(&frames, "%.*s", (int)length, *line);
		else if (is_headline(*line) && headlines.count < MAX_HEADLINES &&
			 !zt_strings_has(&headlines, *line))
			zt_strings_add(&headlines, *line);
	}
	zt_vec_for_each(headline, &headlines)
		if (!strstr(zt_text_str(out), *headline))
			zt_text_printf(out, "\n%s", *headline);
	zt_call_stack_print(out, "\nin ", &frames);
	zt_strings_free(&lines);
	zt_strings_free(&headlines);
	zt_strings_free(&frames);
}

void zt_crash_add(struct zt_trace *trace, const char *summary, const char *console)
{
	struct zt_event crash = { .kind = ZT_EV_CRASH };
	struct zt_text text = { 0 };

	zt_text_printf(&text, "%s", summary);
	zt_crash_excerpt(console, &text);
	crash.text = zt_text_str(&text);
	zt_vec_for_each(event, &trace->events)
		crash.time = ZT_MAX(crash.time, event->time);
	zt_trace_add(trace, &crash);
	zt_text_free(&text);
}

int zt_incomplete_save(const char *path, const struct zt_facts *facts, const char *why,
		       struct zt_error *err)
{
	struct zt_trace trace = { 0 };
	int ret;

	zt_facts_merge(&trace.facts, facts);
	zt_facts_set(&trace.facts, ZT_FACT_INCOMPLETE, "%s", why);
	ret = zt_trace_save(&trace, path, err);
	zt_trace_free(&trace);
	return ret;
}
