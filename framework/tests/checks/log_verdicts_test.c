// SPDX-License-Identifier: GPL-2.0-or-later
/* The kernel log: what fails a case, and what allow-log and marks may excuse. */
#include "tests/judging.h"
#include "tests/suite.h"

START_TEST(kernel_warnings_fail_unless_declared)
{
	struct zt_trace trace;

	zt_test_load(&trace, ZT_TEST_HEALTHY);
	zt_trace_add(&trace, &(struct zt_event){
				     .kind = ZT_EV_KERNEL_LOG, .level = 6, .text = "all is well" });
	zt_test_verdict(&trace, "invariants", ZT_PASSED, "");
	zt_trace_add(&trace, &(struct zt_event){ .kind = ZT_EV_KERNEL_LOG,
						 .level = 4,
						 .text = "WARNING: at \x1b[2J" });
	zt_test_verdict(&trace, "invariants", ZT_FAILED, "WARNING: at \\x1b[2J");
	zt_trace_add(&trace, &(struct zt_event){ .kind = ZT_EV_LOG_ALLOW, .text = "WARNING: *" });
	zt_test_verdict(&trace, "invariants", ZT_PASSED, "");
	zt_trace_free(&trace);
}
END_TEST

#define CUT "------------[ cut here ]------------"
#define END "---[ end trace 0000000000000000 ]---"
#define OURS "WARNING: CPU: 1 PID: 131 at block/mq-deadline.c:548 dd_exit_sched+0xdb/0xf0"
#define OTHER "WARNING: CPU: 0 PID: 9 at block/blk-mq.c:1 blk_mq_start_request+0x1/0x2"

static const struct {
	const char *lines[9];
	enum zt_outcome outcome;
	const char *told;
} warnings[] = {
	{ { CUT, "statistics", OURS, "Call Trace:", END }, ZT_KNOWN_BUG, "why" },
	{ { CUT, OTHER, " dd_exit_sched+0x1", END }, ZT_FAILED, OTHER },
	{ { CUT, OURS, END, CUT, OTHER, END }, ZT_FAILED, OTHER },
	{ { CUT, OURS, OTHER, END }, ZT_FAILED, "cut here" },
	{ { CUT, OURS, END, "nvme0: resetting" }, ZT_FAILED, "resetting" },
	{ { CUT, OURS, "nvme0: resetting" }, ZT_FAILED, "cut here" },
};

START_TEST(a_mark_excuses_one_whole_warning)
{
	struct zt_trace trace;

	zt_test_load(&trace, ZT_TEST_HEALTHY);
	for (const char *const *line = warnings[_i].lines; *line; line++)
		zt_trace_add(&trace, &(struct zt_event){
					     .kind = ZT_EV_KERNEL_LOG, .level = 4, .text = *line });
	zt_test_verdict(&trace,
			"known-bug kernel=6.12 check=log text=*dd_exit_sched* \"why\"\ninvariants",
			warnings[_i].outcome, warnings[_i].told);
	zt_trace_free(&trace);
}
END_TEST

#define RULE "=================================================================="
#define KASAN "BUG: KASAN: slab-use-after-free in blk_zone_plug_bio+0x1/0x2"
#define GPU "WARNING: CPU: 0 PID: 9 at drivers/gpu/drm/drm_vblank.c:1 drm_wait+0x1/0x2"
#define MODULES "Modules linked in: nvme nvme_core"
#define CIRCLE(lock)                                                                \
	{                                                                           \
		"", RULE, "WARNING: possible circular locking dependency detected", \
			"\\x0a-> #1 (&mm->mmap_lock){++++}-{3:3}:",                 \
			("\\x0a-> #0 (" lock "){+.+.}-{3:3}:"), " </TASK>"          \
	}
#define MACHINE "qemu accelerator"

static const struct {
	const char *facts;
	const char *allowed;
	const char *lines[7];
	const char *expect;
	enum zt_outcome outcome;
	const char *told;
} logs[] = {
	{ "", "", { KASAN }, NULL, ZT_FAILED, KASAN },
	{ "", "*", { "nothing in particular" }, NULL, ZT_FAILED, "particular" },
	{ "", "blk_zone", { KASAN }, NULL, ZT_FAILED, KASAN },
	{ "", "BUG", { KASAN }, NULL, ZT_FAILED, KASAN },
	{ "", "e", { "kernel BUG at block/blk-mq.c:1!" }, NULL, ZT_FAILED, "kernel BUG" },
	{ "", "BUG: KASAN: *blk_zone", { KASAN }, NULL, ZT_PASSED, "" },
	{ "", NULL, { "BUG: sleeping function in clocksource: x" }, NULL, ZT_FAILED, "sleeping" },
	{ "", NULL, { "block device autoloading is deprecated and" }, NULL, ZT_PASSED, "" },
	{ "", NULL, { "set_capacity_and_notify: 1 callbacks suppressed" }, NULL, ZT_PASSED, "" },
	{ "", NULL, { "nullb1: lost filesystem error report for type 5" }, NULL, ZT_PASSED, "" },
	{ "",
	  "nvme nvme*",
	  { "nvme nvme0: I/O 1 QID 1 timeout, reset controller" },
	  NULL,
	  ZT_PASSED,
	  "" },
	{ "",
	  "nvme nvme*",
	  { "nvme nvme0: invalid id 7 completed on queue 1" },
	  NULL,
	  ZT_FAILED,
	  "invalid id" },
	{ "",
	  "nvme",
	  { "nvme nvme0: invalid id 7 completed on queue 1" },
	  NULL,
	  ZT_FAILED,
	  "invalid id" },
	{ "",
	  "nvme*: invalid id",
	  { "nvme nvme0: invalid id 7 completed on queue 1" },
	  NULL,
	  ZT_PASSED,
	  "" },
	{ "",
	  "hello",
	  { "hello timeout here" },
	  "none kernel.log text=timeout",
	  ZT_FAILED,
	  "rule.count" },
	{ "",
	  NULL,
	  { "first", RULE, KASAN, "Call Trace:", " </TASK>", RULE },
	  NULL,
	  ZT_FAILED,
	  "observed  " KASAN },
	{ "",
	  NULL,
	  { RULE, KASAN, "Call Trace:", " </TASK>", "Allocated by task 1:", RULE },
	  "known-bug kernel>=6 check=log text=KASAN \"why\"\ninvariants",
	  ZT_KNOWN_BUG,
	  "why" },
	{ "",
	  NULL,
	  { CUT, OURS, END, CUT, OTHER, END },
	  "known-bug kernel>=6 check=log \"why\"\ninvariants",
	  ZT_FAILED,
	  OTHER },
	{ "",
	  NULL,
	  { "nvme0: reset 1", "nvme0: reset 2" },
	  "known-bug kernel>=6 check=log \"why\"\ninvariants",
	  ZT_KNOWN_BUG,
	  "2 times" },
	{ "kernel=6.12.122", NULL, CIRCLE("&q->debugfs_mutex"), NULL, ZT_KNOWN_BUG, "blktrace" },
	{ "kernel=6.13", NULL, CIRCLE("&q->debugfs_mutex"), NULL, ZT_FAILED, "come back" },
	{ "kernel=6.12.122", NULL, CIRCLE("a(io)#4"), NULL, ZT_FAILED, ": a(io)#4, then &mm->" },
	{ "", NULL, { "usb 1-1: device descriptor read/64, error -71" }, NULL, ZT_FAILED, "usb" },
	{ MACHINE,
	  NULL,
	  { "usb 1-1: device descriptor read/64, error -71" },
	  NULL,
	  ZT_BROKEN,
	  "evidence.machine" },
	{ "host-wait=30000000000",
	  NULL,
	  { "rcu: INFO: rcu_preempt self-detected stall on CPU" },
	  NULL,
	  ZT_BROKEN,
	  "stall" },
	{ "host-wait=1000000",
	  NULL,
	  { "rcu: INFO: rcu_preempt self-detected stall on CPU" },
	  NULL,
	  ZT_FAILED,
	  "stall" },
	{ MACHINE, NULL, { "ata1: link is slow to respond" }, NULL, ZT_BROKEN, "ata1" },
	{ MACHINE, NULL, { CUT, GPU, MODULES, END }, NULL, ZT_BROKEN, GPU },
	{ MACHINE, NULL, { CUT, GPU, " nvme_queue_rq+0x1/0x2", END }, NULL, ZT_FAILED, GPU },
	{ MACHINE,
	  NULL,
	  { "usb 1-1: reset", "nvme nvme0: invalid id" },
	  NULL,
	  ZT_FAILED,
	  "invalid id" },
};

START_TEST(each_log_has_its_verdict)
{
	struct zt_trace trace;

	zt_test_load(&trace, ZT_TEST_HEALTHY);
	zt_test_facts(&trace.facts, logs[_i].facts);
	if (logs[_i].allowed)
		zt_trace_add(&trace, &(struct zt_event){ .kind = ZT_EV_LOG_ALLOW,
							 .text = logs[_i].allowed });
	for (const char *const *line = logs[_i].lines; *line; line++)
		zt_trace_add(&trace, &(struct zt_event){
					     .kind = ZT_EV_KERNEL_LOG, .level = 4, .text = *line });
	zt_test_verdict(&trace, logs[_i].expect ?: "invariants", logs[_i].outcome, logs[_i].told);
	zt_trace_free(&trace);
}
END_TEST

START_TEST(a_warning_from_before_the_case_says_so)
{
	struct zt_trace trace;

	zt_test_load(&trace, ZT_TEST_HEALTHY);
	zt_trace_add(&trace, &(struct zt_event){ .kind = ZT_EV_KERNEL_LOG,
						 .flags = ZT_F_EARLIER,
						 .text = OTHER });
	zt_test_verdict(&trace, "invariants", ZT_FAILED, "before the case began");
	zt_trace_free(&trace);
}
END_TEST

ZT_SUITE(log_verdicts)
{
	tcase_add_test(tests, kernel_warnings_fail_unless_declared);
	tcase_add_loop_test(tests, a_mark_excuses_one_whole_warning, 0, ZT_COUNT(warnings));
	tcase_add_loop_test(tests, each_log_has_its_verdict, 0, ZT_COUNT(logs));
	tcase_add_test(tests, a_warning_from_before_the_case_says_so);
}
