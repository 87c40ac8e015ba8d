// SPDX-License-Identifier: GPL-2.0-or-later
/* The zone model's judge: says which result or report fits no order, and what would have. */
#include "check/model/model.h"

#include <inttypes.h>

#include "check/invariants/invariants.h"
#include "trace/schema.h"

static struct zt_label sectors_label(uint64_t sectors)
{
	return zt_size_label(sectors * ZT_SECTOR_BYTES);
}

static void print_range(struct zt_text *out, uint64_t min, uint64_t max)
{
	zt_text_printf(out, "+%s", sectors_label(min).text);
	if (max != min)
		zt_text_printf(out, " to +%s", sectors_label(max).text);
}

static void print_attributes(struct zt_text *out, uint32_t flags)
{
	zt_text_printf(out, "%s%s", flags & ZT_F_ZRWA ? " with a ZRWA" : "",
		       flags & ZT_F_EXTENSION ? " with an extension" : "");
}

static void print_zone(struct zt_text *out, uint32_t number, const struct zt_zone *zone)
{
	const char *separator = "";

	zt_text_printf(out, "zone %u is ", number);
	if ((zone->states & ZT_IN_SEQUENTIAL) == ZT_IN_SEQUENTIAL) {
		zt_text_printf(out, "in any state");
		return;
	}
	for (unsigned int state = 0; state <= ZT_ZONE_OFFLINE; state++) {
		if (!(zone->states >> state & 1))
			continue;
		zt_text_printf(out, "%s%s", separator, zt_state_name(state));
		separator = " or ";
	}
	if (zone->states & (ZT_IN(EMPTY) | ZT_IN_ACTIVE)) {
		zt_text_printf(out, " at ");
		print_range(out, zone->wp_min, zone->wp_max);
	}
	print_attributes(out, zone->must_have);
}

static void print_usage(struct zt_text *out, const struct zt_zone_rules *rules,
			const struct zt_zone_usage *usage)
{
	zt_text_printf(out, "%u zones are active (limit %u), %u open (limit %u), %u explicitly",
		       usage->active.min, rules->max_active, usage->open.min, rules->max_open,
		       usage->explicit.min);
}

static void print_command(struct zt_text *out, const struct zt_zone_action *action)
{
	zt_text_printf(out, "%s%s", zt_op_name(action->op), action->flags & ZT_F_ALL ? "-all" : "");
	if (action->sectors)
		zt_text_printf(out, " of %s", sectors_label(action->sectors).text);
	if (action->offset || action->op == ZT_OP_WRITE)
		zt_text_printf(out, " at +%s", sectors_label(action->offset).text);
	zt_text_printf(out, ": %s", zt_status_label(action->status).text);
	if (action->landed == ZT_NO_SECTOR || action->op != ZT_OP_APPEND)
		return;
	if (action->landed <= action->capacity)
		zt_text_printf(out, ", landed at +%s", sectors_label(action->landed).text);
	else
		zt_text_printf(out, ", landed outside the zone");
}

static void explain_report(const struct zt_order_search *search, struct zt_text *expected,
			   struct zt_text *out)
{
	const struct zt_zone_action *action = search->culprit;

	print_zone(expected, action->zone, &search->zone);
	zt_text_printf(out, "reported %s", zt_state_name(action->state));
	if (1U << action->state & (ZT_IN(EMPTY) | ZT_IN_ACTIVE))
		zt_text_printf(out, " at +%s", sectors_label(action->landed).text);
	print_attributes(out, action->flags);
}

/* Returns whether the status itself is allowed, so that the landing place is at fault. */
static bool explain_result(const struct zt_zone_rules *rules, const struct zt_order_search *search,
			   struct zt_text *out, struct zt_text *observed)
{
	const struct zt_zone_action *action = search->culprit;
	struct zt_zone_outcomes outcomes;
	bool allowed = false, limits = zt_zone_status_is_limit(action->status);

	zt_zone_step(rules, &search->usage, &search->zone, action, &outcomes);
	for (size_t i = 0; i < outcomes.count; i++) {
		zt_text_printf(out, "%s%s", i ? " or " : "",
			       zt_status_label(outcomes.allowed[i]).text);
		allowed |= zt_zone_status_matches(rules, outcomes.allowed[i], action->status);
		limits |= zt_zone_status_is_limit(outcomes.allowed[i]);
	}
	zt_text_printf(out, ", as ");
	print_zone(out, action->zone, &search->zone);
	if (limits) {
		zt_text_printf(out, " and ");
		print_usage(out, rules, &search->usage);
	}
	print_command(observed, action);
	return allowed && action->op == ZT_OP_APPEND && !action->status;
}

static void explain(const struct zt_history *history, const struct zt_order_search *search,
		    enum zt_order order, struct zt_verdict *verdict)
{
	struct zt_finding_spec spec = { .event = search->culprit->event, .needs_all_events = true };
	struct zt_text expected = { 0 }, observed = { 0 };

	if (order == ZT_ORDER_GAVE_UP) {
		spec.check = ZT_CHECK_MODEL_SEARCH;
		zt_text_printf(&expected, "an answer");
		zt_text_printf(&observed, "the search gave up after %" PRIu64 " steps",
			       search->steps);
	} else if (order == ZT_ORDER_OVER_LIMIT) {
		spec.check = ZT_CHECK_MODEL_LIMITS;
		zt_text_printf(&expected, "no more zones than the limits allow");
		print_usage(&observed, &history->rules, &search->usage);
	} else if (search->culprit->kind == ZT_ACTION_REPORTED) {
		spec.check = ZT_CHECK_MODEL_REPORT;
		explain_report(search, &expected, &observed);
	} else if (explain_result(&history->rules, search, &expected, &observed)) {
		spec.check = ZT_CHECK_MODEL_LANDING;
	} else {
		spec.check = ZT_CHECK_MODEL_STATUS;
	}
	if (order == ZT_ORDER_NONE && search->culprit->racing)
		zt_text_printf(&observed,
			       "\nno order of the commands that race with it explains this");
	zt_verdict_add(verdict, &spec, zt_text_str(&expected), zt_text_str(&observed));
	zt_text_free(&expected);
	zt_text_free(&observed);
}

void zt_judge_model(const struct zt_trace *trace, struct zt_verdict *verdict)
{
	ZT_AUTOFREE struct zt_device_view *views = NULL;
	struct zt_order_search search = { 0 };
	struct zt_history history;
	enum zt_order order;

	if (!zt_model_history(trace, &history, verdict))
		return;
	zt_check_unexpected_errors(trace, &history.rules, verdict);
	order = zt_history_order(&history, &search);
	verdict->judged += search.fitting;
	if (order != ZT_ORDER_FOUND)
		explain(&history, &search, order, verdict);
	views = zt_check_device_witness(trace, verdict);
	zt_check_aborted_writes(trace, &history.rules, views, verdict);
	zt_history_free(&history);
}
