// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes the C for the lines that make devices, use a file system, or run a program. */
#include "case/parse_device.h"
#include "reproduce/expression.h"
#include "reproduce/translate.h"
#include "vm/devices/device_mapper.h"

/* The rows of the template's table of targets. */
#define MOST_TARGETS 16

static size_t count_lines(const struct zt_source_code *code, enum zt_action_type kind)
{
	size_t count = 0;

	zt_vec_for_each(action, &code->test->script->actions)
		count += action->kind == kind;
	return count;
}

/* The part's array gets room for every line of that kind. */
static void use_array(struct zt_source_code *code, const char *part, const char *size,
		      enum zt_action_type kind)
{
	if (!zt_code_uses(code, part))
		zt_text_printf(&code->constants, "#define %s %zu\n", size, count_lines(code, kind));
	zt_code_use(code, part);
}

static char *setting_of(struct zt_source_code *code, const struct zt_device_part *part,
			const char *name, const char *absent)
{
	zt_vec_for_each(value, &part->settings)
		if (!strcmp(value->name, name))
			return zt_c_formula(code, &value->formula, (struct zt_c_scope){ 0 },
					    absent);
	return zt_strdup(absent);
}

static int add_target(struct zt_source_code *code, const struct zt_action *action,
		      const struct zt_device_part *part)
{
	const char *type = part->driver->name + strlen("dm-");
	ZT_AUTOFREE char *from = setting_of(code, part, "from", "0");
	ZT_AUTOFREE char *length = setting_of(code, part, "length", "-1");
	ZT_AUTOFREE char *cut = setting_of(code, part, "cut", "");
	ZT_AUTOFREE char *up = setting_of(code, part, "up", "1");
	ZT_AUTOFREE char *down = setting_of(code, part, "down", "0");
	ZT_AUTOFREE char *format = NULL;

	if (!from || !length || !cut || !up || !down)
		return -EINVAL;
	if (*cut || action->device_line->parts.count > MOST_TARGETS)
		return zt_code_refuse(code, &action->place, "this table");
	if (!strcmp(type, "flakey"))
		format = zt_format("text(\"%%%%s %%%%lld %%d %%d\", (int)(%s), (int)(%s))", up,
				   down);
	else
		format = zt_c_string(strcmp(type, "crypt") ? "%s %lld"
							   : ZT_DM_CRYPT_CIPHER " %s %lld");
	zt_code_use_all(code, "dm dm-table");
	zt_code_line(code, "row(\"%s\", %s, \"%s\", %s, %s);", type, format, part->below, from,
		     length);
	return 0;
}

static char *null_blk_settings(const struct zt_device_part *part)
{
	struct zt_text settings = { 0 };
	char *literal;

	zt_vec_for_each(value, &part->settings)
		zt_text_printf(&settings, "%s=%s ", value->name, value->text);
	zt_text_printf(&settings, "power=1");
	literal = zt_c_string(zt_text_str(&settings));
	zt_text_free(&settings);
	return literal;
}

static int add_limit(struct zt_source_code *code, const char *device,
		     const struct zt_device_value *limit)
{
	ZT_AUTOFREE char *amount =
		zt_c_formula(code, &limit->formula, (struct zt_c_scope){ 0 }, "");
	ZT_AUTOFREE char *wanted = NULL;

	if (!amount)
		return -EINVAL;
	wanted =
		*amount ? zt_format("text(\"%%lld\", 0LL + %s)", amount) : zt_c_string(limit->text);
	zt_code_use(code, "limit");
	if (!strcmp(limit->name, "conventional") || !strcmp(limit->name, "capacity"))
		zt_code_use(code, "reported-limit");
	zt_code_line(code, "check_limit(\"%s\", \"%s\", %s);", device, limit->name, wanted);
	return 0;
}

/* The parser allows only plain characters in the names of devices and of their limits. */
int zt_translate_create(struct zt_source_code *code, const struct zt_action *action)
{
	const struct zt_device_line *line = action->device_line;
	ZT_AUTOFREE char *settings = NULL, *call = NULL;
	const char *name;
	int ret = 0;

	if (code->in_on_block)
		return zt_code_refuse(code, &action->place,
				      ZT_FMT("'%s' in an 'on' block", action->statement->name));
	name = action->words->text;
	use_array(code, "create", "DEVICES", ZT_DO_CREATE);
	if (action->kind == ZT_DO_REMOVE) {
		zt_code_line(code, "remove_device(\"%s\");", name);
		return 0;
	}
	if (line->parts.items->driver->is_dm_target) {
		zt_vec_for_each(part, &line->parts)
			ret = ret ?: add_target(code, action, part);
		call = zt_format("make_dm(\"%s\")", name);
	} else if (!strcmp(line->parts.items->driver->name, "null_blk")) {
		zt_code_use(code, "null_blk");
		settings = null_blk_settings(line->parts.items);
		call = zt_format("make_null_blk(\"%s\", %s)", name, settings);
	} else {
		return zt_code_refuse(code, &action->place,
				      ZT_FMT("a device of %s", line->parts.items->driver->name));
	}
	zt_code_use(code, "made");
	zt_code_line(code, "check_made(%u, %s, %s);", action->place.line, call,
		     line->refused ? "true" : "false");
	if (line->refused && action->kind == ZT_DO_CREATE)
		zt_code_line(code, "remove_device(\"%s\");", name);
	zt_vec_for_each(limit, &line->limits)
		ret = ret ?: add_limit(code, name, limit);
	return ret;
}

int zt_translate_mount(struct zt_source_code *code, const struct zt_action *action)
{
	ZT_AUTOFREE char *given = NULL, *joined = NULL, *literal = NULL;
	zt_strings options = { 0 };
	bool read_only = false;

	zt_code_use_all(code, "exec mount");
	if (code->in_on_block)
		return zt_code_refuse(code, &action->place, "a file system in an 'on' block");
	if (action->kind == ZT_DO_UNMOUNT) {
		zt_code_line(code, "unmount(%u);", action->place.line);
		return 0;
	}
	if (strcmp(action->words->text, "btrfs") != 0)
		return zt_code_refuse(code, &action->place,
				      ZT_FMT("'mount %s'", action->words->text));
	given = zt_strdup(action->word_count > 1 ? action->words[1].text : "");
	for (char *rest = given; rest;) {
		const char *option = strsep(&rest, ",");

		if (!strcmp(option, "ro"))
			read_only = true;
		else
			zt_strings_add(&options, option);
	}
	joined = zt_strings_join(&options, ",");
	literal = zt_c_string(joined);
	zt_strings_free(&options);
	zt_code_line(code, "mount_btrfs(%u, %s, %s);", action->place.line,
		     read_only ? "MS_RDONLY" : "0", literal);
	return 0;
}

int zt_translate_file(struct zt_source_code *code, const struct zt_action *action)
{
	ZT_AUTOFREE char *name = zt_c_string(action->words[1].text);
	ZT_AUTOFREE char *size = zt_c_formula(code, &action->size, (struct zt_c_scope){ 0 }, "-1");
	ZT_AUTOFREE char *at = zt_c_formula(code, &action->at, (struct zt_c_scope){ 0 }, "0");
	bool writes = action->choice == ZT_FILE_WRITE;

	if (!size || !at)
		return -EINVAL;
	zt_code_use_all(code, "exec mount");
	use_array(code, "file", "FILES", ZT_DO_FILE);
	zt_code_line(code, "change_file(%u, %s, %s, %s, %s, %s);", action->place.line, name,
		     writes ? at : size, writes ? size : "-1",
		     writes && !(action->flags & ZT_F_BUFFERED) ? "O_DIRECT" : "0",
		     action->flags & ZT_F_SYNC ? "true" : "false");
	return 0;
}

static int refuse_variables(struct zt_source_code *code, const struct zt_action *action)
{
	static const char *const known[] = { "ZT_DEVICE",     "ZT_TMP",	  "ZT_MOUNT",
					     "ZT_BLOCK_SIZE", "ZT_ZONE_", "ZT_CREATED_" };

	for (const char *at = action->text; (at = strstr(at, "ZT")); at += 2) {
		bool fine = at == action->text || !strchr("${", at[-1]);

		for (size_t i = 0; i < ZT_COUNT(known); i++)
			fine |= zt_starts_with(at, known[i]);
		if (!fine)
			return zt_code_refuse(code, &action->place,
					      ZT_FMT("the variable $%.*s",
						     (int)strspn(at, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_"),
						     at));
	}
	return 0;
}

int zt_translate_program(struct zt_source_code *code, const struct zt_action *action)
{
	ZT_AUTOFREE char *command = NULL;

	if (action->kind == ZT_DO_CONTROLLER)
		return action->recovery == ZT_RECOVERY_WATCH
			       ? 0
			       : zt_code_refuse(code, &action->place, "'controller'");
	if (action->kind == ZT_DO_WAIT) {
		if (zt_code_uses(code, "spawn"))
			zt_code_line(code, "wait_for_all(%u);", action->place.line);
		return 0;
	}
	command = zt_c_string(action->text);
	zt_code_use_all(code, action->kind == ZT_DO_EXEC ? "exec shell" : "exec spawn");
	if (action->kind == ZT_DO_EXEC)
		zt_code_line(code, "shell(%u, %s);", action->place.line, command);
	else
		zt_code_line(code, "spawn(%s);", command);
	return refuse_variables(code, action);
}
