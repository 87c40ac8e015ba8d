// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs the Check suites; CK_RUN_SUITE=NAME picks one. */
#include <stdio.h>
#include <unistd.h>

#include "base/temporary.h"
#include "base/text.h"
#include "base/vec.h"
#include "tests/suite.h"

static SRunner *runner;
static char *scratch;
static zt_strings paths;

void zt_test_register(const char *name, void (*fill)(TCase *tests))
{
	Suite *suite = suite_create(name);
	TCase *tests = tcase_create(name);

	/* Only ends a hang: no test measures speed. */
	tcase_set_timeout(tests, 300);
	fill(tests);
	suite_add_tcase(suite, tests);
	if (!runner)
		runner = srunner_create(NULL);
	srunner_add_suite(runner, suite);
}

const char *zt_test_path(const char *name)
{
	zt_strings_addf(&paths, "%s/%d-%s", scratch, (int)getpid(), name);
	return *zt_vec_last(&paths);
}

int main(void)
{
	struct zt_error err;
	bool passed;

	if (zt_temporary_folder(NULL, &scratch, &err)) {
		fprintf(stderr, "%s\n", err.message);
		return EXIT_FAILURE;
	}
	srunner_run_all(runner, CK_ENV);
	passed = srunner_ntests_run(runner) && !srunner_ntests_failed(runner);
	printf("%d passed, %d failed\n", srunner_ntests_run(runner) - srunner_ntests_failed(runner),
	       srunner_ntests_failed(runner));
	srunner_free(runner);
	zt_temporary_remove(scratch);
	return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
