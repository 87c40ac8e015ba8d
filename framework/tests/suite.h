/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What every Check suite shares. */
#ifndef ZT_TESTS_SUITE_H
#define ZT_TESTS_SUITE_H

#include <check.h>

#include "base/error.h"

void zt_test_register(const char *name, void (*fill)(TCase *tests));

/* `ZT_SUITE(map) { tcase_add_test(tests, ...); }` is all that adds a suite. */
#define ZT_SUITE(name)                                                 \
	static void fill_##name(TCase *tests);                         \
	__attribute__((constructor)) static void register_##name(void) \
	{                                                              \
		zt_test_register(#name, fill_##name);                  \
	}                                                              \
	static void fill_##name(TCase *tests)

/* Tests run from the top of the checkout. */
#define ZT_TEST_DATA "framework/tests/data/"

/* A path in a folder that is removed after the run; the same name gives one test the same path. */
const char *zt_test_path(const char *name);

#define ck_assert_ok(call, err) ck_assert_msg((call) == 0, "%s", (err)->message)
#define ck_assert_contains(text, part) \
	ck_assert_msg(strstr(text, part), "no \"%s\" in \"%.1500s\"", part, text)

#endif
