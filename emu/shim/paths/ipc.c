// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Names of sockets and of shared memory. */
#include <semaphore.h>
#include <sys/mman.h>

#include "emu/abi/control.h"
#include "emu/shim/core/filter.h"
#include "emu/shim/memory/memory.h"
#include "emu/shim/paths/resolve.h"

typedef int socket_call(int fd, __CONST_SOCKADDR_ARG address, socklen_t size);

/*
 * A path too long for an address goes by a descriptor of its directory. That stays open for a bound
 * socket, since opafm's control server looks its client's address up.
 */
static int call_by_descriptor(socket_call *call, int fd, char *path, bool binds)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	char *slash = strrchr(path, '/');

	*slash = '\0';

	int dir_fd = REAL(open)(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	int result = -1;

	if (dir_fd < 0)
		return -1;
	if (snprintf(address.sun_path, sizeof(address.sun_path), "/proc/%d/fd/%d/%s", getpid(),
		     dir_fd, slash + 1) < (int)sizeof(address.sun_path))
		result = call(fd, &address, SUN_LEN(&address));
	else
		errno = ENAMETOOLONG;
	if (result || !binds)
		close(dir_fd);
	return result;
}

static int call_redirected(socket_call *call, int fd, const struct sockaddr_un *given,
			   socklen_t size, bool binds)
{
	const size_t start = offsetof(struct sockaddr_un, sun_path);
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	char name[sizeof(address.sun_path) + 1] = "";

	if (given && size > start && size <= sizeof(*given) && given->sun_family == AF_UNIX)
		memcpy(name, given->sun_path, size - start);

	struct path *path = RESOLVE(AT_FDCWD, name);

	if (!path)
		return call(fd, given, size);
	if (strlen(path->real) >= sizeof(address.sun_path))
		return call_by_descriptor(call, fd, path->real, binds);
	memcpy(address.sun_path, path->real, strlen(path->real));
	return call(fd, &address, SUN_LEN(&address));
}

SHIM_EXPORT int bind(int fd, __CONST_SOCKADDR_ARG address, socklen_t size)
{
	RETURN_IF_FILTERED(bind, fd, address.__sockaddr__, size);
	return call_redirected(REAL(bind), fd, address.__sockaddr_un__, size, true);
}

SHIM_EXPORT int connect(int fd, __CONST_SOCKADDR_ARG address, socklen_t size)
{
	RETURN_IF_FILTERED(connect, fd, address.__sockaddr__, size);
	return call_redirected(REAL(connect), fd, address.__sockaddr_un__, size, false);
}

/* Each emulated host has its own shared memory, as a real one does. */
static const char *marked_name(const char *name, char marked[NAME_MAX + 1])
{
	const char *bare = name + strspn(name, "/");
	char mark[FABRIC_MARK_SIZE];

	FOR_EACH_REGISTERED(shm_rules, struct shm_rule, rule)
		if (shim_dir() && !strncmp(bare, rule->prefix + 1, strlen(rule->prefix) - 1) &&
		    fabric_mark(shim_dir(), mark) &&
		    snprintf(marked, NAME_MAX + 1, "%s.%u%s", name, shim_host(), mark) <= NAME_MAX)
			return marked;
	return name;
}

#define MARKED(name) marked_name(name, (char[NAME_MAX + 1]){ 0 })

SHIM_EXPORT int shm_open(const char *name, int flags, mode_t mode)
{
	const char *real = MARKED(name);

	return CUTTING(memory_before_shm_open(real, flags), REAL(shm_open)(real, flags, mode), -1);
}

SHIM_EXPORT int shm_unlink(const char *name)
{
	return REAL(shm_unlink)(MARKED(name));
}

SHIM_EXPORT sem_t *sem_open(const char *name, int flags, ...)
{
	va_list arguments;

	if (!(flags & O_CREAT))
		return REAL(sem_open)(MARKED(name), flags);
	va_start(arguments, flags);

	mode_t mode = va_arg(arguments, mode_t);
	unsigned int value = va_arg(arguments, unsigned int);

	va_end(arguments);
	return REAL(sem_open)(MARKED(name), flags, mode, value);
}

SHIM_EXPORT int sem_unlink(const char *name)
{
	return REAL(sem_unlink)(MARKED(name));
}
