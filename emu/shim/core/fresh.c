// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * The calls that make a descriptor without opening a path. Its number may have been that of a
 * device which was closed by a bare instruction.
 */
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/timerfd.h>

#include "emu/shim/core/descriptors.h"
#include "emu/shim/core/shim.h"

#define MAKES_ONE(name, parameters, ...)                          \
	SHIM_EXPORT int name parameters                           \
	{                                                         \
		return shim_note_new_fd(REAL(name)(__VA_ARGS__)); \
	}

MAKES_ONE(accept, (int fd, __SOCKADDR_ARG peer, socklen_t *size), fd, peer, size)
MAKES_ONE(accept4, (int fd, __SOCKADDR_ARG peer, socklen_t *size, int flags), fd, peer, size, flags)
MAKES_ONE(epoll_create, (int size), size)
MAKES_ONE(epoll_create1, (int flags), flags)
MAKES_ONE(eventfd, (unsigned int count, int flags), count, flags)
MAKES_ONE(inotify_init, (void))
MAKES_ONE(inotify_init1, (int flags), flags)
MAKES_ONE(memfd_create, (const char *name, unsigned int flags), name, flags)
MAKES_ONE(signalfd, (int fd, const sigset_t *signals, int flags), fd, signals, flags)
MAKES_ONE(timerfd_create, (clockid_t clock, int flags), clock, flags)

#define MAKES_TEMPORARY(suffix)                                                            \
	MAKES_ONE(mkstemps##suffix, (char *name, int kept), name, kept)                    \
	MAKES_ONE(mkostemps##suffix, (char *name, int kept, int flags), name, kept, flags) \
	SHIM_EXPORT FILE *tmpfile##suffix(void)                                            \
	{                                                                                  \
		FILE *stream = REAL(tmpfile##suffix)();                                    \
                                                                                           \
		if (stream)                                                                \
			shim_note_new_fd(fileno(stream));                                  \
		return stream;                                                             \
	}

MAKES_TEMPORARY()
MAKES_TEMPORARY(64)

static int note_pair(int result, const int pair[2])
{
	if (!result) {
		shim_note_new_fd(pair[0]);
		shim_note_new_fd(pair[1]);
	}
	return result;
}

SHIM_EXPORT int pipe(int pair[2])
{
	return note_pair(REAL(pipe)(pair), pair);
}

SHIM_EXPORT int pipe2(int pair[2], int flags)
{
	return note_pair(REAL(pipe2)(pair, flags), pair);
}

SHIM_EXPORT int socketpair(int domain, int type, int protocol, int pair[2])
{
	return note_pair(REAL(socketpair)(domain, type, protocol, pair), pair);
}
