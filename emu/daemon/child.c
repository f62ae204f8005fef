// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/daemon/child.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "emu/common/directory.h"
#include "emu/common/words.h"

/* In the child of a threaded process, so only system calls. */
static void become_command(char **words, pid_t daemon, int output, int alive)
{
	sigset_t none;

	if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != daemon)
		return;
	setpgid(0, 0);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	signal(SIGPIPE, SIG_DFL);
	signal(SIGXFSZ, SIG_DFL);
	dup2(output, STDOUT_FILENO);
	dup2(output, STDERR_FILENO);
	fcntl(alive, F_SETFD, 0);
	execv(words[0], words);
}

int child_stop(struct child *child)
{
	int status = 0;

	if (!child->pid)
		return 0;
	kill(child->pid, SIGKILL);
	waitpid(child->pid, &status, 0);
	child->pid = 0;
	daemon_close_watch(child->daemon, &child->alive);
	return status;
}

static void hung_up(struct watch *watch, short revents)
{
	struct child *child = container_of(watch, struct child, alive);

	child->ended(child, child_stop(child));
}

static pid_t spawn(char *const *args, const char *directory, int output, int alive)
{
	pid_t daemon = getpid();
	size_t count = words_count(args);
	char **words = xcalloc(count + 2, sizeof(*words));

	words[0] = installed_file("softhfi") ?: xstrdup("softhfi");
	memcpy(words + 1, args, count * sizeof(*args));

	pid_t pid = fork();

	if (!pid) {
		if (!directory || !chdir(directory))
			become_command(words, daemon, output, alive);
		_exit(127);
	}
	free(words[0]);
	free(words);
	return pid;
}

bool child_start(struct child *child, struct daemon *daemon, char *const *args,
		 const char *directory, int output)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return false;

	pid_t pid = spawn(args, directory, output, ends[1]);

	close(ends[1]);
	if (pid < 0) {
		close(ends[0]);
		return false;
	}
	child->pid = pid;
	child->daemon = daemon;
	child->alive = (struct watch){ ends[0], POLLIN, hung_up };
	daemon_watch(daemon, &child->alive);
	return true;
}
