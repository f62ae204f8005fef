// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "tests/unit/unit.h"

#define FOLDER "tests/unit/"
#define TIMEOUT_SECONDS 120

/* Check keeps the name, so it lives as long as the process. */
static const char *suite_name(const char *file)
{
	static char names[1 << 14];
	static size_t used;
	const char *start = strstr(file, FOLDER) + strlen(FOLDER);
	char *name = names + used;

	used += snprintf(name, sizeof(names) - used, "%.*s", (int)strcspn(start, "."), start) + 1;
	return name;
}

int main(void)
{
	SRunner *runner = srunner_create(NULL);
	const char *file = "";
	TCase *tests = NULL;

	FOR_EACH_REGISTERED(unit_tests, struct unit_test, row) {
		if (strcmp(file, row->test.file) != 0) {
			const char *name = suite_name(row->test.file);
			Suite *suite = suite_create(name);

			file = row->test.file;
			tests = tcase_create(name);
			tcase_set_timeout(tests, TIMEOUT_SECONDS);
			suite_add_tcase(suite, tests);
			srunner_add_suite(runner, suite);
		}
		tcase_add_loop_test(tests, &row->test, 0, row->rounds);
	}
	srunner_run_all(runner, CK_ENV);

	bool passed = srunner_ntests_run(runner) && !srunner_ntests_failed(runner);

	srunner_free(runner);
	return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
