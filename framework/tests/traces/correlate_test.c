// SPDX-License-Identifier: GPL-2.0-or-later
/* The correlator and the index, on lives whose right joins are known. */
#include "tests/script.h"
#include "tests/suite.h"
#include "trace/schema.h"

#define APPEND(command, kiocb, request)                                    \
	"cmd.submit id=" #command " op=append bytes=4K flags=passthrough;" \
	"uring.submit id=" #kiocb " user-data=" #command ";"               \
	"nvme.setup id=" #request " link=" #kiocb "; block.issue id=" #request " link=" #kiocb ";"
#define WRITE \
	"cmd.submit id=1 op=write sector=8 bytes=8K; uring.submit id=9 user-data=1; block.queue id=20 link=9;"
#define ISSUED_WRITE WRITE "block.issue id=30 link=20;"

/* Each request reads: its pairing, its commands, and how many events it has. */
static const struct {
	const char *what;
	const char *script;
	const char *requests;
} lives[] = {
	{ "completions in reverse order",
	  APPEND(1, 10, 30) APPEND(
		  2, 11, 31) "nvme.complete id=31; block.complete id=31; block.complete id=30",
	  "matched c1 3; matched c2 4;" },
	{ "addresses that are reused at once",
	  APPEND(1, 10, 30) "block.complete id=30; uring.complete id=10 user-data=1;" APPEND(
		  2, 10, 30) "block.complete id=30",
	  "matched c1 3; matched c2 3;" },
	{ "a dropped completion", APPEND(1, 10, 30) APPEND(2, 11, 30) "block.complete id=30",
	  "never-completed c1 2; matched c2 3;" },
	{ "a second completion", APPEND(1, 10, 30) "block.complete id=30; block.complete id=30",
	  "matched c1 3; never-issued c1 1;" },
	{ "an append that a driver without a connection refuses",
	  APPEND(1, 10, 30) "block.complete id=30; block.complete id=30 status=ENOLINK",
	  "matched c1 3; never-issued 1;" },
	{ "a second issue", ISSUED_WRITE "block.issue id=30 link=20; block.complete id=30",
	  "never-completed c1 2; matched c1 3;" },
	{ "a dropped issue", WRITE "block.complete id=30 link=20", "never-issued c1 2;" },
	{ "an error after its completion",
	  ISSUED_WRITE "block.complete id=30 status=EIO; block.error id=30", "matched c1 4;" },
	{ "a retry",
	  ISSUED_WRITE "nvme.complete id=30; block.requeue id=30; block.insert id=30 link=20;"
		       "nvme.setup id=30 link=20; block.issue id=30 link=20; block.complete id=30",
	  "matched c1 8;" },
	{ "partial completions",
	  ISSUED_WRITE "block.complete id=30 bytes=4K; block.complete id=30 sector=16",
	  "matched c1 4;" },
	{ "a split",
	  WRITE
	  "block.split id=21 link=20 bytes=4K split-at=16; block.issue id=30 link=21; block.complete id=30;"
	  "block.issue id=30 link=20 sector=16; block.complete id=30",
	  "matched c1 3; matched c1 3;" },
	{ "a merge",
	  WRITE
	  "cmd.submit id=2; uring.submit id=10 user-data=2; block.queue id=21 link=10; block.merge id=21;"
	  "block.issue id=30 link=20; block.part id=30 link=20; block.part id=30 link=21; block.complete id=30",
	  "matched c1 c2 7;" },
	{ "a request that is absorbed",
	  WRITE
	  "block.insert id=30 link=20; block.queue id=21; block.insert id=31 link=21; block.request-merge id=30;"
	  "block.issue id=31 link=21; block.part id=31 link=21; block.part id=31 link=20; block.complete id=31",
	  "not-for-device c1 3; matched c1 7;" },
	{ "a flush, at the address of an earlier write",
	  ISSUED_WRITE
	  "block.complete id=30 link=20;"
	  "cmd.submit id=2 op=flush sector=0 bytes=0 flags=ioctl pid=5; block.queue id=20 pid=5;"
	  "block.issue id=40; block.part id=40 link=20; block.complete id=40; block.complete id=30 link=20",
	  "matched c1 3; matched c2 4; not-for-device c2 2;" },
	{ "a write that ends again after its flush",
	  WRITE
	  "block.issue id=30 link=20 flags=flush-sequence; block.complete id=30 link=20;"
	  "block.issue id=40 op=flush bytes=0; block.complete id=40; block.complete id=30 link=20 op=write",
	  "matched c1 4; matched 2;" },
	{ "a clone on device mapper",
	  WRITE
	  "block.remap id=21 link=20; block.queue id=21; block.issue id=30 link=21; block.complete id=30",
	  "matched c1 4;" },
	{ "a split on device mapper",
	  WRITE
	  "block.split id=20 link=20 split-at=16; block.issue id=30 link=20; block.complete id=30",
	  "matched c1 4;" },
	{ "zone plug events that name no bio",
	  WRITE "zone.plug; block.queue id=21 sector=24; zone.plug; zone.unplug sector=8;"
		"block.issue id=30 link=20; block.complete id=30",
	  "matched c1 5;" },
	{ "a remap on multipath",
	  WRITE
	  "block.remap id=20 dev=1,1; block.issue id=30 link=20; block.bio-complete id=20; block.complete id=30",
	  "matched c1 5;" },
	{ "a remap without a link, at the address of a finish",
	  "cmd.submit id=1 op=finish flags=ioctl; block.queue id=20 dev=1,1; block.issue id=30 link=20;"
	  "block.complete id=30; cmd.result id=1; block.remap id=20 op=write bytes=4K from-dev=1,1;"
	  "block.queue id=20; block.issue id=30 link=20; block.complete id=30",
	  "matched c1 3; matched 4;" },
	{ "a report by ioctl, beside another thread's command",
	  "cmd.submit id=1 op=report flags=ioctl,passthrough pid=5; block.insert id=30 pid=5;"
	  "block.issue id=30 pid=6; block.issue id=31 pid=6 op=other; block.complete id=31; block.complete id=30 op=report;"
	  "cmd.result id=1 pid=5; block.issue id=30 pid=5; block.complete id=30",
	  "matched c1 3; matched 2; matched 2;" },
	{ "a report that a worker sends, beside one that is under way",
	  "cmd.submit id=1 op=report flags=ioctl,passthrough pid=5; cmd.submit id=2 pid=6;"
	  "block.issue id=30 pid=5; block.issue id=31 pid=43; block.complete id=30; block.complete id=31",
	  "matched c1 2; matched c2 2;" },
	{ "a caller that sends another's equal command before its own",
	  "cmd.submit id=1 op=flush flags=ioctl,passthrough pid=5; cmd.submit id=2 pid=6;"
	  "block.issue id=30 link=5 pid=6; block.issue id=31 link=0; block.complete id=30; block.complete id=31",
	  "matched c1 2; matched c2 2;" },

	{ "no identity: merges of both sorts",
	  "block.queue op=write sector=8 bytes=4K; block.getrq; block.queue sector=16; block.merge;"
	  "block.queue sector=0; block.merge; block.issue bytes=12K; block.complete",
	  "matched 8;" },
	{ "no identity: a split",
	  "block.queue op=read bytes=8K; block.split bytes=4K split-at=8; block.issue; block.issue sector=8;"
	  "block.complete; block.complete sector=0",
	  "matched 3; matched 3;" },
	{ "no identity: a requeue and partial completions",
	  "block.issue op=read bytes=8K; block.requeue; block.issue; block.complete bytes=4K; block.complete sector=8",
	  "matched 5;" },
	{ "no identity: one append",
	  "block.issue op=write sector=32768 bytes=4K; block.complete sector=32800", "matched 2;" },
	{ "no identity: two appends",
	  "block.issue op=write sector=32768 bytes=4K; block.issue; block.complete sector=32776; block.complete sector=32768",
	  "ambiguous 2; ambiguous 2;" },
	{ "no identity: a flush",
	  "block.queue op=flush; block.getrq; block.issue; block.complete; block.complete op=unknown",
	  "matched 4; not-for-device 3;" },
	{ "no identity: a bio-based device", "block.queue op=read bytes=4K; block.complete",
	  "not-for-device 2;" },
	{ "no identity: orphans",
	  "block.queue op=read bytes=4K; block.getrq; block.complete; block.issue sector=8",
	  "never-issued 3; never-completed 1;" },
};

START_TEST(joins_each_life)
{
	static const char *const pairings[] = { "matched", "ambiguous", "never-completed",
						"never-issued", "not-for-device" };
	struct zt_trace trace = { 0 };
	struct zt_text seen = { 0 };

	zt_test_script(&trace, lives[_i].script);
	zt_trace_index(&trace);
	zt_trace_index(&trace);
	zt_vec_for_each(request, &trace.requests) {
		zt_text_printf(&seen, "%s%s", seen.length ? " " : "",
			       pairings[request->life.pairing]);
		for (size_t i = 0; i < request->commands.count; i++)
			zt_text_printf(&seen, " c%u", request->commands.items[i]);
		zt_text_printf(&seen, " %zu;", request->events.count);
	}
	ck_assert_msg(!strcmp(zt_text_str(&seen), lives[_i].requests), "%s: %s", lives[_i].what,
		      zt_text_str(&seen));
	zt_text_free(&seen);
	zt_trace_free(&trace);
}
END_TEST

START_TEST(passthrough_status_comes_from_nvme)
{
	struct zt_trace trace = { 0 };

	zt_test_script(
		&trace,
		APPEND(1, 10, 30) "nvme.complete id=30 landed=64; block.complete id=30;" APPEND(
			2, 11,
			30) "nvme.complete id=30 status=zone-full landed=72; block.complete id=30");
	zt_trace_index(&trace);
	ck_assert_uint_eq(trace.requests.items[0].life.landed, 64);
	ck_assert_str_eq(zt_status_label(trace.requests.items[1].life.status).text, "zone-full");
	ck_assert_uint_eq(trace.requests.items[1].life.landed, ZT_NO_SECTOR);
	zt_trace_free(&trace);
}
END_TEST

START_TEST(a_completion_without_a_place_takes_that_of_its_issue)
{
	struct zt_trace trace = { 0 };

	zt_test_script(&trace, "block.issue id=30 op=write sector=64 flags=passthrough;"
			       "block.complete id=30");
	trace.events.items[1].sector = ZT_NO_SECTOR;
	zt_trace_index(&trace);
	ck_assert_uint_eq(trace.events.items[1].sector, 64);
	zt_trace_free(&trace);
}
END_TEST

START_TEST(a_repeated_result_stays_with_its_command)
{
	struct zt_trace trace = { 0 };

	zt_test_script(
		&trace,
		"cmd.submit id=7; uring.submit id=9 user-data=7; uring.submit id=10 user-data=99;"
		"uring.complete id=9 user-data=7; uring.complete id=9 user-data=7; cmd.result id=7; cmd.result id=7");
	zt_trace_index(&trace);
	ck_assert_uint_eq(trace.commands.count, 2);
	ck_assert_uint_eq(trace.commands.items[0].events.count, 6);
	ck_assert_ptr_eq(trace.commands.items[0].result, &trace.events.items[5]);
	ck_assert_ptr_null(trace.commands.items[1].submit);
	zt_trace_free(&trace);
}
END_TEST

static void count_pairing(void *counts, const struct zt_request *request)
{
	((size_t *)counts)[request->pairing]++;
}

START_TEST(requests_that_are_given_up_are_still_counted)
{
	size_t counts[ZT_NOT_FOR_DEVICE + 1] = { 0 };
	struct zt_correlator *correlator =
		zt_correlator_new(ZT_MATCH_IDENTITY, count_pairing, counts);

	for (uint64_t i = 0; i < 200000; i++)
		zt_correlator_add(
			correlator,
			&(struct zt_event){ .kind = ZT_EV_ISSUE, .sector = i * 8, .bytes = 4096 });
	ck_assert_uint_gt(counts[ZT_NEVER_COMPLETED], 100000);
	zt_correlator_finish(correlator);
	ck_assert_uint_eq(counts[ZT_NEVER_COMPLETED], 200000);
}
END_TEST

START_TEST(a_waiting_bio_outlasts_many_others)
{
	struct zt_trace trace = { 0 };

	zt_test_script(&trace, WRITE);
	for (uint64_t i = 0; i < 100000; i++)
		zt_trace_add(&trace, &(struct zt_event){
					     .kind = ZT_EV_QUEUE, .id = 1000 + i, .time = 5000 });
	zt_test_script(&trace, "block.issue id=30 link=20");
	zt_trace_index(&trace);
	ck_assert_uint_eq(trace.requests.items[0].life.command, 1);
	zt_trace_free(&trace);
}
END_TEST

ZT_SUITE(correlate)
{
	tcase_add_loop_test(tests, joins_each_life, 0, ZT_COUNT(lives));
	tcase_add_test(tests, passthrough_status_comes_from_nvme);
	tcase_add_test(tests, a_completion_without_a_place_takes_that_of_its_issue);
	tcase_add_test(tests, a_repeated_result_stays_with_its_command);
	tcase_add_test(tests, requests_that_are_given_up_are_still_counted);
	tcase_add_test(tests, a_waiting_bio_outlasts_many_others);
}
