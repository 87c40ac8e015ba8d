// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes a reproducer's set_up(): what the device must be, its zones, and its settings. */
#include <inttypes.h>

#include "reproduce/expression.h"
#include "reproduce/translate.h"

/* Any other header line is refused, so that a new statement is never silently left out. */
#define KNOWN_LINES                                                                                                \
	"|title|requires|route|geometry|scheduler|engine|drivers|isolated|timeout|cpus|witness|layers|zone|zones|" \
	"queue|sysfs|allow-log|readback|"

static int refuse_unknown_lines(struct zt_source_code *code)
{
	zt_vec_for_each(line, &code->test->script->lines.lines) {
		const struct zt_word *word = line->words.items;
		const struct zt_statement *statement;

		while (!strcmp(word->text, "when") && word + 2 <= zt_vec_last(&line->words))
			word += 2;
		statement = zt_statement_find(word->text);
		if (statement && statement->type == ZT_DO_NOTHING &&
		    !strstr(KNOWN_LINES, ZT_FMT("|%s|", statement->name)))
			return zt_code_refuse(code, &word->place, ZT_FMT("'%s'", statement->name));
	}
	return 0;
}

static int require(struct zt_source_code *code, const char *when, const char *condition,
		   const struct zt_place *place)
{
	ZT_AUTOFREE char *c = zt_c_condition(code, condition, place);
	ZT_AUTOFREE char *name = zt_c_string(condition);
	bool always = !strcmp(when, "true");

	if (!c)
		return -EINVAL;
	if (!strcmp(c, "true"))
		return 0;
	zt_code_setup(code, "if (%s%s%s%s)", always ? "" : when, always ? "" : " && ",
		      *c == '!' ? "" : "!", c + (*c == '!'));
	zt_code_setup(code, "\tgive_up(\"this needs %%s\", %s);", name);
	return 0;
}

static int add_requirements(struct zt_source_code *code)
{
	const struct zt_place *place = &code->test->geometry_place;
	int ret = 0;

	zt_vec_for_each(note, &code->test->requirements) {
		ZT_AUTOFREE char *when = zt_c_conditions(code, &note->when, &note->place);

		if (!when)
			return -EINVAL;
		zt_vec_for_each(condition, &note->words)
			if (!ret && strcmp(when, "false") != 0)
				ret = require(code, when, *condition, &note->place);
	}
	zt_vec_for_each(part, &code->parts)
		if (!ret && zt_starts_with(*part, "needs "))
			ret = require(code, "true", *part + strlen("needs "), place);
	return ret;
}

static int add_zone(struct zt_source_code *code, size_t index)
{
	const struct zt_zone_declaration *zone = &code->test->script->zones.items[index];
	ZT_AUTOFREE char *count = zt_c_formula(code, &zone->count, (struct zt_c_scope){ 0 }, "1");
	ZT_AUTOFREE char *variable = zt_format("ZT_ZONE_%s", code->test->zone_names.items[index]);
	ZT_AUTOFREE char *literal = zt_c_string(variable);
	struct zt_label name = zt_code_zone(code, index);

	if (!count)
		return -EINVAL;
	zt_text_printf(&code->variables, "static int %s", name.text);
	if (zone->count.text)
		zt_text_printf(&code->variables, ", nr_%s", name.text);
	zt_text_printf(&code->variables, ";\n");
	if (zone->choice == ZT_CHOOSE_NEXT && zone->count.text) {
		zt_code_zones(code, "nr_%s = %s;", name.text, count);
		zt_code_zones(code, "%s = take_zones(nr_%s);", name.text, name.text);
	} else if (zone->choice == ZT_CHOOSE_NEXT) {
		zt_code_zones(code, "%s = take_zones(1);", name.text);
	} else if (zone->choice == ZT_CHOOSE_LAST) {
		zt_code_zones(code, "%s = nr_zones - 1;", name.text);
	} else if (zone->choice == ZT_CHOOSE_CONVENTIONAL) {
		zt_code_zones(code, "if (zones->zones[%s].type != BLK_ZONE_TYPE_CONVENTIONAL)",
			      name.text);
		zt_code_zones(code, "\tgive_up(\"this needs a conventional zone 0\");");
	} else {
		zt_code_zones(code, "%s = %" PRIu64 ";", name.text,
			      ZT_MIN(zone->number, INT32_MAX));
		/* The other zones must not take this one. */
		zt_code_zones(code, "next_zone = MAX(next_zone, %s + 1LL);", name.text);
	}
	if (zone->choice == ZT_CHOOSE_NEXT)
		zt_code_use(code, "zones");
	if (zt_code_uses(code, "exec"))
		zt_code_zones(code, "setenv(%s, text(\"%%lld\", %s * size), 1);", literal,
			      name.text);
	return 0;
}

static int add_zones(struct zt_source_code *code)
{
	int ret = 0;

	for (int next = 0; next <= 1; next++)
		for (size_t i = 0; !ret && i < code->test->script->zones.count; i++)
			if ((code->test->script->zones.items[i].choice == ZT_CHOOSE_NEXT) == next)
				ret = add_zone(code, i);
	return ret;
}

static int add_setting(struct zt_source_code *code, const struct zt_case_note *note)
{
	const char *path = note->words.items[0];
	bool of_queue = zt_starts_with(path, "queue/");
	ZT_AUTOFREE char *when = zt_c_conditions(code, &note->when, &note->place);
	ZT_AUTOFREE char *name = zt_c_string(path + (of_queue ? strlen("queue/") : 0));
	ZT_AUTOFREE char *value = zt_c_string(note->words.items[1]);
	ZT_AUTOFREE char *call = NULL;

	if (!when || !strcmp(when, "false"))
		return when ? 0 : -EINVAL;
	zt_code_use_settings(code, of_queue);
	if (of_queue || *path == '/')
		call = zt_format("%s(%s, %s)", of_queue ? "set_queue" : "set", name, value);
	else
		call = zt_format("set(text(\"%%s/%%s\", sysfs, %s), %s)", name, value);
	zt_code_setup(code, "if (%s%s!%s)", note->when.count ? when : "",
		      note->when.count ? " && " : "", call);
	zt_code_setup(code, "\tgive_up(\"cannot set %%s\", %s);", name);
	return 0;
}

/* The scheduler matters if the case names one, or if commands can wait in it or show in a trace. */
static void add_scheduler(struct zt_source_code *code)
{
	ZT_AUTOFREE char *name = zt_c_string(code->variant->scheduler ?: "none");
	bool writes = zt_code_uses(code, "block writes") || zt_code_uses(code, "exec");

	if (!code->variant->scheduler && !zt_code_uses(code, "concurrency") &&
	    !zt_code_uses(code, "exec") && !zt_code_uses(code, "events"))
		return;
	zt_code_use_settings(code, true);
	if (code->variant->scheduler) {
		zt_code_setup(code, "if (!set_queue(\"scheduler\", %s))", name);
		zt_code_setup(code, "\tgive_up(\"cannot select the scheduler %%s\", %s);", name);
	} else if (writes || code->variant->route == ZT_ROUTE_BLOCK) {
		zt_code_use(code, "kernel");
		zt_code_setup(
			code,
			"/* Before Linux 6.10, only mq-deadline keeps zoned writes in order. */");
		zt_code_setup(
			code,
			"set_queue(\"scheduler\", kernel_from(6, 10, 0) ? \"none\" : \"mq-deadline\");");
	} else {
		zt_code_setup(code, "set_queue(\"scheduler\", \"none\");");
	}
}

int zt_translate_header(struct zt_source_code *code)
{
	int ret = refuse_unknown_lines(code) ?: add_requirements(code);

	if (zt_code_uses(code, "nvme"))
		zt_code_setup(code, "open_nvme();");
	if (zt_code_uses(code, "exec")) {
		zt_code_setup(code, "prepare_shell();");
		zt_code_zones(code, "describe_device();");
	}
	if (zt_code_uses(code, "create"))
		zt_code_setup(code, "atexit(remove_devices);");
	if (zt_code_uses(code, "degrade"))
		zt_code_setup(code, "atexit(restore_zones);");
	zt_code_setup(code, "name_zones();");
	ret = ret ?: add_zones(code);
	add_scheduler(code);
	zt_vec_for_each(note, &code->test->script->settings)
		ret = ret ?: add_setting(code, note);
	return ret;
}
