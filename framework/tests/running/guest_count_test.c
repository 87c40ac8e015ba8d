// SPDX-License-Identifier: GPL-2.0-or-later
/* The number of guests that a run gets by default. */
#include "vm/guest_count.h"

#include <sched.h>

#include "tests/suite.h"

#define GIB (1ULL << 30)

static const struct {
	struct zt_guest_config config;
	struct zt_host_room room;
	size_t jobs;
	unsigned int guests;
} runs[] = {
	{ .room = { 2, 6 * GIB }, .jobs = 100, .guests = 2 },
	{ .room = { 64, 512 * GIB }, .jobs = 5000, .guests = 2 },
	{ .room = { 2, 6 * GIB }, .jobs = 99, .guests = 1 },
	{ .room = { 1, 6 * GIB }, .jobs = 100, .guests = 1 },
	{ .room = { 2, 4 * GIB }, .jobs = 100, .guests = 1 },
	{ { .memory = 8 * GIB }, { 2, 16 * GIB }, 100, 1 },
	{ { .wait_for_debugger = true }, { 2, 6 * GIB }, 100, 1 },
	{ { .qemu_arguments.count = 1 }, { 2, 6 * GIB }, 100, 1 },
};

START_TEST(a_second_guest_needs_a_long_run_and_room)
{
	ck_assert_uint_eq(zt_default_guest_count(&runs[_i].config, runs[_i].room, runs[_i].jobs),
			  runs[_i].guests);
}
END_TEST

START_TEST(only_the_allowed_cpus_count)
{
	cpu_set_t allowed, one;

	ck_assert_int_eq(sched_getaffinity(0, sizeof(allowed), &allowed), 0);
	ck_assert_uint_eq(zt_host_room().cpus, CPU_COUNT(&allowed));
	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	ck_assert_int_eq(sched_setaffinity(0, sizeof(one), &one), 0);
	ck_assert_uint_eq(zt_host_room().cpus, 1);
	sched_setaffinity(0, sizeof(allowed), &allowed);
}
END_TEST

ZT_SUITE(guest_count)
{
	tcase_add_loop_test(tests, a_second_guest_needs_a_long_run_and_room, 0, ZT_COUNT(runs));
	tcase_add_test(tests, only_the_allowed_cpus_count);
}
