// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads the lines that make a device misbehave: inject, degrade, path, power-cut and rescan. */
#include <string.h>

#include "base/units.h"
#include "case/script.h"
#include "trace/schema.h"

#define OPERATIONS \
	"append|write|write-zeroes|read|flush|open|close|finish|reset|offline|report|identify|alloc"
#define OP(name) (1U << ZT_OP_##name)
#define WRITES (OP(APPEND) | OP(WRITE) | OP(WRITE_ZEROES))
#define WRITE_FAULT 0x280
#define MAX_STATUS 0x7ff
#define MAX_DELAY (3600 * ZT_NS_PER_S)

static const struct effect {
	const char *name; /* ends in "=" if it has a value */
	enum zt_proxy_effect effect;
	uint32_t operations; /* that it can strike; 0 for all */
} effects[] = {
	{ "fail=", ZT_EFFECT_FAIL },
	{ "fail-after=", ZT_EFFECT_FAIL_AFTER },
	{ "partial=", ZT_EFFECT_PARTIAL, WRITES },
	{ "delay=", ZT_EFFECT_DELAY },
	{ "lose", ZT_EFFECT_LOSE },
	{ "disconnect", ZT_EFFECT_DISCONNECT },
	{ "landed=", ZT_EFFECT_LANDED, OP(APPEND) },
	{ "corrupt", ZT_EFFECT_CORRUPT, OP(APPEND) | OP(WRITE) | OP(READ) },
	{ "byte=", ZT_EFFECT_BYTE, OP(REPORT) | OP(OTHER) },
};

/* What follows @name in @word, or NULL if it is another word. */
static const char *value_of(const struct zt_word *word, const char *name)
{
	if (zt_ends_with(name, "=") ? zt_starts_with(word->text, name) : !strcmp(word->text, name))
		return word->text + strlen(name);
	return NULL;
}

static const struct effect *find_effect(const struct zt_word *word)
{
	for (size_t i = 0; i < ZT_COUNT(effects); i++)
		if (value_of(word, effects[i].name))
			return &effects[i];
	return NULL;
}

static int read_count(const struct zt_word *word, const char *text, uint32_t *count,
		      struct zt_error *err)
{
	uint64_t number;

	if (!zt_parse_number(text, &number) || !number || number > ZT_MAX_COMMANDS)
		return zt_fail_at(err, &word->place, "'%s' is not a number from 1 to %u", text,
				  ZT_MAX_COMMANDS);
	*count = (uint32_t)number;
	return 0;
}

static int read_status(const struct zt_word *word, const char *text, struct zt_injection *injection,
		       struct zt_error *err)
{
	int ret = zt_status_parse(text, &injection->status, &word->place, err);

	if (!ret && (injection->status <= 0 || injection->status > MAX_STATUS))
		return zt_fail_at(
			err, &word->place,
			"a device fails with an NVMe status such as write-fault, not '%s'", text);
	return ret;
}

static int read_byte(const struct zt_word *word, const char *text, struct zt_injection *injection,
		     struct zt_error *err)
{
	ZT_AUTOFREE char *place = zt_strndup(text, strcspn(text, ":"));
	uint64_t offset, value;

	if (!text[strlen(place)] || !zt_parse_number(place, &offset) || offset >= ZT_PAGE_BYTES ||
	    !zt_parse_number(text + strlen(place) + 1, &value) || value > UINT8_MAX)
		return zt_fail_at(
			err, &word->place,
			"'%s' is not OFFSET:VALUE, with an offset below 4096 and a value below 256",
			text);
	injection->amount = offset << 8 | value;
	return 0;
}

static int read_effect(const struct zt_word *word, const struct effect *effect,
		       struct zt_action *action, struct zt_error *err)
{
	struct zt_injection *injection = &action->injection;
	const char *value = value_of(word, effect->name);

	if (injection->effect)
		return zt_fail_at(err, &word->place, "a line has only one effect");
	if (effect->operations ? !(effect->operations & 1U << injection->op)
			       : injection->op == ZT_OP_OTHER && effect->effect != ZT_EFFECT_FAIL)
		return zt_fail_at(err, &word->place, "'%s' does not go with %s", word->text,
				  action->words->text);
	injection->effect = effect->effect;
	switch (effect->effect) {
	case ZT_EFFECT_FAIL:
	case ZT_EFFECT_FAIL_AFTER:
		return read_status(word, value, injection, err);
	case ZT_EFFECT_PARTIAL:
	case ZT_EFFECT_LANDED:
		injection->status = effect->effect == ZT_EFFECT_PARTIAL ? WRITE_FAULT : 0;
		return zt_formula_parse(&action->size, value, &word->place, ZT_Q_OF_DEVICE, err);
	case ZT_EFFECT_BYTE:
		return read_byte(word, value, injection, err);
	case ZT_EFFECT_DELAY:
		if (!zt_parse_duration(value, 0, &injection->amount) ||
		    injection->amount > MAX_DELAY)
			return zt_fail_at(err, &word->place, "'%s' is not a time such as 200ms",
					  value);
		return 0;
	default:
		return 0;
	}
}

static int read_option(const struct zt_word *word, struct zt_action *action, struct zt_error *err)
{
	ZT_AUTOFREE char *name =
		zt_strndup(word->text, strcspn(word->text, "=") + !!strchr(word->text, '='));
	struct zt_suggestion suggestion = { .word = name };
	struct zt_injection *injection = &action->injection;

	if (find_effect(word))
		return read_effect(word, find_effect(word), action, err);
	if (value_of(word, "nth="))
		return read_count(word, value_of(word, "nth="), &injection->nth, err);
	if (value_of(word, "times="))
		return read_count(word, value_of(word, "times="), &injection->times, err);
	if (value_of(word, "retry")) {
		injection->retry = true;
		return 0;
	}
	for (size_t i = 0; i < ZT_COUNT(effects); i++)
		zt_suggestion_offer(&suggestion, effects[i].name);
	zt_suggestion_offer(&suggestion, "nth=");
	zt_suggestion_offer(&suggestion, "times=");
	zt_suggestion_offer(&suggestion, "retry");
	return zt_fail_unknown(err, &word->place, "effect or option", &suggestion);
}

static bool names_zones(const struct zt_case *test, const struct zt_word *word)
{
	return zt_strings_has(&test->zone_names, word->text) ||
	       (!strchr(word->text, '=') && !find_effect(word) && !value_of(word, "retry"));
}

/* inject alloc FUNCTION [times=N] fail */
static int read_allocation(struct zt_action *action, struct zt_error *err)
{
	const struct zt_word *words = action->words, *last = &words[action->word_count - 1];
	const char *times = action->word_count == 4 ? value_of(&words[2], "times=") : "1";
	struct zt_injection *injection = &action->injection;

	*injection = (struct zt_injection){ .function = words[1].text, .effect = ZT_EFFECT_FAIL };
	if (action->word_count < 3 || action->word_count > 4 || !times || !value_of(last, "fail") ||
	    !*words[1].text || strpbrk(words[1].text, "= "))
		return zt_fail_at(
			err, &action->place,
			"the form of this line is 'inject alloc FUNCTION [times=N] fail'");
	return read_count(&words[2], times, &injection->times, err);
}

static int read_inject(const struct zt_case *test, struct zt_action *action, struct zt_error *err)
{
	const struct zt_word *word = action->words, *end = word + action->word_count;
	struct zt_injection *injection = &action->injection;
	uint64_t op = ZT_OP_OTHER;
	int ret = zt_pick_word(word->text, OPERATIONS, "operation", &word->place, err);

	if (value_of(word, "alloc"))
		return read_allocation(action, err);
	if (ret >= 0)
		ret = value_of(word, "identify")
			      ? 0
			      : zt_value_parse(ZT_TYPE_OP, word->text, &op, &word->place, err);
	*injection = (struct zt_injection){ .op = (uint8_t)op, .nth = 1, .times = 1 };
	word++;
	if (!ret && word + 1 < end && names_zones(test, word)) {
		if (op == ZT_OP_FLUSH || op == ZT_OP_OTHER)
			return zt_fail_at(err, &word->place, "%s has no zone",
					  op == ZT_OP_FLUSH ? "a flush" : "an Identify");
		ret = zt_zones_parse(test, word++, action, err);
	}
	for (; !ret && word < end; word++)
		ret = read_option(word, action, err);
	if (!ret && !injection->effect)
		return zt_fail_at(err, &action->place,
				  "inject needs an effect, such as fail=write-fault");
	if (!ret && injection->retry && !injection->status)
		return zt_fail_at(err, &action->place, "retry goes with an effect that fails");
	return ret;
}

static int read_choice(const struct zt_word *word, const char *choices, struct zt_action *action,
		       struct zt_error *err)
{
	int ret = zt_pick_word(word->text, choices, "choice", &word->place, err);

	action->injection.second_choice = ret > 0;
	return ZT_MIN(ret, 0);
}

int zt_fault_line_parse(const struct zt_case *test, struct zt_action *action, struct zt_error *err)
{
	const struct zt_word *words = action->words;
	const char *seed = action->word_count ? value_of(words, "seed=") : "1";

	switch (action->kind) {
	case ZT_DO_INJECT:
		return read_inject(test, action, err);
	case ZT_DO_DEGRADE:
		return zt_zones_parse(test, words, action, err)
			       ?: read_choice(&words[1], "read-only|offline", action, err);
	case ZT_DO_PATH:
		return read_choice(&words[1], "down|up", action, err);
	case ZT_DO_RESCAN:
		return action->word_count ? read_choice(words, "once|twice", action, err) : 0;
	case ZT_DO_POWER_CUT:
		if (!seed || !zt_parse_number(seed, &action->injection.seed))
			return zt_fail_at(err, &words->place,
					  "the form of this line is 'power-cut [seed=N]'");
		return 0;
	default:
		return 0;
	}
}
