// SPDX-License-Identifier: GPL-2.0-or-later
/* Opens a kernel that prepare-kernel.sh has put in the cache, and finds its modules. */
#include "vm/kernel.h"

#include <string.h>

#include "base/file.h"
#include "base/process.h"

#define MAX_INDEX_BYTES (64U << 20)
#define SCRIPT_REFUSED 2

static char *read_if_there(const char *folder, const char *name)
{
	ZT_AUTOFREE char *path = zt_format("%s/%s", folder, name);
	struct zt_text text = { 0 };
	struct zt_error ignored;

	/* Lets a search for "\nWORD" find the first line too. */
	zt_text_printf(&text, "\n");
	if (!zt_file_read(path, MAX_INDEX_BYTES, &text, &ignored))
		return zt_text_take(&text);
	zt_text_free(&text);
	return NULL;
}

static int open_folder(struct zt_kernel *kernel, const char *folder, struct zt_error *err)
{
	ZT_AUTOFREE char *modules = zt_format("%s/modules", folder);

	kernel->image = zt_format("%s/image", folder);
	kernel->release = zt_attribute_read("%s/release", folder);
	if (!kernel->release || !zt_is_file(kernel->image)) {
		zt_kernel_close(kernel);
		return zt_fail(err, -ENOENT, "%s is damaged; remove it to have it made again",
			       folder);
	}
	kernel->config = read_if_there(folder, "config");
	kernel->dependencies = read_if_there(modules, "modules.dep");
	if (kernel->dependencies)
		kernel->modules = realpath(modules, NULL);
	return 0;
}

int zt_kernel_open(struct zt_kernel *kernel, const char *choice, struct zt_error *err)
{
	ZT_AUTOFREE char *script = zt_data_path("vm/prepare-kernel.sh");
	char *argv[] = { script, (char *)(choice ? choice : ZT_DEFAULT_KERNEL), NULL };
	struct zt_text output = { 0 };
	int status = zt_process_output(argv, &output, err);
	ZT_AUTOFREE char *line = zt_text_take(&output);

	*kernel = (struct zt_kernel){ 0 };
	if (status < 0)
		return status;
	if (zt_ends_with(line, "\n"))
		line[strlen(line) - 1] = '\0';
	if (status == SCRIPT_REFUSED && *line)
		return zt_fail(err, -EINVAL, "%s", line);
	if (status)
		return zt_fail(err, -EIO, "could not get the kernel '%s'", argv[1]);
	return open_folder(kernel, line, err);
}

void zt_kernel_close(struct zt_kernel *kernel)
{
	free(kernel->image);
	free(kernel->release);
	free(kernel->config);
	free(kernel->modules);
	free(kernel->dependencies);
	zt_strings_free(&kernel->replacements);
	*kernel = (struct zt_kernel){ 0 };
}

char *zt_module_name(const char *path)
{
	const char *file = basename(path);
	char *name = zt_strndup(file, strcspn(file, "."));

	for (char *dash; (dash = strchr(name, '-'));)
		*dash = '_';
	return name;
}

static bool is_module(const char *path, const char *name)
{
	ZT_AUTOFREE char *own = zt_module_name(path);

	return !strcmp(own, name);
}

static const char *replacement_of(const struct zt_kernel *kernel, const char *name)
{
	zt_vec_for_each(path, &kernel->replacements)
		if (is_module(*path, name))
			return *path;
	return NULL;
}

int zt_kernel_replace_module(struct zt_kernel *kernel, const char *path, struct zt_error *err)
{
	char *absolute = realpath(path, NULL);

	if (!absolute)
		return zt_fail_errno(err, "%s", path);
	zt_vec_push(&kernel->replacements, absolute);
	return 0;
}

/* Adds the module's own file, then all that it needs, as its line of modules.dep has them. */
static void look_up(const struct zt_kernel *kernel, const char *name, zt_strings *files)
{
	ZT_AUTOFREE char *lines = zt_strdup(kernel->dependencies ? kernel->dependencies : "");
	char *rest = lines;

	for (char *line; (line = strsep(&rest, "\n"));) {
		const char *file = strsep(&line, ":");

		if (!is_module(file, name))
			continue;
		for (; file; file = strsep(&line, " "))
			if (*file)
				zt_strings_addf(files, "%s/%s", kernel->modules, file);
		return;
	}
}

static void add_file(const struct zt_kernel *kernel, const char *path, zt_strings *files)
{
	ZT_AUTOFREE char *name = zt_module_name(path);
	const char *replacement = replacement_of(kernel, name);

	if (replacement)
		path = replacement;
	if (!zt_strings_has(files, path))
		zt_strings_add(files, path);
}

void zt_kernel_module_files(const struct zt_kernel *kernel, const char *name, zt_strings *files)
{
	const char *replacement = replacement_of(kernel, name);
	zt_strings stock = { 0 };

	look_up(kernel, name, &stock);
	for (size_t i = stock.count; i > 0; i--)
		add_file(kernel, stock.items[i - 1], files);
	if (replacement)
		add_file(kernel, replacement, files);
	zt_strings_free(&stock);
}
