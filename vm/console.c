// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads the end of a console log. */
#include "vm/console.h"

#include <string.h>
#include <unistd.h>

#include "base/vec.h"
#include "vm/plan.h"

#define TAIL_BYTES (256 << 10)

static void read_lines(int fd, zt_strings *lines)
{
	ZT_AUTOFREE char *data = zt_alloc(TAIL_BYTES + 1, 1);
	off_t size = lseek(fd, 0, SEEK_END);
	char *rest = data;

	if (pread(fd, data, TAIL_BYTES, ZT_MAX(size - TAIL_BYTES, 0)) < 0)
		return;
	for (const char *line; (line = strsep(&rest, "\r\n"));) {
		struct zt_text printable = { 0 };

		if (!*line)
			continue;
		zt_text_printable(&printable, line);
		zt_vec_push(lines, zt_text_take(&printable));
	}
}

void zt_console_tail(int fd, unsigned int count, struct zt_text *text)
{
	zt_strings lines = { 0 };

	read_lines(fd, &lines);
	for (size_t i = lines.count - ZT_MIN(count, lines.count); i < lines.count; i++)
		zt_text_printf(text, "%s\n", lines.items[i]);
	zt_strings_free(&lines);
}

char *zt_console_last_line(int fd)
{
	struct zt_text line = { 0 };

	zt_console_tail(fd, 1, &line);
	if (line.length)
		line.data[--line.length] = '\0';
	return zt_text_take(&line);
}

static const char *cause_in(const char *line)
{
	static const char *const marks[] = {
		"BUG: kernel NULL", "BUG: unable to handle",
		"kernel BUG at",    "general protection fault",
		"divide error",	    "Oops",
		"int3: ",	    "Kernel panic",
	};
	const char *found = strstr(line, ZT_INIT_FAILED);

	if (found)
		return found + strlen(ZT_INIT_FAILED);
	for (size_t i = 0; !found && i < ZT_COUNT(marks); i++)
		found = strstr(line, marks[i]);
	return found;
}

char *zt_console_crash(int fd)
{
	static const char kernel_address[] = "RIP: 0010:";
	const char *cause = NULL, *place = NULL;
	zt_strings lines = { 0 };
	char *crash = NULL;

	read_lines(fd, &lines);
	zt_vec_for_each(line, &lines) {
		if (!cause)
			cause = cause_in(*line);
		else if (!place)
			place = strstr(*line, kernel_address);
	}
	if (place && !zt_starts_with(cause, "Kernel panic"))
		crash = zt_format("%s, in %s", cause, place + strlen(kernel_address));
	else if (cause)
		crash = zt_strdup(cause);
	zt_strings_free(&lines);
	return crash;
}
