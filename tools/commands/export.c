// SPDX-License-Identifier: GPL-2.0-or-later
/* zonetest export: writes a trace in another tool's format. */
#include <string.h>
#include <unistd.h>

#include "base/lexer.h"
#include "format/blktrace.h"
#include "format/fio.h"
#include "format/open.h"
#include "tools/cli.h"

static const char *format_name;
static const char *output;

static const struct cli_option options[] = {
	{ "format", 'f', "F", "blktrace (version 7), blktrace2 (version 8) or fio",
	  .text = &format_name },
	{ "output", 'o', "OUT", "the file, or the stem of OUT.blktrace.CPU; - is standard output",
	  .text = &output },
	{},
};

static int write_blktrace(struct zt_source *source, const char *stem, zt_strings *notes,
			  struct zt_error *err)
{
	return zt_blktrace_export(source, &(struct zt_blktrace_target){ stem, 7 }, notes, err);
}

static int write_blktrace2(struct zt_source *source, const char *stem, zt_strings *notes,
			   struct zt_error *err)
{
	return zt_blktrace_export(source, &(struct zt_blktrace_target){ stem, 8 }, notes, err);
}

static const struct format {
	const char *name;
	bool binary;
	/* Adds a line to @notes for each thing that the format loses. */
	int (*write)(struct zt_source *source, const char *path, zt_strings *notes,
		     struct zt_error *err);
} formats[] = {
	{ "blktrace", true, write_blktrace },
	{ "blktrace2", true, write_blktrace2 },
	{ "fio", false, zt_fio_export },
};

static int export(const struct format *format, const char *path, struct zt_error *err)
{
	struct zt_source *source;
	zt_strings notes = {};
	int ret;

	if (format->binary && !strcmp(output, "-") && isatty(STDOUT_FILENO))
		return zt_fail(err, -EINVAL, "%s is binary, so it is not written to a terminal",
			       format->name);
	ret = zt_source_open(path, &source, err);
	if (ret)
		return ret;
	ret = format->write(source, output, &notes, err);
	source->close(source);
	zt_vec_for_each(note, &notes)
		if (!ret)
			cli_complain(CLI_PASSED, "%s", *note);
	zt_strings_free(&notes);
	return ret;
}

static int run(const struct cli_args *args)
{
	struct zt_nearest nearest = { .word = format_name };
	struct zt_error err;

	if (!format_name || !output || !*output)
		return cli_complain(CLI_BAD_INPUT, "export needs --format F and -o OUT");
	for (size_t i = 0; i < ZT_COUNT(formats); i++) {
		if (!strcmp(formats[i].name, format_name))
			return export(&formats[i], args->operands.items[0], &err) ?
				       cli_report(CLI_BAD_INPUT, &err) :
				       CLI_PASSED;
		zt_nearest_offer(&nearest, formats[i].name);
	}
	zt_nearest_explain(&nearest, "format", NULL, &err);
	return cli_report(CLI_BAD_INPUT, &err);
}

CLI_COMMAND(export) = {
	.name = "export",
	.usage = "TRACE --format F -o OUT",
	.summary = "write a trace in another tool's format",
	.example = "zonetest export trace.zt --format blktrace -o nvme0n1",
	.options = { options },
	.min_operands = 1,
	.max_operands = 1,
	.run = run,
};
