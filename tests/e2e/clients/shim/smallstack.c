// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * smallstack signal|thread: makes calls on a small stack, each as the first of a new process, and
 * prints how many bytes of it each took.
 */
#include <dirent.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>

#include "expect.h"

#define PAINT 0xa5
#define GUARD_SIZE (1 << 20)

static struct stat status;
static char text[PATH_MAX];

static bool reads(const char *path)
{
	return read(open(path, O_RDONLY), text, sizeof(text)) > 0;
}

static bool lists(const char *path)
{
	DIR *dir = opendir(path);

	while (dir && readdir(dir))
		continue;
	return dir;
}

static bool connects(void)
{
	static const struct sockaddr_un address = { AF_UNIX, "no-such-socket" };

	return !connect(socket(AF_UNIX, SOCK_STREAM, 0), (const void *)&address, sizeof(address));
}

#define CALLS(X)                                                                          \
	X(relative, !stat(".", &status))                                                  \
	X(rename, rename("no-such-file", "another"))                                      \
	X(connect, !connects())                                                           \
	X(sysfs, reads(ADAPTER "/node_desc"))                                             \
	X(counter, reads(ADAPTER "/ports/1/counters/port_xmit_data"))                     \
	X(upwards, !stat(ADAPTER "/../hfi1_0/ports/..", &status))                         \
	X(syscall, syscall(SYS_openat, AT_FDCWD, ADAPTER, O_RDONLY) >= 0)                 \
	X(getcwd, !chdir(ADAPTER) && getcwd(text, sizeof(text)))                          \
	X(listing, lists("/dev"))                                                         \
	X(mounts, reads("/proc/mounts"))                                                  \
	X(marker, write(open("/sys/kernel/tracing/trace_marker", O_WRONLY), "x", 1) == 1) \
	X(mad, answers(open_agent()))                                                     \
	X(poll, !poll(&(struct pollfd){ open_agent(), POLLIN }, 1, 1))                    \
	X(uverbs, !close(open("/dev/infiniband/uverbs0", O_RDWR)))                        \
	X(hfi1, !close(open("/dev/hfi1_0", O_RDWR)))

#define DEFINE(name, call)           \
	static bool try_##name(void) \
	{                            \
		return call;         \
	}
CALLS(DEFINE)

#define ROW(name, call) { #name, try_##name },
static const struct call {
	const char *name;
	bool (*succeeds)(void);
} calls[] = { CALLS(ROW) }, *current;

static char *top;

static void *in_thread(void *unused)
{
	top = __builtin_frame_address(0);
	if (!current->succeeds())
		_exit(1);
	return NULL;
}

static void in_handler(int signal)
{
	in_thread(NULL);
}

static long measure(bool in_signal)
{
	size_t size = in_signal ? 8192 : 16384;
	char *stack = mmap(NULL, GUARD_SIZE + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct sigaction action = { .sa_handler = in_handler, .sa_flags = SA_ONSTACK };
	pthread_attr_t attributes;
	pthread_t thread;

	stack += GUARD_SIZE;
	EXPECT(!mprotect(stack, size, PROT_READ | PROT_WRITE));
	memset(stack, PAINT, size);
	if (in_signal) {
		EXPECT(!sigaltstack(&(stack_t){ stack, 0, size }, NULL));
		EXPECT(!sigaction(SIGUSR1, &action, NULL) && !raise(SIGUSR1));
	} else {
		pthread_attr_init(&attributes);
		EXPECT(!pthread_attr_setstack(&attributes, stack, size));
		EXPECT(!pthread_create(&thread, &attributes, in_thread, NULL));
		pthread_join(thread, NULL);
	}
	while (*stack == (char)PAINT)
		stack++;
	return top - stack;
}

int main(int argc, char **argv)
{
	int failures = 0, result;

	for (current = calls; current < calls + COUNT(calls); current++) {
		if (!fork()) {
			printf("%s %ld\n", current->name, measure(!strcmp(argv[1], "signal")));
			exit(0);
		}
		if (wait(&result) < 0 || result) {
			warnx("%s: wait status %#x", current->name, result);
			failures++;
		}
	}
	return failures;
}
