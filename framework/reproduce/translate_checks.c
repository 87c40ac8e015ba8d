// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Writes the checks of a reproducer that go beyond statuses and zone states.
 *
 * A reproducer has no BPF, so it counts the text lines of the block tracepoints. It can therefore
 * check only the rules that come down to counts: a set's size, `all`, and the sizes of a `match`.
 * Their filters must be ones that such a line shows: read or write, FUA, and the errno.
 */
#include <inttypes.h>

#include "check/faults/faults.h"
#include "check/known_bugs.h"
#include "reproduce/expression.h"
#include "reproduce/translate.h"
#include "zone/rules.h"

static const char *const tracepoints[ZT_EV_COUNT] = {
	[ZT_EV_QUEUE] = "block_bio_queue",
	[ZT_EV_GETRQ] = "block_getrq",
	[ZT_EV_MERGE] = "block_bio_*merge",
	[ZT_EV_SPLIT] = "block_split",
	[ZT_EV_BIO_COMPLETE] = "block_bio_complete",
	[ZT_EV_ZONE_PLUG] = "disk_zone_wplug_add_bio",
	[ZT_EV_ZONE_UNPLUG] = "blk_zone_wplug_bio",
	[ZT_EV_INSERT] = "block_rq_insert",
	[ZT_EV_ISSUE] = "block_rq_issue",
	[ZT_EV_REQUEUE] = "block_rq_requeue",
	[ZT_EV_COMPLETE] = "block_rq_complete",
	[ZT_EV_ERROR] = "block_rq_error",
};

/* A set of events, in the terms that the program can count. */
struct selection {
	enum zt_kind kind;
	int step; /* -1 for all */
	enum zt_op op;
	const char *fua;	 /* a pattern for the letters after the operation, or NULL */
	struct zt_phrase status; /* a pattern, or empty */
};

/* The tracepoints print "N" for every passthrough command, and a program can send anything. */
static bool letters_tell(const struct zt_source_code *code, enum zt_op op)
{
	zt_vec_for_each(action, &code->test->script->actions)
		if (action->kind == ZT_DO_EXEC || action->kind == ZT_DO_SPAWN ||
		    action->kind == ZT_DO_MOUNT || action->kind == ZT_DO_ON ||
		    (action->kind == ZT_DO_COMMAND &&
		     (action->op == ZT_OP_WRITE_ZEROES ||
		      (action->op == op &&
		       zt_action_route(action, code->variant->route) == ZT_ROUTE_PASSTHROUGH))))
			return false;
	return op == ZT_OP_READ || op == ZT_OP_WRITE;
}

static bool narrow_status(struct selection *selection, const struct zt_filter *filter)
{
	struct zt_text pattern = { 0 };
	bool expressed = !*selection->status.text;

	zt_vec_for_each(choice, &filter->choices) {
		int32_t status = (int32_t)choice->value;

		zt_text_printf(&pattern, "%s", pattern.length ? "|" : "");
		expressed &= selection->kind == ZT_EV_CMD_RESULT || status <= 0;
		if (selection->kind != ZT_EV_CMD_RESULT)
			zt_text_printf(&pattern, "%d", status);
		else if (status > 0)
			zt_text_printf(&pattern, "%s|%s", zt_c_status(status).text,
				       zt_c_status(zt_zone_status_errno(status)).text);
		else
			zt_text_printf(&pattern, "%s", zt_c_status(status).text);
	}
	selection->status = zt_phrase("%c(%s)", filter->relation == ZT_EQUAL ? '@' : '!',
				      zt_text_str(&pattern));
	expressed &= zt_ends_with(selection->status.text, ")");
	zt_text_free(&pattern);
	return expressed;
}

static bool narrow(const struct zt_source_code *code, struct selection *selection,
		   const struct zt_filter *filter)
{
	bool of_results = selection->kind == ZT_EV_CMD_RESULT;
	enum zt_field_type type = filter->field.field->type;
	int64_t value = filter->choices.items->value;

	if (filter->field.probe || filter->field.source != ZT_OWN_FIELD ||
	    filter->relation > ZT_UNEQUAL)
		return false;
	if (type == ZT_TYPE_STATUS)
		return narrow_status(selection, filter);
	if (filter->choices.count > 1 || selection->kind == ZT_EV_ZONE_PLUG ||
	    selection->kind == ZT_EV_ZONE_UNPLUG)
		return false;
	if (type == ZT_TYPE_FLAGS && value == ZT_F_FUA && !of_results && selection->op &&
	    !selection->fua) {
		selection->fua = filter->relation == ZT_EQUAL ? "F*([A-Z])" : "?([A-EG-Z]*([A-Z]))";
		return true;
	}
	if (type != ZT_TYPE_OP || filter->relation != ZT_EQUAL || selection->op)
		return false;
	selection->op = (enum zt_op)value;
	return of_results
		       ? zt_c_op(selection->op) && value != ZT_OP_RESET && value != ZT_OP_RESET_ALL
		       : letters_tell(code, selection->op);
}

static bool narrow_by_rule(const struct zt_source_code *code, struct selection *selection,
			   const struct zt_rule *rule)
{
	zt_vec_for_each(filter, &rule->filters)
		if (!narrow(code, selection, filter))
			return false;
	return true;
}

static bool select_own(const struct zt_source_code *code, const struct zt_rule *rule,
		       struct selection *selection)
{
	*selection = (struct selection){ rule->kind,
					 rule->step ? zt_code_step(code, rule->step->text) : -1 };
	/* The events of a stacked device's lower layers are filtered out. */
	if (rule->kind != ZT_EV_CMD_RESULT &&
	    (!tracepoints[rule->kind] || zt_code_uses(code, "stacked")))
		return false;
	return narrow_by_rule(code, selection, rule);
}

/* A set that is defined twice, or under a condition, could be another one on another device. */
static bool select_named(const struct zt_source_code *code, const struct zt_rule *user,
			 size_t index, struct selection *selection)
{
	const struct zt_rule *found = NULL;

	for (const struct zt_rule *rule = code->expect->rules.items; rule < user; rule++) {
		if (!rule->name || strcmp(rule->name, user->sets.items[index]) != 0)
			continue;
		if (found || (rule->guard.depth && !user->guard.depth))
			return false;
		found = rule;
	}
	return found && select_own(code, found, selection);
}

static char *count_of(const struct selection *selection)
{
	const char *status = *selection->status.text ? selection->status.text : NULL;
	struct zt_text pattern = { 0 };
	char *call;

	if (selection->kind == ZT_EV_CMD_RESULT)
		return zt_format("results(%d, %s, \"%s\")", selection->step,
				 selection->op ? zt_c_op(selection->op) : "-1", status ?: "*");
	/* A flush is an empty write with an "F" in front, so that letter is not allowed here. */
	if (selection->op)
		zt_text_printf(&pattern, "%c%s ", selection->op == ZT_OP_READ ? 'R' : 'W',
			       selection->fua ?: "*([A-Z])");
	zt_text_printf(&pattern, status ? "* \\\\[%s]" : "*", status);
	call = zt_format("events(%d, \"%s\", \"%s\")", selection->step,
			 tracepoints[selection->kind], zt_text_str(&pattern));
	zt_text_free(&pattern);
	return call;
}

/* The conditions of the rule's `when` blocks, as one C expression; or NULL. */
static char *guard_of(struct zt_source_code *code, const struct zt_guard *guard)
{
	zt_strings all = { 0 };
	char *joined = NULL;
	bool simple = true;

	for (const struct zt_when *when = guard->whens; when < guard->whens + guard->depth;
	     when++) {
		simple &= !when->negated;
		for (size_t i = 0; i < when->count; i++)
			zt_strings_add(&all, when->conditions[i].text);
	}
	if (simple)
		joined = zt_c_conditions(code, &all, &guard->whens->conditions->place);
	zt_strings_free(&all);
	return joined;
}

/* The rule holds if @count is between @least and @most. */
struct comparison {
	struct selection sets[2];
	char *count, *least, *most;
};

static bool compare_counts(struct zt_source_code *code, const struct zt_rule *rule,
			   struct comparison *comparison)
{
	struct selection *sets = comparison->sets;

	if (rule->type == ZT_RULE_COUNT && select_own(code, rule, sets)) {
		sets[1] = sets[0];
		comparison->count = count_of(sets);
		comparison->least =
			zt_c_formula(code, &rule->amount, (struct zt_c_scope){ 0 }, "0");
		comparison->most =
			zt_c_formula(code, &rule->limit, (struct zt_c_scope){ 0 }, "LLONG_MAX");
		return comparison->least && comparison->most;
	}
	if (rule->type == ZT_RULE_ALL) {
		if (!select_named(code, rule, 0, &sets[0]) ||
		    !select_named(code, rule, 0, &sets[1]) || !narrow_by_rule(code, &sets[1], rule))
			return false;
	} else if (rule->type != ZT_RULE_MATCH || rule->fields.count ||
		   !select_named(code, rule, 0, &sets[0]) ||
		   !select_named(code, rule, 1, &sets[1])) {
		return false;
	}
	comparison->count = count_of(&sets[1]);
	comparison->least = count_of(&sets[0]);
	comparison->most = count_of(&sets[0]);
	return true;
}

/* A fault whose first sign is no rule shows without the rule that its mark stands before. */
static bool is_marked(const struct zt_source_code *code, const struct zt_rule *rule)
{
	zt_vec_for_each(mark, &code->expect->marks)
		if (zt_mark_is_for_line(mark, rule->keyword->place.line) &&
		    (!mark->fault || zt_starts_with(mark->fault->signatures->check, "rule.")))
			return true;
	return false;
}

/* Turns the set's tracepoint on. Without it, a marked rule cannot be tried, and others are left
 * out. */
static void add_source(struct zt_source_code *code, const struct selection *selection, bool marked,
		       struct zt_text *before, zt_strings *conditions)
{
	const char *name = tracepoints[selection->kind];
	ZT_AUTOFREE char *call = zt_format("trace(\"%s\")", name ?: "");
	ZT_AUTOFREE char *line =
		marked ? zt_format(
				 "\tif (!%s)\n\t\tgive_up(\"the kernel has no tracepoint %s\");\n",
				 call, name ?: "")
		       : zt_format("\t%s;\n", call);

	zt_code_use(code, name ? "events" : "results");
	if (!name)
		return;
	if (!strstr(zt_text_str(before), marked ? line : call))
		zt_text_printf(before, "%s", line);
	if (!marked && zt_starts_with(zt_kind_name(selection->kind), "zone.") &&
	    !zt_strings_has(conditions, call))
		zt_strings_add(conditions, call);
}

static bool add_rule(struct zt_source_code *code, const struct zt_rule *rule,
		     struct zt_text *before, struct zt_text *after)
{
	ZT_AUTOFREE char *guard =
		rule->guard.depth ? guard_of(code, &rule->guard) : zt_strdup("true");
	ZT_AUTOFREE char *text = zt_c_string(rule->text);
	struct comparison comparison = { 0 };
	zt_strings conditions = { 0 };
	bool applies = guard && strcmp(guard, "false") != 0;
	bool expressed = applies && compare_counts(code, rule, &comparison);

	if (expressed) {
		ZT_AUTOFREE char *joined = NULL;

		if (strcmp(guard, "true") != 0)
			zt_strings_add(&conditions, guard);
		for (size_t i = 0; i < ZT_COUNT(comparison.sets); i++)
			add_source(code, &comparison.sets[i], is_marked(code, rule), before,
				   &conditions);
		joined = zt_strings_join(&conditions, " && ");
		if (conditions.count)
			zt_text_printf(after, "\tif (%s)\n\t", joined);
		zt_text_printf(after, "\tcheck_count(%s,\n\t\t    %s, %s, %s);\n", text,
			       comparison.count, comparison.least, comparison.most);
		zt_code_use(code, "count");
	}
	free(comparison.count);
	free(comparison.least);
	free(comparison.most);
	zt_strings_free(&conditions);
	return expressed || (guard && !applies);
}

static int add_rules(struct zt_source_code *code, struct zt_text *before, struct zt_text *after)
{
	const struct zt_rule *marked = NULL;
	bool shows_a_mark = false;

	zt_vec_for_each(rule, &code->expect->rules) {
		/* If the file says which bug it is about, the program keeps to that one. */
		bool wanted = !code->expect->marks.count || is_marked(code, rule);
		bool expressed;

		if (!wanted || rule->type == ZT_RULE_INVARIANTS)
			continue;
		expressed = add_rule(code, rule, before, after);
		if (!expressed)
			zt_strings_add(&code->unchecked, rule->text);
		if (is_marked(code, rule)) {
			marked = marked ?: rule;
			shows_a_mark |= expressed;
		}
	}
	if (marked && !shows_a_mark)
		return zt_code_refuse(code, &marked->keyword->place,
				      "this rule, which is the one that shows the bug");
	return 0;
}

static int add_tracer(struct zt_source_code *code, const struct zt_case_note *note,
		      struct zt_text *before, struct zt_text *after)
{
	ZT_AUTOFREE char *when = zt_c_conditions(code, &note->when, &note->place);
	const char *name = note->words.items[0];

	if (when && !strcmp(when, "false"))
		return 0;
	if (note->words.count > 1 || !when || strcmp(when, "true") != 0)
		return zt_code_refuse(code, &note->place, "a witness with options or a condition");
	zt_code_use(code, name);
	if (!strcmp(name, "ftrace")) {
		zt_code_use(code, "events");
		zt_code_use(code, "zone-mgmt");
		zt_text_printf(before, "\ttrace(\"blkdev_zone_mgmt\");\n");
		zt_text_printf(after,
			       "\tif (trace(\"blkdev_zone_mgmt\"))\n\t\tcheck_zone_mgmt();\n");
	} else if (!strcmp(name, "blk-tracer")) {
		zt_code_use(code, "settings");
		zt_text_printf(before, "\tstart_blk_tracer();\n");
		zt_text_printf(after, "\tcheck_blk_tracer();\n");
	} else {
		zt_code_use(code, "blktrace");
		zt_text_printf(before, "\tstart_blktrace();\n");
		zt_text_printf(after, "\tcheck_blktrace();\n");
	}
	if (strcmp(name, "blktrace") != 0)
		zt_code_use(code, "count");
	return 0;
}

static bool program_has_check(const char *check)
{
	return zt_starts_with(check, "rule.") || zt_starts_with(check, "case.") ||
	       !strcmp(check, "crash") || !strcmp(check, "log") ||
	       !strcmp(check, "device.leftover");
}

/* The program reads the tracers itself for the known faults of tracers. */
static bool program_can_show(const struct zt_fault *fault)
{
	for (size_t i = 0; i < ZT_MAX_SIGNATURES && fault->signatures[i].check; i++)
		if (program_has_check(fault->signatures[i].check) ||
		    zt_starts_with(fault->signatures[i].check, "witness."))
			return true;
	return false;
}

/* A mark on an invariant is lost unless the program has that check too. */
static int refuse_other_marks(struct zt_source_code *code)
{
	zt_vec_for_each(mark, &code->expect->marks) {
		const struct zt_fault *fault = mark->fault;
		const char *check = fault ? fault->signatures->check : mark->check ?: "rule.";

		if (fault ? !program_can_show(fault) : !program_has_check(check))
			return zt_code_refuse(code, &mark->keyword->place,
					      ZT_FMT("the check '%s', which shows the bug", check));
	}
	return 0;
}

static bool is_about(const struct zt_source_code *code, const struct zt_fault *fault)
{
	if (!strcmp(code->name, fault->example ?: ZT_FMT("kernel-faults/%s", fault->name)))
		return true;
	for (size_t i = 0; code->expect && i < code->expect->marks.count; i++)
		if (code->expect->marks.items[i].fault == fault)
			return true;
	return false;
}

/* The checks that only some faults need, so that the other programs stay short. */
static void add_checks_of_faults(struct zt_source_code *code)
{
	zt_strings lines = { 0 };

	for (const struct zt_fault *fault = zt_fault_table; fault->name; fault++) {
		if (!fault->signatures->check || !is_about(code, fault))
			continue;
		if (fault->sometimes)
			zt_code_use(code, "sometimes");
		if (!strcmp(fault->signatures->check, "device.leftover"))
			zt_code_use(code, "leftovers");
		for (const struct zt_signature *sign = fault->signatures;
		     sign < fault->signatures + ZT_MAX_SIGNATURES && sign->check; sign++)
			if (!strcmp(sign->check, "log") && !zt_starts_with(sign->text, "WARNING") &&
			    !zt_starts_with(sign->text, "BUG"))
				zt_strings_add(&lines, sign->text);
	}
	for (size_t i = 0; code->expect && i < code->expect->marks.count; i++)
		if (!strcmp(code->expect->marks.items[i].check ?: "", "device.leftover"))
			zt_code_use(code, "leftovers");
	if (lines.count) {
		ZT_AUTOFREE char *joined = zt_strings_join(&lines, "|");
		ZT_AUTOFREE char *pattern = zt_format("*@(%s)*", joined);
		ZT_AUTOFREE char *literal = zt_c_string(pattern);

		zt_code_use(code, "log");
		zt_text_printf(&code->constants, "#define LOG_OF_THE_FAULT %s\n", literal);
	}
	zt_strings_free(&lines);
}

int zt_translate_checks(struct zt_source_code *code, struct zt_text *before, struct zt_text *after)
{
	int ret = code->expect ? refuse_other_marks(code) ?: add_rules(code, before, after) : 0;

	add_checks_of_faults(code);
	zt_vec_for_each(note, &code->test->witnesses)
		ret = ret ?: add_tracer(code, note, before, after);
	return ret;
}
