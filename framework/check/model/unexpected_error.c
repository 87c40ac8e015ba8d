// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds failures that no zone rule can cause. Even "-> any" does not allow those. */
#include <string.h>

#include "check/event_sets.h"
#include "check/model/model.h"
#include "trace/schema.h"

/* A larger buffer may have more pieces than the driver takes in one request. */
#define SURELY_MAPPED_SECTORS 256

bool zt_model_is_well_formed(const struct zt_zone_rules *rules, const struct zt_event *submit)
{
	uint64_t sectors = submit->bytes / ZT_SECTOR_BYTES, size = rules->zones * rules->zone_size;
	uint64_t unit = !zt_op_has_extent(submit->op) ? rules->zone_size
			: submit->op == ZT_OP_READ    ? rules->block
						      : rules->granularity;
	uint64_t limit = submit->op == ZT_OP_APPEND ? rules->append_limit : rules->write_limit;

	if (submit->flags & ZT_F_RAW)
		return false;
	if (submit->op == ZT_OP_FLUSH || submit->op == ZT_OP_REPORT)
		return submit->sector < size;
	if (submit->flags & ZT_F_PASSTHROUGH && sectors > ZT_MIN(limit, SURELY_MAPPED_SECTORS))
		return false;
	return !(submit->bytes % (unit * ZT_SECTOR_BYTES)) && !(submit->sector % unit) &&
	       submit->sector < size && sectors <= size - submit->sector;
}

/* Whether the case sets out to make commands fail. */
static bool invites_trouble(const struct zt_trace *trace)
{
	if (zt_facts_has(&trace->facts, ZT_HAS_MEDIA_ERRORS) ||
	    zt_facts_has(&trace->facts, ZT_HAS_PI))
		return true;
	zt_list_for_each(event, trace, trace->by_kind[ZT_EV_DEVICE_RECEIVE])
		if (event->text)
			return true;
	return trace->by_kind[ZT_EV_INJECT].count || trace->by_kind[ZT_EV_EXEC_BEGIN].count ||
	       trace->by_kind[ZT_EV_NVME_TIMEOUT].count;
}

static bool is_explained(const struct zt_zone_rules *rules, const struct zt_command *command)
{
	const struct zt_event *submit = command->submit;
	int32_t status = command->result->status;

	if (!status || !zt_model_is_well_formed(rules, submit))
		return true;
	if (status == -ECANCELED)
		return submit->flags & ZT_F_LINKED;
	return zt_zone_status_is_ruling(rules, status) && submit->op != ZT_OP_FLUSH &&
	       submit->op != ZT_OP_REPORT;
}

void zt_check_unexpected_errors(const struct zt_trace *trace, const struct zt_zone_rules *rules,
				struct zt_verdict *verdict)
{
	uint32_t dev = zt_facts_number(&trace->facts, ZT_FACT_DEV);

	if (invites_trouble(trace))
		return;
	zt_vec_for_each(command, &trace->commands) {
		const struct zt_event *submit = command->submit;

		if (!submit || !command->result || submit->dev != dev || !submit->text ||
		    strcmp(submit->text, "any") != 0 || is_explained(rules, command))
			continue;
		zt_verdict_report(verdict, ZT_CHECK_MODEL_MISHAP, command->result,
				  "ok or a zone error",
				  ZT_FMT("%s: %s", zt_op_name(submit->op),
					 zt_status_label(command->result->status).text));
	}
}
