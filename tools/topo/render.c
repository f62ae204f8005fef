/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "tools/core/command.h"
#include "tools/topo/draw.h"

/* Returns 0 or an errno. */
static int spawn_dot(const char *format, int input, int output, pid_t *pid)
{
	posix_spawn_file_actions_t actions;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);

	int error = posix_spawnp(pid, "dot", &actions, NULL,
				 (char *[]){ "dot", "-T", (char *)format, NULL }, environ);

	posix_spawn_file_actions_destroy(&actions);
	return error;
}

static int run_dot(FILE *out, const char *format, int input, int output)
{
	char buffer[BUFSIZ];
	int status;
	pid_t pid;
	int error = spawn_dot(format, input, output, &pid);

	if (error)
		return fail(STATUS_BAD_INPUT,
			    "cannot run Graphviz's dot: %s; install graphviz, or use --format dot",
			    strerror(error));
	if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0 || status)
		return fail(STATUS_BAD_INPUT,
			    "Graphviz's dot failed: use --format dot to see its input");
	lseek(output, 0, SEEK_SET);
	for (ssize_t size; (size = read(output, buffer, sizeof(buffer))) > 0;)
		fwrite(buffer, 1, size, out);
	return STATUS_OK;
}

int draw_render(FILE *out, const char *format, const char *dot, size_t size)
{
	int input = memfd_create("dot", MFD_CLOEXEC), output = memfd_create(format, MFD_CLOEXEC);
	int status;

	if (input < 0 || output < 0 || pwrite(input, dot, size, 0) != (ssize_t)size)
		status = fail(STATUS_BAD_INPUT, "cannot pass the picture to dot: %s",
			      strerror(errno));
	else
		status = run_dot(out, format, input, output);
	close(input);
	close(output);
	return status;
}
