// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Linux binds a TCP socket only once. To change its address, we put a like one in its place. */
#include <dirent.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "emu/shim/ucma/ib0.h"
#include "emu/shim/ucma/sockets.h"

static const struct {
	int level, name;
} options[] = {
	{ SOL_IP, IP_TOS },
	{ SOL_IP, IP_TTL },
	{ SOL_IP, IP_MTU_DISCOVER },
	{ SOL_IP, IP_RECVERR },
	{ SOL_IPV6, IPV6_V6ONLY },
	{ SOL_SOCKET, SO_BINDTODEVICE },
	{ SOL_SOCKET, SO_KEEPALIVE },
	{ SOL_SOCKET, SO_LINGER },
	{ SOL_SOCKET, SO_OOBINLINE },
	{ SOL_SOCKET, SO_PRIORITY },
	{ SOL_SOCKET, SO_RCVBUF },
	{ SOL_SOCKET, SO_SNDBUF },
	{ SOL_SOCKET, SO_RCVLOWAT },
	{ SOL_SOCKET, SO_RCVTIMEO },
	{ SOL_SOCKET, SO_SNDTIMEO },
	{ SOL_SOCKET, SO_REUSEPORT },
	{ SOL_SOCKET, SO_MAX_PACING_RATE },
	{ SOL_SOCKET, SO_TIMESTAMPING },
	{ SOL_SOCKET, SO_ZEROCOPY },
	{ SOL_TCP, TCP_CONGESTION },
	{ SOL_TCP, TCP_CORK },
	{ SOL_TCP, TCP_FASTOPEN_CONNECT },
	{ SOL_TCP, TCP_KEEPCNT },
	{ SOL_TCP, TCP_KEEPIDLE },
	{ SOL_TCP, TCP_KEEPINTVL },
	{ SOL_TCP, TCP_MAXSEG },
	{ SOL_TCP, TCP_NODELAY },
	{ SOL_TCP, TCP_NOTSENT_LOWAT },
	{ SOL_TCP, TCP_QUICKACK },
	{ SOL_TCP, TCP_SYNCNT },
	{ SOL_TCP, TCP_USER_TIMEOUT },
	{ SOL_TCP, TCP_WINDOW_CLAMP },
};

struct swap {
	struct stat old;
	int held, fresh;
};

/* Only what the program changed is set, since setting a buffer's size stops its tuning. */
static void copy_option(int old, int fresh, int level, int name)
{
	int value[4] = {}, usual[4] = {};
	socklen_t size = sizeof(value);

	if (getsockopt(old, level, name, value, &size) ||
	    getsockopt(fresh, level, name, usual, &(socklen_t){ sizeof(usual) }) ||
	    !memcmp(value, usual, sizeof(value)))
		return;
	if (level == SOL_SOCKET && (name == SO_RCVBUF || name == SO_SNDBUF))
		value[0] /= 2; /* the kernel has doubled it */
	REAL(setsockopt)(fresh, level, name, value, size);
}

/* The two share the port for a moment, so that nobody else can take it. */
static bool bind_beside(int old, int fresh, const struct sockaddr *address, socklen_t size)
{
	int reuses = 0, error;

	getsockopt(old, SOL_SOCKET, SO_REUSEADDR, &reuses, &(socklen_t){ sizeof(reuses) });
	REAL(setsockopt)(old, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
	REAL(setsockopt)(fresh, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
	error = REAL(bind)(fresh, address, size);
	REAL(setsockopt)(old, SOL_SOCKET, SO_REUSEADDR, &reuses, sizeof(reuses));
	REAL(setsockopt)(fresh, SOL_SOCKET, SO_REUSEADDR, &reuses, sizeof(reuses));
	return !error;
}

static void replace_if_copy(const struct swap *swap, int fd)
{
	struct stat status;

	if (fd != swap->held && !REAL(syscall)(SYS_fstat, fd, &status) &&
	    status.st_dev == swap->old.st_dev && status.st_ino == swap->old.st_ino)
		REAL(dup3)(swap->fresh, fd, REAL(fcntl)(fd, F_GETFD) & FD_CLOEXEC ? O_CLOEXEC : 0);
}

static uint64_t field(const char *line, const char *name, int base)
{
	const char *found = strstr(line, name);

	return found ? strtoull(found + strlen(name), NULL, base) : 0;
}

/* Takes one line of an epoll descriptor's fdinfo. */
static void watch_again(const struct swap *swap, int epoll, const char *line)
{
	struct epoll_event event = { field(line, "events:", 16),
				     { .u64 = field(line, "data:", 16) } };

	if (!strncmp(line, "tfd:", strlen("tfd:")) && field(line, "ino:", 16) == swap->old.st_ino)
		REAL(epoll_ctl)(epoll, EPOLL_CTL_ADD, field(line, "tfd:", 10), &event);
}

static void mend_if_epoll(const struct swap *swap, int fd)
{
	struct stat status;
	char line[160];
	ssize_t size;
	int info;

	/* An epoll descriptor has no file type. */
	if (REAL(syscall)(SYS_fstat, fd, &status) || status.st_mode & S_IFMT)
		return;
	snprintf(line, sizeof(line), "/proc/self/fdinfo/%d", fd);
	info = REAL(open)(line, O_RDONLY | O_CLOEXEC);
	for (size_t used = 0; (size = REAL(read)(info, line + used, sizeof(line) - used)) > 0;) {
		used += size;
		for (char *end; (end = memchr(line, '\n', used));) {
			*end++ = '\0';
			watch_again(swap, fd, line);
			used -= end - line;
			memmove(line, end, used);
		}
	}
	REAL(close)(info);
}

static void for_each_descriptor(int folder, const struct swap *swap,
				void (*visit)(const struct swap *swap, int fd))
{
	_Alignas(struct dirent64) char bytes[512];
	const struct dirent64 *entry;
	long size;

	REAL(lseek)(folder, 0, SEEK_SET);
	while ((size = REAL(syscall)(SYS_getdents64, folder, bytes, sizeof(bytes))) > 0) {
		for (long at = 0; at < size; at += entry->d_reclen) {
			entry = (const struct dirent64 *)(bytes + at);
			if (entry->d_name[0] != '.')
				visit(swap, strtol(entry->d_name, NULL, 10));
		}
	}
}

/* An epoll set lists the old socket for as long as `swap.held` keeps it open. */
void stream_rebind(int fd, const struct sockaddr *address, socklen_t size)
{
	int folder = REAL(open)("/proc/self/fd", O_RDONLY | O_CLOEXEC);
	struct swap swap = {
		.held = REAL(fcntl)(fd, F_DUPFD_CLOEXEC, 0),
		.fresh = REAL(socket)(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC,
				      socket_option(fd, SO_PROTOCOL)),
	};
	struct f_owner_ex owner;

	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		copy_option(fd, swap.fresh, options[i].level, options[i].name);
	if (folder >= 0 && !REAL(syscall)(SYS_fstat, swap.held, &swap.old) &&
	    bind_beside(fd, swap.fresh, address, size)) {
		for_each_descriptor(folder, &swap, replace_if_copy);
		for_each_descriptor(folder, &swap, mend_if_epoll);
		if (!REAL(fcntl)(swap.held, F_GETOWN_EX, &owner))
			REAL(fcntl)(fd, F_SETOWN_EX, &owner);
		REAL(fcntl)(fd, F_SETFL, REAL(fcntl)(swap.held, F_GETFL));
	}
	REAL(close)(swap.fresh);
	REAL(close)(swap.held);
	REAL(close)(folder);
}
