// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* descriptorways close DEVICE | pass: closes or passes a device in every way, and names each. */
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "expect.h"

static const char *device;

static bool is_device(int fd)
{
	return (fcntl(fd, F_GETFL) & O_ACCMODE) == O_WRONLY;
}

static void expect_ordinary(int fd)
{
	struct stat status;
	char text[8];

	EXPECT(write(fd, "precious", 8) == 8);
	EXPECT(!fstat(fd, &status) && S_ISREG(status.st_mode) && status.st_size == 8);
	EXPECT(pread(fd, text, 8, 0) == 8 && !memcmp(text, "precious", 8));
}

/* As Go and Rust's rustix call the kernel: by an instruction, which no library sees. */
static long (*bare)(long, ...);

/* The shim does not see this file made, so it must have seen the close. */
static void expect_reusable(int fd)
{
	EXPECT(bare(SYS_memfd_create, "next", 0) == fd);
	expect_ordinary(fd);
}

static void expect_success(pid_t child)
{
	int status;

	EXPECT(waitpid(child, &status, 0) == child && !status);
}

static void by_syscall(int fd)
{
	EXPECT(!syscall(SYS_close, fd));
	expect_reusable(fd);
}

static void by_range_syscall(int fd)
{
	EXPECT(!syscall(SYS_close_range, fd, fd, 0));
	expect_reusable(fd);
}

static void by_dup_syscall(int fd)
{
	int copy = syscall(SYS_dup, fd);

	EXPECT(syscall(SYS_dup3, memfd_create("next", 0), fd, 0) == fd);
	expect_ordinary(fd);
	EXPECT(is_device(copy));
}

static void by_unsharing_range(int fd)
{
	EXPECT(close_range(fd, fd, 1 << 30) == -1 && is_device(fd));
	EXPECT(!close_range(fd, fd, CLOSE_RANGE_CLOEXEC) && is_device(fd));
	EXPECT(!close_range(fd, fd, CLOSE_RANGE_UNSHARE));
	expect_reusable(fd);
}

static void *close_unshared(void *fd)
{
	by_unsharing_range(*(int *)fd);
	EXPECT(!close(*(int *)fd) && open(".", O_TMPFILE | O_RDWR, 0600) == *(int *)fd);
	expect_ordinary(*(int *)fd);
	return NULL;
}

static void in_one_thread(int fd)
{
	pthread_t thread;

	EXPECT(!pthread_create(&thread, NULL, close_unshared, &fd) && !pthread_join(thread, NULL));
	EXPECT(is_device(fd));
}

static void by_freopen(int fd)
{
	FILE *stream = freopen("next", "w+", fdopen(fd, "w"));

	EXPECT(stream && fileno(stream) == fd && !unlink("next"));
	expect_ordinary(fd);
}

static void after_bare_fork(int fd)
{
	pid_t child = _Fork();

	if (!child) {
		EXPECT(is_device(dup(fd)) && !close(fd));
		expect_reusable(fd);
		_exit(0);
	}
	expect_success(child);
	EXPECT(is_device(fd));
}

static int close_in_child(void *fd)
{
	EXPECT(!close(*(int *)fd));
	expect_reusable(*(int *)fd);
	return 0;
}

static void after_vfork(int fd)
{
	static _Alignas(16) char stack[1 << 16];

	expect_success(clone(close_in_child, stack + sizeof(stack),
			     CLONE_VM | CLONE_VFORK | SIGCHLD, &fd));
	EXPECT(is_device(fd));
}

static void close_unseen(int fd)
{
	EXPECT(!bare(SYS_close, fd));
}

static void unseen(int fd)
{
	close_unseen(fd);
	EXPECT(open(".", O_TMPFILE | O_RDWR, 0600) == fd);
	expect_ordinary(fd);
}

static void unseen_before_other_kinds(int fd)
{
	char name[] = "nextXXXXXX";
	int pair[2];

#define EXPECT_ORDINARY_AFTER(made)                                 \
	do {                                                        \
		close_unseen(fd);                                   \
		EXPECT(made);                                       \
		EXPECT(!is_device(fd));                             \
		EXPECT(!close(fd) && open(device, O_WRONLY) == fd); \
	} while (0)

	EXPECT_ORDINARY_AFTER(memfd_create("next", 0) == fd);
	EXPECT_ORDINARY_AFTER(eventfd(0, 0) == fd);
	EXPECT_ORDINARY_AFTER(mkstemp(name) == fd && !unlink(name));
	EXPECT_ORDINARY_AFTER(fileno(tmpfile()) == fd);
	EXPECT_ORDINARY_AFTER(!pipe(pair) && pair[0] == fd);
	EXPECT_ORDINARY_AFTER(!socketpair(AF_UNIX, SOCK_STREAM, 0, pair) && pair[0] == fd);
}

static void unseen_as_standard_stream(int fd)
{
	EXPECT(dup2(fd, 0) == 0 && is_device(0));
	close_unseen(0);
	expect_reusable(0);
}

#define WAY(function)               \
	{                           \
#function, function \
	}

static void close_in_every_way(void)
{
	static const struct {
		const char *name;
		void (*run)(int fd);
	} ways[] = {
		WAY(by_syscall),
		WAY(by_range_syscall),
		WAY(by_dup_syscall),
		WAY(by_unsharing_range),
		WAY(in_one_thread),
		WAY(by_freopen),
		WAY(after_bare_fork),
		WAY(after_vfork),
		WAY(unseen),
		WAY(unseen_as_standard_stream),
		WAY(unseen_before_other_kinds),
	};

	for (size_t i = 0; i < COUNT(ways); i++) {
		pid_t child = fork();

		if (!child) {
			int fd = open(device, O_WRONLY);

			EXPECT(fd >= 0 && is_device(fd));
			ways[i].run(fd);
			_exit(0);
		}
		expect_success(child);
		dprintf(STDOUT_FILENO, "%s\n", ways[i].name);
	}
}

static int pass(int socket, int fd, char how)
{
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))] = { 0 };
	struct mmsghdr one = { { .msg_iov = &(struct iovec){ (char[1]){ 0 }, 1 },
				 .msg_iovlen = 1,
				 .msg_control = control,
				 .msg_controllen = sizeof(control) } };
	struct cmsghdr *part = CMSG_FIRSTHDR(&one.msg_hdr);

	*part = (struct cmsghdr){ CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS };
	memcpy(CMSG_DATA(part), &fd, sizeof(fd));
	EXPECT(1 == (how == 's' ? sendmsg(socket, &one.msg_hdr, 0) :
		     how == 'r' ? recvmsg(socket, &one.msg_hdr, 0) :
		     how == 'm' ? recvmmsg(socket, &one, 1, 0, NULL) :
				  syscall(SYS_recvmsg, socket, &one.msg_hdr, 0)));
	memcpy(&fd, CMSG_DATA(part), sizeof(fd));
	return fd;
}

static void pass_in_every_way(void)
{
	int pair[2];

	EXPECT(!socketpair(AF_UNIX, SOCK_DGRAM, 0, pair));
	for (const char *how = "rmy"; *how; how++) {
		pid_t stranger = fork();

		if (!stranger)
			_exit(!answers(pass(pair[1], -1, *how)));

		int fd = open_agent();

		pass(pair[0], fd, 's');
		expect_success(stranger);
		pass(pair[0], fd, 's');

		int copy = pass(pair[1], -1, *how);

		EXPECT(answers(fd) && !close(fd) && answers(copy) && !close(copy));
		dprintf(STDOUT_FILENO, "passed\n");
	}
}

int main(int argc, char **argv)
{
	bare = dlsym(dlopen("libc.so.6", RTLD_LAZY), "syscall");
	device = argv[argc - 1];
	if (argc == 3)
		close_in_every_way();
	else
		pass_in_every_way();
	return 0;
}
