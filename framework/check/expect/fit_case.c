// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the lines of an expected file that can never apply to its case. */
#include "check/expect/fit_case.h"

#include "base/file.h"
#include "case/script.h"
#include "check/expect/rules.h"
#include "vm/geometry.h"

struct known {
	const struct zt_case *test; /* or NULL */
	zt_strings geometries;
	struct zt_error *err;
};

static void add_geometry(struct known *known, const char *path)
{
	const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
	size_t suffix = zt_ends_with(name, ".geometry") ? strlen(".geometry") : 0;

	zt_strings_addf(&known->geometries, "%.*s", (int)(strlen(name) - suffix), name);
}

static void add_folder(struct known *known, const char *folder)
{
	zt_strings names = { 0 };
	struct zt_error ignored;

	zt_folder_list(folder, &names, &ignored);
	zt_vec_for_each(name, &names)
		if (zt_ends_with(*name, ".geometry"))
			add_geometry(known, *name);
	zt_strings_free(&names);
}

/* `run --geometry` can choose any of those that are shipped, or that lie beside @file. */
static void add_available(struct known *known, const char *file)
{
	ZT_AUTOFREE char *beside = strrchr(file, '/')
					   ? zt_strndup(file, strrchr(file, '/') + 1 - file)
					   : zt_strdup(".");
	struct zt_error ignored;

	add_geometry(known, "device"); /* a real drive */
	zt_geometry_names(&known->geometries, &ignored);
	add_folder(known, beside);
}

static int require_name(const zt_strings *names, const char *name, const char *what,
			bool only_near_misses, const struct zt_place *place, struct zt_error *err)
{
	struct zt_suggestion suggestion = { .word = name };

	if (zt_strings_has(names, name))
		return 0;
	zt_vec_for_each(other, names)
		zt_suggestion_offer(&suggestion, *other);
	if (only_near_misses && !suggestion.best)
		return 0;
	return zt_fail_unknown(err, place, what, &suggestion);
}

static int fit_condition(const struct known *known, const struct zt_word *word)
{
	const char *feature = word->text + (*word->text == '!');
	ZT_AUTOFREE char *choices = NULL;
	int ret = 0;

	if (known->test &&
	    (zt_starts_with(feature, "has:program:") || zt_starts_with(feature, "has:dm:") ||
	     zt_starts_with(feature, "has:filesystem:")) &&
	    !zt_strings_has(&known->test->script->questions, feature))
		return zt_fail_at(known->err, &word->place,
				  "a trace records %s only if a condition in the case names it too",
				  feature);
	if (!zt_starts_with(word->text, "geometry=") && !zt_starts_with(word->text, "geometry!="))
		return 0;
	choices = zt_strdup(strchr(word->text, '=') + 1);
	for (char *rest = choices; rest && !ret;)
		ret = require_name(&known->geometries, strsep(&rest, "|"), "geometry", !known->test,
				   &word->place, known->err);
	return ret;
}

static int fit_guard(const struct known *known, const struct zt_guard *guard)
{
	int ret = 0;

	for (size_t depth = 0; depth < guard->depth; depth++)
		for (size_t i = 0; !ret && i < guard->whens[depth].count; i++)
			ret = fit_condition(known, &guard->whens[depth].conditions[i]);
	return ret;
}

static int fit_zones(const struct known *known, const struct zt_filter *filter)
{
	int ret = 0;

	zt_vec_for_each(choice, &filter->choices) {
		ZT_AUTOFREE char *name = zt_strndup(choice->text, strcspn(choice->text, "["));
		uint64_t number;

		if (!ret && filter->field.source == ZT_ZONE_NUMBER && !filter->field.probe &&
		    !zt_parse_number(name, &number))
			ret = require_name(&known->test->zone_names, name, "zone", false,
					   &filter->word->place, known->err);
	}
	return ret;
}

static int fit_rule(const struct known *known, const struct zt_rule *rule)
{
	int ret = fit_guard(known, &rule->guard);

	if (!known->test)
		return ret;
	if (!ret && rule->step && !zt_step_is_implied(rule->step->text))
		ret = require_name(&known->test->steps, rule->step->text, "step", false,
				   &rule->step->place, known->err);
	zt_vec_for_each(filter, &rule->filters)
		ret = ret ?: fit_zones(known, filter);
	return ret;
}

static int fit(struct known *known, const struct zt_expect *expect)
{
	int ret = 0;

	zt_vec_for_each(rule, &expect->rules)
		ret = ret ?: fit_rule(known, rule);
	zt_vec_for_each(mark, &expect->marks)
		ret = ret ?: fit_guard(known, &mark->guard);
	zt_strings_free(&known->geometries);
	return ret;
}

int zt_expect_fit_case(const struct zt_expect *expect, const struct zt_case *test,
		       struct zt_error *err)
{
	struct known known = { test, .err = err };

	add_available(&known, test->path);
	zt_vec_for_each(geometry, &test->geometries)
		add_geometry(&known, *geometry);
	return fit(&known, expect);
}

int zt_expect_fit_trace(const struct zt_expect *expect, const struct zt_trace *trace,
			struct zt_error *err)
{
	struct known known = { .err = err };

	/* After a crash, the trace may lack the list of its probes. */
	zt_vec_for_each(rule, &expect->rules)
		if (!trace->by_kind[ZT_EV_CRASH].count &&
		    zt_guard_holds(&rule->guard, &trace->facts) &&
		    zt_rule_check_probes(rule, &trace->facts, err))
			return -EINVAL;
	add_available(&known, expect->lines.file);
	add_geometry(&known, zt_facts_get(&trace->facts, ZT_FACT_GEOMETRY) ?: "default");
	return fit(&known, expect);
}
