// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* libFuzzer's entry: runs the target that SOFTHFI_FUZZ_TARGET names. */
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct fuzz_target *chosen_target(void)
{
	const char *name = getenv("SOFTHFI_FUZZ_TARGET");

	FOR_EACH_REGISTERED(fuzz_targets, struct fuzz_target, target)
		if (name && !strcmp(name, target->name))
			return target;
	fputs("SOFTHFI_FUZZ_TARGET must name a folder of tests/fuzz/corpus\n", stderr);
	exit(EXIT_FAILURE);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct fuzz_target *target;

	if (!target)
		target = chosen_target();
	target->run(data, size);
	return 0;
}
