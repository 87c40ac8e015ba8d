/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the parser hands to the executor: a case's zones, settings and actions. */
#ifndef ZT_CASE_SCRIPT_H
#define ZT_CASE_SCRIPT_H

#include "base/lexer.h"
#include "case/case.h"
#include "case/command.h"
#include "case/formula.h"
#include "case/statement.h"
#include "inject/proxy_protocol.h"

#define ZT_MAX_COMMANDS 100000000U
#define ZT_MAX_OFFSET (1ULL << 60)
#define ZT_MAX_THREADS 64U
#define ZT_MAX_CPUS 255U
#define ZT_MAX_NESTING 8U
#define ZT_MAX_NAMED_ZONES 4096U
#define ZT_MAX_VARIANTS 256U

/* After the routes: the block route on SCSI, where a zone error may also be EREMOTEIO. */
#define ZT_WANTED_BY_SCSI (ZT_ROUTE_BLOCK + 1)

enum zt_zone_choice {
	ZT_CHOOSE_NEXT,
	ZT_CHOOSE_NUMBER,
	ZT_CHOOSE_LAST,
	ZT_CHOOSE_CONVENTIONAL,
};

/* Its name is at the same index of the case's zone_names. */
struct zt_zone_declaration {
	enum zt_zone_choice choice;
	uint64_t number;
	struct zt_formula count; /* of a group */
	struct zt_place place;
};

struct zt_zone_reference {
	size_t declaration;
	struct zt_formula first; /* none for all */
	struct zt_formula last;
};

enum zt_recovery {
	ZT_RECOVERY_RESET,
	ZT_RECOVERY_STALL,
	ZT_RECOVERY_WATCH,
};

/* Of the lines that make a device misbehave. An effect's size or offset is the action's size. */
struct zt_injection {
	uint8_t op;	      /* ZT_OP_OTHER for the Identify of the zones */
	const char *function; /* with no op: the kernel function whose allocations fail */
	enum zt_proxy_effect effect;
	uint32_t nth;
	uint32_t times;
	int32_t status;
	bool retry;
	bool second_choice; /* offline, up, or a rescan twice */
	uint64_t amount;    /* a delay, or the offset and value of byte= */
	uint64_t seed;
};

/* Texts without an owner point into the script's lines. */
/* The choices of the statement "file". */
enum zt_file_action {
	ZT_FILE_WRITE,
	ZT_FILE_TRUNCATE,
	ZT_FILE_DELETE,
};

struct zt_action {
	const struct zt_statement *statement;
	enum zt_action_type kind;
	struct zt_place place;
	zt_strings when;
	const char *text;	     /* a step's name, or an external command */
	const struct zt_word *words; /* after the keyword, on a line without zones */
	size_t word_count;
	unsigned int
		choice; /* the position of the first word in the choices, or in the zone names */
	size_t held;	/* how many of the following actions it holds, at any depth */

	ZT_VEC(struct zt_zone_reference) zones;
	struct zt_formula size;
	struct zt_formula at; /* a state's wp= too */
	struct zt_formula count;
	struct zt_formula depth;
	struct zt_formula threads;
	struct zt_formula cpu;
	bool has_route;
	enum zt_route route;
	bool has_engine;
	enum zt_engine engine;
	enum zt_defect defect;
	uint8_t op;
	uint32_t flags; /* enum zt_flag */
	uint32_t modes; /* enum zt_mode */
	uint16_t prio;
	bool has_protection;
	enum zt_protection protection;
	struct nvme_uring_cmd raw;
	char *wanted[ZT_WANTED_BY_SCSI + 1]; /* by route, as "a|b"; NULL for ok */
	enum zt_recovery recovery;
	struct zt_injection injection;
	struct zt_device_line *device_line; /* of "create" and "reload" */
	uint32_t states;		    /* a bit for each that a state line allows */
};

enum zt_readback {
	ZT_READBACK_ALL,
	ZT_READBACK_SAMPLE,
	ZT_READBACK_OFF,
};

struct zt_script {
	struct zt_lines lines;
	ZT_VEC(struct zt_zone_declaration) zones;
	ZT_VEC(struct zt_action) actions;
	zt_case_notes settings; /* words: an attribute and its value */
	zt_case_notes log_lines;
	zt_strings questions; /* the has:KIND:NAME facts that it names */
	enum zt_readback readback;
};

/* Declares @action as each action that @holder holds directly. */
#define zt_for_each_held(action, holder)                                                           \
	for (const struct zt_action *action = (holder) + 1; (action) <= (holder) + (holder)->held; \
	     (action) += 1 + (action)->held)

/* The words of a line that are still to be read. */
struct zt_words {
	const struct zt_word *next;
	const struct zt_word *end;
};

/* Reads the zones, size, options and statuses that follow the keyword. */
int zt_command_parse(const struct zt_case *test, struct zt_words words, struct zt_action *action,
		     struct zt_error *err);
/* Reads a word such as "a,g[0..3]" into the action's zones. */
int zt_zones_parse(const struct zt_case *test, const struct zt_word *word, struct zt_action *action,
		   struct zt_error *err);
/* Reads the words of inject, degrade, path and power-cut. Does nothing for any other line. */
int zt_fault_line_parse(const struct zt_case *test, struct zt_action *action, struct zt_error *err);
/* Reads a header line, whose words are counted already. @choice is as in struct zt_action. */
int zt_header_parse(struct zt_case *test, const struct zt_statement *statement,
		    struct zt_words words, unsigned int choice, zt_strings *when,
		    struct zt_error *err);
/* Checks a condition, and notes what it asks of the system. */
int zt_case_add_condition(struct zt_case *test, const struct zt_word *word, zt_strings *conditions,
			  struct zt_error *err);
int zt_engine_parse(const char *text, const struct zt_place *place, struct zt_error *err);
/* Whether @list, which is "a|b", has @status. */
bool zt_statuses_have(const char *list, const char *status);
int zt_route_parse(const char *text, const struct zt_place *place, struct zt_error *err);

/* Adds a note without words, as if the header had a line with the conditions of @action. */
struct zt_case_note *zt_action_add_note(const struct zt_action *action, zt_case_notes *notes);
/* Refuses options that contradict each other. */
int zt_action_check_options(const struct zt_action *action, struct zt_error *err);
uint64_t zt_action_size_limit(const struct zt_action *action);
/* Refuses an amount that is beyond its limit on every device. */
int zt_action_check_constants(const struct zt_action *action, struct zt_error *err);
/* The route that a command takes in a variant whose route is @usual. */
enum zt_route zt_action_route(const struct zt_action *action, enum zt_route usual);
enum zt_engine zt_action_engine(const struct zt_action *action, enum zt_engine usual);
/* Refuses a line that no route of its case can carry out as it is written. */
int zt_action_check_routes(const struct zt_case *test, const struct zt_action *action,
			   struct zt_error *err);

#endif
