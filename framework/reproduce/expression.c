// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns the formulas and conditions of a case into C expressions. */
#include "reproduce/expression.h"

#include <ctype.h>
#include <inttypes.h>

#include "trace/schema.h"

#define SEPARATORS "+-*/(),"
#define IS_NVME "!!strstr(strrchr(sysfs, '/'), \"/nvme\")"
#define HAS_EVENT(name) "!access(\"/sys/kernel/tracing/events/block/" name "\", F_OK)"

struct spelling {
	const char *name;
	const char *c;
};

/* Longer names come first, because names contain minus signs. */
static const struct spelling quantities[] = {
	{ "write-granularity", "block" },
	{ "block-size", "queue(\"logical_block_size\")" },
	{ "zone-capacity", "capacity" },
	{ "zone-size", "size" },
	{ "append-limit", "queue(\"zone_append_max_bytes\")" },
	{ "write-limit", "(queue(\"max_sectors_kb\") * KIB)" },
	{ "max-open", "queue(\"max_open_zones\")" },
	{ "max-active", "queue(\"max_active_zones\")" },
	{ "open-zones",
	  "(queue(\"max_open_zones\") ?: queue(\"max_active_zones\") ?: nr_sequential - 1)" },
	{ "zones", "(nr_sequential - 1)" },
	{ "block", "block" },
	{ "size", "size" },
	{ "capacity", "capacity" },
	{ "min", "MIN" },
	{ "max", "MAX" },
};

static const struct spelling conditions[] = {
	{ "driver=nvme", IS_NVME },
	{ "driver=null_blk", "(strstr(sysfs, \"/virtual/block/\") && !strstr(sysfs, \"/dm-\"))" },
	{ "driver=dm", "!!strstr(sysfs, \"/dm-\")" },
	{ "driver=scsi", "!!strstr(sysfs, \"/block/sd\")" },
	{ "base-driver=nvme", IS_NVME },
	{ "has:passthrough", IS_NVME },
	{ "has:multipath", "!!strstr(sysfs, \"nvme-subsys\")" },
	{ "has:on-multipath", "!!strstr(sysfs, \"nvme-subsys\")" },
	{ "has:stacked", "!!strstr(sysfs, \"/dm-\")" },
	{ "has:conventional", "(nr_sequential < nr_zones)" },
	/* Linux 6.1 lacks the first attribute. */
	{ "has:metadata", "(atoi(get(text(\"%s/metadata_bytes\", sysfs))) || "
			  "atoi(get(text(\"%s/integrity/protection_interval_bytes\", sysfs))))" },
	{ "has:discard", "queue(\"discard_max_bytes\")" },
	{ "has:fua", "queue(\"fua\")" },
	{ "has:poll", "queue(\"io_poll\")" },
	{ "has:write-zeroes", "queue(\"write_zeroes_max_bytes\")" },
	{ "has:write-cache",
	  "!strcmp(get(text(\"%s/queue/write_cache\", sysfs)), \"write back\")" },
	{ "has:write-plugging", "kernel_from(6, 10, 0)" },
	{ "has:blktrace2", "kernel_from(6, 19, 0)" },
	{ "has:uring-reset-all", "kernel_from(7, 3, 0)" },
	{ "has:zone.plug", "kernel_from(6, 10, 0)" },
	{ "has:zone.mgmt", HAS_EVENT("blkdev_zone_mgmt") },
	/* A reproducer does not read data back, so it does not matter whether the device keeps any.
	 */
	{ "has:data", "true" },
};

static size_t name_length(const char *text, const char *name)
{
	return zt_starts_with(text, name) && strchr(SEPARATORS, text[strlen(name)]) ? strlen(name)
										    : 0;
}

/* Gives the length of the name that it has translated, or 0. */
static size_t add_name(struct zt_text *out, const char *text, struct zt_c_scope scope)
{
	for (size_t i = 0; i < ZT_COUNT(quantities); i++) {
		if (name_length(text, quantities[i].name)) {
			zt_text_printf(out, "%s", quantities[i].c);
			return strlen(quantities[i].name);
		}
	}
	if (scope.zone && name_length(text, "wp"))
		zt_text_printf(out, "wp[%s]", scope.zone);
	else if (scope.zone && name_length(text, "rest"))
		zt_text_printf(out, "(capacity - wp[%s])", scope.zone);
	else if (scope.last && name_length(text, "last"))
		zt_text_printf(out, "(%s)", scope.last);
	else
		return 0;
	return strcspn(text, SEPARATORS);
}

static size_t add_number(struct zt_text *out, const char *text, bool divides)
{
	ZT_AUTOFREE char *word = zt_strndup(text, strcspn(text, SEPARATORS));
	uint64_t value;

	if (!zt_parse_size(word, &value))
		return 0;
	if (!value || value % 1024 || isdigit((unsigned char)word[strlen(word) - 1]))
		zt_text_printf(out, "%" PRIu64 "%s", value, value > UINT16_MAX ? "LL" : "");
	else
		zt_text_printf(out, divides ? "(%" PRIu64 " * %s)" : "%" PRIu64 " * %s",
			       value >> (value % (1 << 20) ? 10 : 20),
			       value % (1 << 20) ? "KIB" : "MIB");
	return strlen(word);
}

/* C's MIN() and MAX() take two values, and a formula's take any number. */
static bool takes_two(const char *parenthesis)
{
	int commas = 0, depth = 0;

	for (const char *at = parenthesis; *at && (depth += (*at == '(') - (*at == ')')); at++)
		commas += depth == 1 && *at == ',';
	return commas == 1;
}

static char *translate(struct zt_source_code *code, const char *text, struct zt_c_scope scope,
		       const struct zt_place *place)
{
	struct zt_text out = { 0 };

	for (const char *at = text; *at;) {
		size_t length = 1;

		if (strchr(SEPARATORS, *at))
			zt_text_printf(&out,
				       strchr("()", *at) ? "%c"
				       : *at == ','	 ? "%c "
							 : " %c ",
				       *at);
		else if (isdigit((unsigned char)*at))
			length = add_number(&out, at, at > text && at[-1] == '/');
		else if (*at != '$')
			length = add_name(&out, at, scope);
		if (!length ||
		    (isalpha((unsigned char)*at) && at[length] == '(' && !takes_two(at + length))) {
			(void)zt_code_refuse(code, place, ZT_FMT("the amount '%s'", text));
			zt_text_free(&out);
			return NULL;
		}
		at += length;
	}
	if (strstr(zt_text_str(&out), "wp["))
		zt_code_use(code, "wp");
	return zt_text_take(&out);
}

char *zt_c_formula(struct zt_source_code *code, const struct zt_formula *formula,
		   struct zt_c_scope scope, const char *absent)
{
	return formula->text ? translate(code, formula->text, scope, &formula->place)
			     : zt_strdup(absent);
}

/* kernel<=6.12 takes in every 6.12.y, so it means "before 6.13". */
static char *compare_kernel(const char *relation, const char *release)
{
	unsigned int from[3] = { 0 }, next[3];
	size_t parts = 0;

	for (char *end = (char *)release; *end && parts < 3; end += *end == '.')
		from[parts++] = strtoul(end, &end, 10);
	if (!parts)
		return NULL;
	memcpy(next, from, sizeof(next));
	next[parts - 1]++;
	if (!strcmp(relation, ">=") || !strcmp(relation, "<"))
		return zt_format("%skernel_from(%u, %u, %u)", *relation == '<' ? "!" : "", from[0],
				 from[1], from[2]);
	if (*relation == '>' || *relation == '<')
		return zt_format("%skernel_from(%u, %u, %u)", *relation == '<' ? "!" : "", next[0],
				 next[1], next[2]);
	return zt_format("%s(kernel_from(%u, %u, %u) && !kernel_from(%u, %u, %u))",
			 *relation == '!' ? "!" : "", from[0], from[1], from[2], next[0], next[1],
			 next[2]);
}

static char *compare(struct zt_source_code *code, const char *condition,
		     const struct zt_place *place)
{
	ZT_AUTOFREE char *name = zt_strndup(condition, strcspn(condition, "!=<>"));
	const char *rest = condition + strlen(name);
	ZT_AUTOFREE char *relation = zt_strndup(rest, strspn(rest, "!=<>"));
	const char *value = rest + strlen(relation);
	ZT_AUTOFREE char *left = NULL, *right = NULL;

	if (zt_facts_get_named(&code->facts, name))
		return zt_strdup(zt_condition_holds(condition, &code->facts) ? "true" : "false");
	if (!*relation || strchr(value, '|'))
		return NULL;
	if (!strcmp(name, "kernel"))
		return compare_kernel(relation, value);
	left = !strcmp(name, "zones") ? zt_strdup("nr_zones")
				      : translate(code, name, (struct zt_c_scope){ 0 }, place);
	right = translate(code, value, (struct zt_c_scope){ 0 }, place);
	return left && right ? zt_format("(%s %s %s)", left,
					 strcmp(relation, "=") ? relation : "==", right)
			     : NULL;
}

/* The name goes to a shell, so it is quoted for the shell and then for C. */
static char *ask_shell(const char *before, const char *name, const char *after)
{
	struct zt_text command = { 0 };
	ZT_AUTOFREE char *literal = NULL;

	zt_text_printf(&command, "%s", before);
	zt_text_shell_word(&command, name);
	zt_text_printf(&command, "%s", after);
	literal = zt_c_string(zt_text_str(&command));
	zt_text_free(&command);
	return zt_format("!system(%s)", literal);
}

static char *positive(struct zt_source_code *code, const char *condition,
		      const struct zt_place *place)
{
	for (size_t i = 0; i < ZT_COUNT(conditions); i++)
		if (!strcmp(condition, conditions[i].name))
			return zt_strdup(conditions[i].c);
	if (zt_starts_with(condition, "has:program:"))
		return ask_shell("command -v -- ", condition + strlen("has:program:"),
				 " >/dev/null");
	if (zt_starts_with(condition, "has:filesystem:"))
		return ask_shell("f=", condition + strlen("has:filesystem:"),
				 "; modprobe -q \"fs-$f\"; grep -qwF -- \"$f\" /proc/filesystems");
	if (zt_starts_with(condition, "has:dm:"))
		return ask_shell("t=", condition + strlen("has:dm:"),
				 "; modprobe -q \"dm-$t\"; dmsetup targets | grep -qwF -- \"$t\"");
	return compare(code, condition, place);
}

char *zt_c_condition(struct zt_source_code *code, const char *condition,
		     const struct zt_place *place)
{
	const char *other = strstr(condition, "driver!=");
	ZT_AUTOFREE char *same = other ? zt_format("%.*sdriver%s", (int)(other - condition),
						   condition, strchr(other, '='))
				       : zt_strdup(condition + (*condition == '!'));
	ZT_AUTOFREE char *c = positive(code, same, place);

	if (!c) {
		(void)zt_code_refuse(code, place, ZT_FMT("the condition '%s'", condition));
		return NULL;
	}
	if (strstr(c, "kernel_from("))
		zt_code_use(code, "kernel");
	if (*condition != '!' && !other)
		return zt_strdup(c);
	return strcmp(c, "true") ? zt_format("!%s", c) : zt_strdup("false");
}

char *zt_c_conditions(struct zt_source_code *code, const zt_strings *all,
		      const struct zt_place *place)
{
	bool expressed = true, never = false;
	zt_strings terms = { 0 };
	char *joined;

	zt_vec_for_each(condition, all) {
		ZT_AUTOFREE char *c = zt_c_condition(code, *condition, place);

		expressed &= c != NULL;
		never |= c && !strcmp(c, "false");
		if (c && strcmp(c, "true") != 0)
			zt_strings_add(&terms, c);
	}
	if (never || !expressed)
		joined = never ? zt_strdup("false") : NULL;
	else
		joined = terms.count ? zt_strings_join(&terms, " && ") : zt_strdup("true");
	zt_strings_free(&terms);
	return joined;
}

const char *zt_c_op(enum zt_op op)
{
	static const char *const names[ZT_OP_COUNT] = {
		[ZT_OP_READ] = "READ",		 [ZT_OP_WRITE] = "WRITE",
		[ZT_OP_APPEND] = "APPEND",	 [ZT_OP_FLUSH] = "FLUSH",
		[ZT_OP_OPEN] = "OPEN",		 [ZT_OP_CLOSE] = "CLOSE",
		[ZT_OP_FINISH] = "FINISH",	 [ZT_OP_RESET] = "RESET",
		[ZT_OP_RESET_ALL] = "RESET",	 [ZT_OP_REPORT] = "REPORT",
		[ZT_OP_OFFLINE] = "OFFLINE",	 [ZT_OP_OTHER] = "RAW",
		[ZT_OP_WRITE_ZEROES] = "ZEROES",
	};

	return names[op];
}

struct zt_label zt_c_status(int32_t status)
{
	struct zt_label label = zt_status_label(status);

	if (status > 0)
		snprintf(label.text, sizeof(label.text), "%#x", status);
	return label;
}
