// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes the C for a line that has zones: a command, `state` or `degrade`. */
#include "reproduce/expression.h"
#include "reproduce/translate.h"
#include "trace/schema.h"

/* Any other option is refused, so that a new one is never silently left out. */
#define KNOWN_OPTIONS \
	"|at|x|depth|threads|route|engine|prio|wp|bad|cdw2|cdw3|cdw10|cdw11|cdw12|cdw13|cdw14|cdw15|"
#define RING_MODES (ZT_MODE_BATCH | ZT_MODE_LINK | ZT_MODE_SPIN | ZT_MODE_IOPOLL | ZT_MODE_SQPOLL)
#define KNOWN_MODES (RING_MODES | ZT_MODE_ASYNC | ZT_MODE_RANGE | ZT_MODE_URING | ZT_MODE_FILL)
/* Not a mode of the case language: the submitter uses io_submit(). */
#define MODE_AIO (1U << 31)

static struct zt_phrase unknown_option(const struct zt_line *line)
{
	zt_vec_for_each(word, &line->words)
		if (strstr("|fixed|vectored|pinned|buffered|file|unprivileged|zrwa|extension|",
			   ZT_FMT("|%s|", word->text)))
			return zt_phrase("'%s'", word->text);
	return zt_phrase("one of this line's options");
}

static bool is_passthrough(const struct zt_source_code *code, const struct zt_action *action)
{
	return zt_action_route(action, code->variant->route) == ZT_ROUTE_PASSTHROUGH;
}

static enum zt_engine engine_of(const struct zt_source_code *code, const struct zt_action *action)
{
	enum zt_engine engine = zt_action_engine(action, code->variant->engine);

	if (code->in_one_ring || action->kind != ZT_DO_COMMAND)
		return ZT_ENGINE_URING;
	/* AIO carries only reads and writes of the block device. */
	if (engine == ZT_ENGINE_AIO &&
	    (is_passthrough(code, action) || !zt_op_has_data(action->op)))
		return ZT_ENGINE_SYNC;
	return engine;
}

static int refuse_unknown(struct zt_source_code *code, const struct zt_action *action)
{
	const struct zt_line *line = zt_code_line_of(code, action);

	if (action->kind == ZT_DO_DEGRADE)
		return 0;
	if (!zt_c_op(action->op) || action->statement->modes & ~KNOWN_MODES)
		return zt_code_refuse(code, &action->place,
				      ZT_FMT("'%s'", action->statement->name));
	if (action->modes & ~KNOWN_MODES || action->flags & ~(ZT_F_FUA | ZT_F_ALL | ZT_F_RAW))
		return zt_code_refuse(code, &action->place, unknown_option(line).text);
	zt_vec_for_each(word, &line->words) {
		int length = (int)strcspn(word->text, "=");

		if (word->text[length] && word > line->words.items &&
		    strcmp(word[-1].text, "when") != 0 &&
		    !strstr(KNOWN_OPTIONS, ZT_FMT("|%.*s|", length, word->text)))
			return zt_code_refuse(code, &word->place, ZT_FMT("'%s'", word->text));
	}
	if (action->defect && action->defect != ZT_DEFECT_METADATA)
		return zt_code_refuse(code, &action->place, "this defect");
	if (code->in_on_block && is_passthrough(code, action) && action->kind == ZT_DO_COMMAND)
		return zt_code_refuse(code, &action->place, "passthrough in an 'on' block");
	if (engine_of(code, action) == ZT_ENGINE_SYNC && action->depth.text)
		return zt_code_refuse(code, &action->place, "depth= with the engine sync");
	if (action->count.text && (action->at.uses | action->size.uses) & ~ZT_Q_OF_DEVICE)
		return zt_code_refuse(code, &action->place,
				      "'wp' or 'rest' on a line with a count");
	return 0;
}

static char *bit_names(uint32_t bits, const char *const *names, const uint32_t *values,
		       size_t count)
{
	struct zt_text out = { 0 };

	for (size_t i = 0; i < count; i++)
		if (bits & values[i])
			zt_text_printf(&out, "%s%s", out.length ? " | " : "", names[i]);
	return out.length ? zt_text_take(&out) : zt_strdup("0");
}

static char *ring_modes(struct zt_source_code *code, uint32_t modes)
{
	static const char *const names[] = { "BATCH", "LINK", "SPIN", "IOPOLL", "SQPOLL", "AIO" };
	static const uint32_t values[] = { ZT_MODE_BATCH,  ZT_MODE_LINK,   ZT_MODE_SPIN,
					   ZT_MODE_IOPOLL, ZT_MODE_SQPOLL, MODE_AIO };

	if (modes & ZT_MODE_IOPOLL) {
		zt_code_use(code, "needs has:poll");
		modes &= ~ZT_MODE_SPIN;
	}
	if (modes & MODE_AIO)
		zt_code_use(code, "aio");
	if (modes & ZT_MODE_LINK)
		zt_code_use(code, "link");
	if (modes & ZT_MODE_SPIN)
		zt_code_use(code, "spin");
	return bit_names(modes, names, values, ZT_COUNT(names));
}

static char *command_flags(const struct zt_action *action, bool nvme, bool blocking)
{
	static const char *const names[] = { "NVME", "FUA", "ALL", "ASYNC", "SYNC", "URING" };
	static const uint32_t values[] = { 1, 2, 4, 8, 16, 32 };
	bool all = action->flags & ZT_F_ALL || action->op == ZT_OP_RESET_ALL ||
		   (action->op == ZT_OP_REPORT && !action->zones.count);

	return bit_names(nvme | !!(action->flags & ZT_F_FUA) << 1 | all << 2 |
				 !!(action->modes & ZT_MODE_ASYNC) << 3 | blocking << 4 |
				 !!(action->modes & ZT_MODE_URING) << 5,
			 names, values, ZT_COUNT(names));
}

static char *wanted_statuses(const char *wanted)
{
	ZT_AUTOFREE char *copy = zt_strdup(wanted ?: "ok");
	struct zt_text out = { 0 };

	for (char *rest = copy; rest;) {
		const char *name = strsep(&rest, "|");
		struct zt_error unknown;
		int32_t status;

		if (zt_status_parse(name, &status, NULL, &unknown)) {
			zt_text_free(&out);
			return zt_strdup("any");
		}
		zt_text_printf(&out, "%s%s", out.length ? "|" : "", zt_c_status(status).text);
	}
	return zt_text_take(&out);
}

/* The first and the last zone of a reference, as C. The caller frees both, also on failure. */
static int zone_range(struct zt_source_code *code, const struct zt_zone_reference *reference,
		      char **first, char **last)
{
	struct zt_label name = zt_code_zone(code, reference->declaration);
	bool group = code->test->script->zones.items[reference->declaration].count.text;
	ZT_AUTOFREE char *end = group ? zt_format("nr_%s - 1", name.text) : zt_strdup("0");
	ZT_AUTOFREE char *from =
		zt_c_formula(code, &reference->first, (struct zt_c_scope){ .last = end }, "0");
	ZT_AUTOFREE char *to =
		zt_c_formula(code, &reference->last, (struct zt_c_scope){ .last = end }, end);

	if (!from || !to)
		return -EINVAL;
	zt_code_need_limits(
		code, reference->first.uses | reference->last.uses |
			      code->test->script->zones.items[reference->declaration].count.uses);
	if (!reference->first.text && zt_strings_has(&code->each, name.text)) {
		*first = zt_format("each_%s", name.text);
		*last = zt_strdup(*first);
		return 0;
	}
	*first = strcmp(from, "0") ? zt_format("%s + %s", name.text, from) : zt_strdup(name.text);
	*last = strcmp(to, "0") ? zt_format("%s + %s", name.text, to) : zt_strdup(name.text);
	return 0;
}

static int add_state(struct zt_source_code *code, const struct zt_action *action, const char *zone)
{
	ZT_AUTOFREE char *at = zt_c_formula(code, &action->at, (struct zt_c_scope){ zone }, "-1");
	struct zt_text states = { 0 };

	if (!at)
		return -EINVAL;
	for (unsigned int state = 0; state <= ZT_ZONE_OFFLINE; state++)
		if (action->states >> state & 1)
			zt_text_printf(&states, "%s%s", states.length ? "|" : "",
				       zt_state_name(state));
	zt_code_use(code, "state");
	zt_code_line(code, "check_state(%u, %s, \"%s\", %s);", action->place.line, zone,
		     zt_text_str(&states), at);
	zt_text_free(&states);
	return 0;
}

static void add_words(struct zt_source_code *code, const struct zt_action *action)
{
	const struct nvme_uring_cmd *raw = &action->raw;
	const uint32_t words[16] = {
		[2] = raw->cdw2,   [3] = raw->cdw3,   [10] = raw->cdw10, [11] = raw->cdw11,
		[12] = raw->cdw12, [13] = raw->cdw13, [14] = raw->cdw14, [15] = raw->cdw15
	};
	struct zt_text members = { 0 };

	if (action->flags & ZT_F_RAW)
		zt_text_printf(&members, " .opcode = %#x,", raw->opcode);
	for (size_t i = 0; i < ZT_COUNT(words); i++)
		if (words[i])
			zt_text_printf(&members, " .cdw%zu = %#x,", i, words[i]);
	if (action->defect)
		zt_text_printf(&members, " .metadata = 16, .metadata_len = 8,");
	if (members.length) {
		zt_code_use(code, "words");
		zt_code_line(code, "cmds[nr_cmds - 1].words = (struct nvme_uring_cmd){%s };",
			     zt_text_str(&members));
	}
	zt_text_free(&members);
}

/* @length replaces the line's own size, if it is not NULL. */
static int add_call(struct zt_source_code *code, const struct zt_action *action, const char *zone,
		    const char *length)
{
	enum zt_route route = zt_action_route(action, code->variant->route);
	bool nvme = route == ZT_ROUTE_PASSTHROUGH;
	bool at_wp = zt_op_writes(action->op) && action->op != ZT_OP_APPEND && !action->at.text;
	bool moves = action->count.text && !at_wp && zt_op_has_extent(action->op) &&
		     action->op != ZT_OP_APPEND;
	bool by_ioctl = !nvme && zt_block_route_blocks(action->op, action->modes);
	bool blocking = !by_ioctl && engine_of(code, action) == ZT_ENGINE_SYNC;
	struct zt_c_scope scope = { zone };
	ZT_AUTOFREE char *own_wp = zt_format("wp[%s]", zone);
	ZT_AUTOFREE char *at = zt_c_formula(code, &action->at, scope, at_wp ? own_wp : "0");
	ZT_AUTOFREE char *size = zt_c_formula(code, &action->size, scope,
					      action->op == ZT_OP_REPORT && nvme ? "4096" : "0");
	ZT_AUTOFREE char *flags = command_flags(action, nvme, blocking);
	ZT_AUTOFREE char *wanted =
		wanted_statuses(action->wanted[nvme ? route : ZT_WANTED_BY_SCSI]);
	ZT_AUTOFREE char *offset = NULL;

	if (!at || !size)
		return -EINVAL;
	offset = !moves		   ? zt_strdup(at)
		 : action->at.text ? zt_format("%s + i * (%s)", at, size)
				   : zt_format("i * (%s)", size);
	zt_code_use_all(code, "commands add");
	if (at_wp)
		zt_code_use(code, "wp");
	if (!nvme && zt_op_writes(action->op))
		zt_code_use(code, "block writes");
	if (nvme)
		zt_code_use(code, "nvme");
	if (by_ioctl)
		zt_code_use(code, "ioctl");
	if (blocking)
		zt_code_use(code, "sync");
	if (action->modes & ZT_MODE_URING) {
		zt_code_use(code, "uring-reset-all");
		zt_code_use(code, "kernel");
		zt_code_use(code, "needs has:uring-reset-all");
	}
	zt_code_line(code, "add(%u, %s, %s, %s, %s, %s, \"%s\");", action->place.line,
		     zt_c_op(action->op), zone, offset, length ?: size, flags, wanted);
	add_words(code, action);
	if (action->prio) {
		zt_code_use(code, "prio");
		zt_code_line(code, "cmds[nr_cmds - 1].prio = %#x;", action->prio);
	}
	return 0;
}

static int add_for_zone(struct zt_source_code *code, const struct zt_action *action,
			const char *zone)
{
	if (action->kind == ZT_DO_STATE)
		return add_state(code, action, zone);
	if (action->kind == ZT_DO_COMMAND)
		return add_call(code, action, zone, NULL);
	zt_code_use(code, "degrade");
	zt_code_line(code, "degrade(%s, \"%s\");", zone,
		     action->injection.second_choice ? "offline" : "readonly");
	return 0;
}

static int add_for_zones(struct zt_source_code *code, const struct zt_action *action,
			 const struct zt_zone_reference *reference)
{
	ZT_AUTOFREE char *first = NULL, *last = NULL;
	int ret = zone_range(code, reference, &first, &last);
	bool several = !ret && strcmp(first, last) != 0;

	if (ret)
		return ret;
	if (several)
		zt_code_line(code, "for (int z = %s; z <= %s; z++) {", first, last);
	ret = add_for_zone(code, action, several ? "z" : first);
	if (several)
		zt_code_line(code, "}");
	return ret;
}

static int add_for_range(struct zt_source_code *code, const struct zt_action *action)
{
	ZT_AUTOFREE char *first = NULL, *last = NULL, *unused_last = NULL, *unused_first = NULL;
	ZT_AUTOFREE char *length = NULL;
	int ret = zone_range(code, action->zones.items, &first, &unused_last)
			  ?: zone_range(code, zt_vec_last(&action->zones), &unused_first, &last);

	if (ret)
		return ret;
	length = zt_format("(%s + 1 - (%s)) * size", last, first);
	return add_call(code, action, first, length);
}

int zt_translate_commands(struct zt_source_code *code, const struct zt_action *action)
{
	ZT_AUTOFREE char *count = zt_c_formula(code, &action->count, (struct zt_c_scope){ 0 }, "1");
	int ret = count ? refuse_unknown(code, action) : -EINVAL;

	if (ret)
		return ret;
	zt_code_need_limits(code, action->count.uses | action->depth.uses | action->threads.uses);
	if (action->count.text)
		zt_code_line(code, "for (long long i = 0; i < %s; i++) {", count);
	if (!action->zones.count)
		ret = add_call(code, action, "0", NULL);
	else if (action->modes & ZT_MODE_RANGE)
		ret = add_for_range(code, action);
	else
		zt_vec_for_each(reference, &action->zones)
			ret = ret ?: add_for_zones(code, action, reference);
	if (action->count.text)
		zt_code_line(code, "}");
	return ret;
}

int zt_translate_submit(struct zt_source_code *code, const struct zt_action *action, uint32_t modes,
			bool racing)
{
	struct zt_c_scope none = { 0 };
	ZT_AUTOFREE char *depth = zt_c_formula(code, &action->depth, none,
					       modes & (ZT_MODE_BATCH | ZT_MODE_LINK) ? "0" : "1");
	ZT_AUTOFREE char *threads = zt_c_formula(code, &action->threads, none, "1");
	ZT_AUTOFREE char *names =
		ring_modes(code, modes | (engine_of(code, action) == ZT_ENGINE_AIO ? MODE_AIO : 0));

	if (!depth || !threads)
		return -EINVAL;
	if (racing || strcmp(depth, "1") != 0)
		zt_code_use(code, "concurrency");
	if (!racing && !action->threads.text) {
		zt_code_use(code, "commands");
		zt_code_use(code, "run");
		zt_code_line(code, "run(%s, %s);", depth, names);
		return 0;
	}
	zt_code_use(code, "threads");
	zt_code_line(code, "share(%s, %s, %s);", threads, depth, names);
	if (!racing)
		zt_code_line(code, "race();");
	return 0;
}
