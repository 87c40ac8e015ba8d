// SPDX-License-Identifier: GPL-2.0-or-later
/* QEMU's record of a device: reading it, merging it into a trace, and who is then at fault. */
#include <sys/mman.h>
#include <unistd.h>

#include "base/process.h"
#include "inject/device_record.h"
#include "tests/judging.h"
#include "tests/script.h"
#include "tests/suite.h"
#include "vm/qemu/nvme_trace.h"

#define FACTS                                                                                \
	"case=x lost.ring=0 driver=nvme has:qemu=1 zones=1 zone-size=32768 block-size=4096 " \
	"zone-capacity=16384 write-limit=16384 has:nvme.setup=1 has:nvme.complete=1"
#define START "step text=start; zone.state sector=0 capacity=32 state=empty wp=0;"
#define SUBMIT(id, io) "cmd.submit id=" #id " flags=passthrough,ioctl " io ";"
#define SEND(opcode) "nvme.setup id=9 queue=1 cid=7 opcode=" #opcode "; block.issue id=9;"
#define END(id, result)                                                                        \
	"nvme.complete id=9 queue=1 cid=7 " result "; block.complete id=9; cmd.result id=" #id \
	" " result ";"
#define WRITE(id, sector, result) \
	SUBMIT(id, "op=write bytes=4K sector=" #sector) SEND(1) END(id, result)
#define APPEND(landed) SUBMIT(1, "op=append bytes=4K") SEND(125) END(1, "landed=" #landed)
#define CLOSE WRITE(1, 0, "") SUBMIT(2, "op=close bytes=0") SEND(121) END(2, "")

#define GOT(opcode) "pci_nvme_io_cmd cid 7 nsid 0x1 sqid 1 opc " #opcode " opname 'X'\n"
#define GOT_WRITE(opcode, lba) \
	GOT(opcode) "pci_nvme_write cid 7 opname 'X' nsid 1 nlb 1 count 4096 lba " #lba "\n"
#define SAID(result, status) \
	"pci_nvme_enqueue_req_completion cid 7 cqid 1 dw0 " #result " dw1 0x0 status " #status "\n"
#define WROTE(lba) GOT_WRITE(0x1, lba) SAID(0x0, 0x0)
#define ACTED(name) \
	WROTE(0x0)  \
	GOT(0x79) "pci_nvme_" name "_zone close zone, slba=0, idx=0, all=0\n" SAID(0x0, 0x0)

static const struct {
	const char *script;
	const char *lines;
	enum zt_outcome outcome;
	const char *told;
} examples[] = {
	{ WRITE(1, 0, "") WRITE(2, 8, ""), WROTE(0x0) WROTE(0x1), ZT_PASSED, "" },
	{ CLOSE, ACTED("close"), ZT_PASSED, "" },
	/* Another controller uses the same tag meanwhile, and the lines have times. */
	{ WRITE(1, 0, "") WRITE(2, 8, ""),
	  GOT(0x7a) "12@1.5:" GOT_WRITE(0x1, 0x0) SAID(0x0, 0x4002) SAID(0x0, 0x0) WROTE(0x9)
		  WROTE(0x1),
	  ZT_PASSED, "" },
	/* A reset cancels a command that the device has not fetched, and then one that it has. */
	{ SUBMIT(1, "op=write bytes=4K")
		  SEND(1) "nvme.complete id=9 queue=1 cid=7 status=host-aborted; block.requeue id=9;" SEND(
			  1) "nvme.complete id=9 queue=1 cid=7 status=host-aborted; block.requeue id=9;" SEND(1)
			  END(1, ""),
	  GOT_WRITE(0x1, 0x0) WROTE(0x0), ZT_PASSED, "" },
	{ WRITE(1, 0, "") WRITE(2, 8, ""), WROTE(0x2) WROTE(0x1), ZT_FAILED,
	  "the driver is at fault: the device received another command" },
	{ CLOSE, ACTED("finish"), ZT_FAILED, "finish at sector 0 at the device" },
	{ WRITE(1, 0, ""), GOT_WRITE(0x1, 0x0) SAID(0x0, 0x280), ZT_FAILED,
	  "the driver is at fault: nvme_complete_rq traced another answer" },
	{ APPEND(0), GOT_WRITE(0x7d, 0x0) SAID(0x1, 0x0), ZT_FAILED, "[driver.answer]" },
	{ WRITE(1, 0, "") WRITE(2, 8, ""), WROTE(0x0), ZT_FAILED, "nothing with that command id" },
	{ APPEND(8), GOT_WRITE(0x7d, 0x0) SAID(0x1, 0x0), ZT_FAILED,
	  "the device is at fault: it got the command as it was sent" },
	{ WRITE(1, 8, "status=invalid-write"), GOT_WRITE(0x1, 0x1) SAID(0x0, 0x41bc), ZT_FAILED,
	  "the submitter is at fault" },
	{ SUBMIT(1, "op=write bytes=4K") SEND(1) "cmd.stuck id=1 after=9s", GOT_WRITE(0x1, 0x0),
	  ZT_FAILED, "the device is at fault: it received the command, and has not answered" },
	{ SUBMIT(1, "op=write bytes=4K") SEND(1) "cmd.stuck id=1 after=9s", WROTE(0x0), ZT_FAILED,
	  "the driver is at fault: the device answered" },
	{ "cmd.submit id=1 op=write bytes=4K flags=ioctl; cmd.result id=1 status=EIO", WROTE(0x0),
	  ZT_FAILED, "the block layer is at fault" },
};

/* In two pieces, as when QEMU is in the middle of a line. */
static void read_lines(struct zt_nvme_trace *record, const char *lines)
{
	size_t half = strlen(lines) / 2;

	*record = (struct zt_nvme_trace){ memfd_create("lines", 0), .block_size = 4096 };
	zt_nvme_trace_read(record, true);
	ck_assert_int_eq(zt_write_all(record->fd, lines, half), 0);
	zt_nvme_trace_read(record, true);
	ck_assert_int_eq(zt_write_all(record->fd, lines + half, strlen(lines + half)), 0);
	zt_nvme_trace_read(record, false);
}

START_TEST(the_record_shows_who_is_at_fault)
{
	struct zt_trace trace = { 0 };
	struct zt_nvme_trace record;

	read_lines(&record, examples[_i].lines);
	ck_assert(!record.garbled);
	zt_test_facts(&trace.facts, FACTS);
	zt_test_script(&trace, START);
	zt_test_script(&trace, examples[_i].script);
	zt_trace_index(&trace);
	zt_device_record_merge(&trace, &record.events);
	zt_test_verdict(&trace, "..9 device.receive", examples[_i].outcome, examples[_i].told);
	zt_nvme_trace_close(&record);
	zt_trace_free(&trace);
}
END_TEST

START_TEST(a_changed_command_is_blamed_in_a_case_that_ended_early)
{
	struct zt_trace trace = { 0 };
	struct zt_nvme_trace record;

	read_lines(&record, ACTED("finish"));
	zt_test_facts(&trace.facts, FACTS " incomplete=stopped");
	zt_test_script(&trace, START CLOSE);
	zt_trace_index(&trace);
	zt_device_record_merge(&trace, &record.events);
	zt_test_verdict(&trace, "invariants", ZT_FAILED, "the driver is at fault");
	zt_test_facts(&trace.facts, "lost.ring=1");
	zt_test_verdict(&trace, "invariants", ZT_BROKEN, "");
	zt_nvme_trace_close(&record);
	zt_trace_free(&trace);
}
END_TEST

START_TEST(a_stuck_case_without_the_proxys_record_accuses_no_answer)
{
	struct zt_trace trace = { 0 };
	struct zt_verdict verdict;

	zt_test_facts(&trace.facts, FACTS " has:injection=1");
	zt_test_script(&trace, START WRITE(1, 0, "") SUBMIT(2, "op=write bytes=4K sector=8")
				       SEND(1) "cmd.stuck id=2 after=9s");
	zt_trace_index(&trace);
	zt_judge(&trace, NULL, &verdict);
	ck_assert_int_eq(verdict.findings.items->id, ZT_CHECK_CASE_STUCK);
	ck_assert_ptr_null(verdict.findings.items->cause);
	zt_vec_for_each(finding, &verdict.findings)
		ck_assert_int_ne(finding->id, ZT_CHECK_DRIVER_ANSWER);
	zt_verdict_free(&verdict);
	zt_trace_free(&trace);
}
END_TEST

START_TEST(a_line_in_other_words_is_noticed)
{
	struct zt_nvme_trace record;

	read_lines(&record, "pci_nvme_io_cmd cid=7 nsid=1 sqid=1 opcode=1\n");
	ck_assert(record.garbled);
	zt_nvme_trace_close(&record);
}
END_TEST

START_TEST(a_rule_on_a_record_that_was_not_kept_breaks_the_case)
{
	struct zt_trace trace = { 0 };

	zt_test_facts(&trace.facts, FACTS);
	zt_test_script(&trace, START WRITE(1, 0, ""));
	zt_test_verdict(&trace, "none device.receive", ZT_BROKEN, "device.receive");
	zt_trace_free(&trace);
}
END_TEST

ZT_SUITE(device_record)
{
	tcase_add_loop_test(tests, the_record_shows_who_is_at_fault, 0, ZT_COUNT(examples));
	tcase_add_test(tests, a_changed_command_is_blamed_in_a_case_that_ended_early);
	tcase_add_test(tests, a_stuck_case_without_the_proxys_record_accuses_no_answer);
	tcase_add_test(tests, a_line_in_other_words_is_noticed);
	tcase_add_test(tests, a_rule_on_a_record_that_was_not_kept_breaks_the_case);
}
