// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Replays every fuzz target's corpus. */
#include <glob.h>
#include <sys/stat.h>

#include "tests/fuzz/fuzz.h"
#include "tests/unit/unit.h"

static void replay(const struct fuzz_target *target, const char *path)
{
	FILE *file = fopen(path, "rb");
	struct stat status = { 0 };

	ck_assert_msg(file && !fstat(fileno(file), &status), "cannot read %s", path);

	uint8_t *data = xmalloc(status.st_size);

	ck_assert_uint_eq(fread(data, 1, status.st_size, file), status.st_size);
	fclose(file);
	target->run(data, status.st_size);
	free(data);
}

TEST(every_target_has_seeds_and_survives_them)
{
	FOR_EACH_REGISTERED(fuzz_targets, struct fuzz_target, target) {
		char pattern[PATH_MAX];
		glob_t seeds;

		snprintf(pattern, sizeof(pattern), "%s/%s/*", FUZZ_CORPUS, target->name);
		ck_assert_msg(!glob(pattern, 0, NULL, &seeds), "%s has no seeds", target->name);
		for (size_t i = 0; i < seeds.gl_pathc; i++)
			replay(target, seeds.gl_pathv[i]);
		globfree(&seeds);
	}
}
