// SPDX-License-Identifier: GPL-2.0-or-later
/* Parses and prints numbers, sizes and durations. */
#include "base/units.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <time.h>

#include "base/alloc.h"

struct unit {
	const char *name;
	uint64_t scale;
};

/* whole + fraction / denominator, followed by a suffix. */
struct decimal {
	uint64_t whole;
	uint64_t fraction;
	uint64_t denominator;
	const char *suffix;
};

static bool parse_decimal(const char *text, struct decimal *number)
{
	bool hex = text[0] == '0' && tolower((unsigned char)text[1]) == 'x';
	char *end;

	if (!isdigit((unsigned char)*text))
		return false;
	errno = 0;
	*number =
		(struct decimal){ .whole = strtoull(text, &end, hex ? 16 : 10), .denominator = 1 };
	if (!hex && *end == '.' && isdigit((unsigned char)end[1])) {
		for (end++; isdigit((unsigned char)*end) && number->denominator < ZT_NS_PER_S;
		     end++) {
			number->fraction = number->fraction * 10 + (uint64_t)(*end - '0');
			number->denominator *= 10;
		}
	}
	number->suffix = end;
	return !errno;
}

/* Refuses a result that is not a whole number. */
static bool apply_scale(const struct decimal *number, uint64_t scale, uint64_t *value)
{
	uint64_t part;

	return !__builtin_mul_overflow(number->fraction, scale, &part) &&
	       part % number->denominator == 0 &&
	       !__builtin_mul_overflow(number->whole, scale, value) &&
	       !__builtin_add_overflow(*value, part / number->denominator, value);
}

bool zt_parse_number(const char *text, uint64_t *value)
{
	struct decimal number;

	if (!parse_decimal(text, &number) || *number.suffix || number.denominator > 1)
		return false;
	*value = number.whole;
	return true;
}

static const char size_letters[] = "KMGT";

bool zt_parse_size(const char *text, uint64_t *bytes)
{
	struct decimal number;
	uint64_t scale = 1;

	if (!parse_decimal(text, &number))
		return false;
	for (unsigned int i = 0; size_letters[i]; i++)
		if (toupper((unsigned char)*number.suffix) == size_letters[i])
			scale = 1024ULL << 10 * i;
	if (scale > 1)
		number.suffix += strcasecmp(number.suffix + 1, "ib") ? 1 : 2;
	return (!*number.suffix || !strcasecmp(number.suffix, "b")) &&
	       apply_scale(&number, scale, bytes);
}

bool zt_parse_duration(const char *text, uint64_t bare_unit, uint64_t *ns)
{
	const struct unit units[] = {
		{ "", bare_unit },	     { "ns", 1 },
		{ "us", ZT_NS_PER_US },	     { "µs", ZT_NS_PER_US },
		{ "ms", ZT_NS_PER_MS },	     { "s", ZT_NS_PER_S },
		{ "m", 60 * ZT_NS_PER_S },   { "min", 60 * ZT_NS_PER_S },
		{ "h", 3600 * ZT_NS_PER_S },
	};
	struct decimal number;

	if (!parse_decimal(text, &number))
		return false;
	for (size_t i = 0; i < ZT_COUNT(units); i++)
		if (units[i].scale && !strcasecmp(number.suffix, units[i].name))
			return apply_scale(&number, units[i].scale, ns);
	return false;
}

struct zt_label zt_size_label(uint64_t bytes)
{
	struct zt_label label;
	char suffix[2] = "";

	for (unsigned int i = 0; size_letters[i] && bytes && bytes % 1024 == 0; i++) {
		bytes /= 1024;
		suffix[0] = size_letters[i];
	}
	snprintf(label.text, sizeof(label.text), "%" PRIu64 "%s", bytes, suffix);
	return label;
}

struct zt_label zt_duration_label(uint64_t ns)
{
	static const char *const names[] = { "ns", "us", "ms", "s" };
	struct zt_label label;
	double value = (double)ns;
	size_t unit = 0;

	for (; value >= 999.5 && unit + 1 < ZT_COUNT(names); unit++)
		value /= 1000;
	snprintf(label.text, sizeof(label.text), value < 999.5 ? "%.3g%s" : "%.0f%s", value,
		 names[unit]);
	return label;
}

uint64_t zt_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * ZT_NS_PER_S + (uint64_t)now.tv_nsec;
}
