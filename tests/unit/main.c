// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "tests/unit/needs.h"

#define FOLDER "tests/unit/"
#define TIMEOUT_SECONDS 120
#define EXIT_SKIPPED 77 /* as Meson and Automake expect */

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

static const char *unmet_need(const char *file)
{
	FOR_EACH_REGISTERED(unit_needs, struct unit_need, need)
		if (!strcmp(need->file, file) && !need->is_met())
			return need->what;
	return NULL;
}

static bool is_chosen(const char *suite)
{
	return !strcmp(getenv("CK_RUN_SUITE") ?: suite, suite) &&
	       !strcmp(getenv("CK_RUN_CASE") ?: suite, suite);
}

int main(void)
{
	SRunner *runner = srunner_create(NULL);
	const char *file = "", *name = NULL, *need = NULL;
	int skipped = 0;
	TCase *tests = NULL;

	FOR_EACH_REGISTERED(unit_tests, struct unit_test, row) {
		if (strcmp(file, row->test.file) != 0) {
			name = suite_name(row->test.file);
			need = unmet_need(row->test.file);

			Suite *suite = suite_create(name);

			file = row->test.file;
			tests = tcase_create(name);
			tcase_set_timeout(tests, TIMEOUT_SECONDS);
			suite_add_tcase(suite, tests);
			srunner_add_suite(runner, suite);
		}
		if (!need) {
			tcase_add_loop_test(tests, &row->test, 0, row->rounds);
		} else if (is_chosen(name)) {
			printf("SKIPPED %s:%s: needs %s\n", name, row->test.name, need);
			skipped += row->rounds;
		}
	}
	fflush(stdout); /* or each test's process would print it again */
	srunner_run_all(runner, CK_ENV);
	if (skipped)
		printf("Skipped: %d\n", skipped);

	int ran = srunner_ntests_run(runner), failed = srunner_ntests_failed(runner);

	srunner_free(runner);
	if (!ran)
		return skipped ? EXIT_SKIPPED : EXIT_FAILURE;
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
