/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A reproducer while it is being written: the parts that go into the template. */
#ifndef ZT_REPRODUCE_SOURCE_H
#define ZT_REPRODUCE_SOURCE_H

#include "case/script.h"
#include "check/expect/rules.h"

struct zt_source_code {
	const char *name; /* group/name */
	const struct zt_case *test;
	const struct zt_variant *variant;
	const struct zt_expect *expect; /* or NULL */
	struct zt_facts facts;		/* those that the variant decides */
	struct zt_error *err;

	struct zt_text constants, variables, zones, setup, workload;
	int depth;	  /* of the indentation in the workload */
	bool in_one_ring; /* the lines of a batch or a link are being written */
	bool in_on_block;
	bool is_nvme;	      /* the variant's device is */
	zt_strings each;      /* the groups whose `each` blocks are being written */
	zt_strings parts;     /* the optional parts of the template that the code uses */
	zt_strings unchecked; /* lines of the two files that the program does not check */
};

void zt_code_use(struct zt_source_code *code, const char *part);
/* @parts has spaces between them. */
void zt_code_use_all(struct zt_source_code *code, const char *parts);
/* The parts that change a sysfs attribute, and bring its old value back. */
void zt_code_use_settings(struct zt_source_code *code, bool of_queue);
bool zt_code_uses(const struct zt_source_code *code, const char *part);
/* Adds a line to the workload. A line that ends in "{" indents those up to the next "}". */
ZT_PRINTF(2, 3) void zt_code_line(struct zt_source_code *code, const char *format, ...);
/* Adds a line to set_up(). */
#define zt_code_setup(code, ...) zt_code_append(&(code)->setup, __VA_ARGS__)
/* Adds a line to name_zones(), which runs for each device that commands go to. */
#define zt_code_zones(code, ...) zt_code_append(&(code)->zones, __VA_ARGS__)
ZT_PRINTF(2, 3) void zt_code_append(struct zt_text *function, const char *format, ...);
/* A case that names a limit is skipped where the device has none. */
void zt_code_need_limits(struct zt_source_code *code, uint32_t quantities);
const struct zt_line *zt_code_line_of(const struct zt_source_code *code,
				      const struct zt_action *action);
/* A step's number in the program, from 1. */
int zt_code_step(const struct zt_source_code *code, const char *name);
/* The name of the variable that holds the first zone of a declaration. */
struct zt_label zt_code_zone(const struct zt_source_code *code, size_t declaration);

/* Users' text as a C string literal, and as the inside of a comment. The caller frees each. */
char *zt_c_string(const char *text);
char *zt_c_comment(const char *text);

/* Refuses a line. */
#define zt_code_refuse(code, place, what) \
	zt_fail_at((code)->err, place, "a reproducer cannot express %s", what)

#endif
