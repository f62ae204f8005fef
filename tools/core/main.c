// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include <fcntl.h>
#include <locale.h>
#include <unistd.h>

#include "tools/core/catalog.h"

static bool is(const char *word, const char *letter, const char *name)
{
	return !strcmp(word, letter) || !strcmp(word, name);
}

/*
 * Or else a pipe or an output file would get the number of a closed stream. These stand-ins can be
 * neither read nor written, and a program that we run finds the stream closed.
 */
static void reserve_closed_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", O_PATH | O_CLOEXEC);
}

int main(int argc, char **argv)
{
	int status = STATUS_OK;

	reserve_closed_streams();
	setlocale(LC_CTYPE, "");
	if (argc < 2) {
		print_help(stderr, NULL);
		return STATUS_BAD_INPUT;
	}
	if (is(argv[1], "-h", "--help"))
		print_help(stdout, NULL);
	else if (is(argv[1], "-V", "--version"))
		puts("softhfi " SOFTHFI_VERSION);
	else
		status = command_run(argc - 1, argv + 1);
	if ((fflush(stdout) || ferror(stdout)) && !status)
		status = fail(STATUS_BAD_INPUT, "cannot write the output: %s", strerror(errno));
	return status;
}
