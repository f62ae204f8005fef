// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Opening a device, and taking up one that another program opened. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include "emu/abi/message.h"
#include "emu/abi/spin.h"
#include "emu/shim/core/table.h"

/* Our end of each socket has an abstract name that starts so, by which the next program knows it. */
static const char socket_mark[] = "\0softhfi-device-";
#define MARK_SIZE (sizeof(socket_mark) - 1)

static bool is_unit(const char *name)
{
	size_t digits = strspn(name, "0123456789");

	return digits && digits < 8 && !name[digits] && (digits == 1 || name[0] != '0');
}

static const struct shim_device *device_at(const char *path, const char **name)
{
	FOR_EACH_REGISTERED(shim_devices, struct shim_device, device) {
		if (strncmp(path, device->prefix, strlen(device->prefix)) != 0)
			continue;
		*name = path + strlen(device->prefix);
		if (device->follows == NAME_PATH ||
		    (device->follows == NAME_UNIT ? is_unit(*name) : !**name))
			return device;
	}
	return NULL;
}

static const struct shim_device *device_named(const char *name)
{
	FOR_EACH_REGISTERED(shim_devices, struct shim_device, device)
		if (!strcmp(device->name, name))
			return device;
	return NULL;
}

static uint32_t unit_in(const struct shim_device *device, const char *name)
{
	return device->follows == NAME_UNIT ? strtoul(name, NULL, 10) : 0;
}

static dev_t number_of(const struct shim_device *device, uint32_t unit)
{
	return device->major ? makedev(device->major, device->minor + unit) : 0;
}

dev_t shim_device_number(const char *path)
{
	const char *name;
	const struct shim_device *device = device_at(path, &name);

	return device ? number_of(device, unit_in(device, name)) : 0;
}

bool shim_describe_fd(int fd, mode_t *mode, dev_t *number)
{
	struct shim_file *file = shim_file_get(fd);

	if (!file)
		return false;
	*number = number_of(file->device, file->unit);
	*mode = *number ? S_IFCHR | 0666 : S_IFREG | 0644;
	shim_file_put(file);
	return true;
}

static int mark_socket(int fd)
{
	for (;;) {
		struct sockaddr_un address = { .sun_family = AF_UNIX };

		memcpy(address.sun_path, socket_mark, MARK_SIZE);
		snprintf(address.sun_path + MARK_SIZE, sizeof(address.sun_path) - MARK_SIZE,
			 "%d-%llx", (int)syscall(SYS_gettid), (unsigned long long)monotonic_ns());
		if (!REAL(bind)(fd, (struct sockaddr *)&address, sizeof(address)))
			return 0;
		if (errno != EADDRINUSE)
			return -errno;
	}
}

static bool is_marked(int fd)
{
	struct sockaddr_un address = { 0 };

	return !getsockname(fd, (struct sockaddr *)&address, &(socklen_t){ sizeof(address) }) &&
	       address.sun_family == AF_UNIX && !memcmp(address.sun_path, socket_mark, MARK_SIZE);
}

static int connect_to_daemon(int fd)
{
	int dir_fd = REAL(open)(shim_dir(), O_PATH | O_DIRECTORY | O_CLOEXEC), error = errno;

	if (dir_fd >= 0) {
		struct sockaddr_un address = socket_address(shim_dir(), dir_fd, PROTOCOL_SOCKET);

		do
			error = REAL(connect)(fd, (struct sockaddr *)&address, sizeof(address)) ?
					errno :
					0;
		while (error == EINTR);
		REAL(close)(dir_fd);
	}
	return error == ENOENT || error == ECONNREFUSED ? -ENXIO : -error;
}

/* Makes FRAME_OPEN or FRAME_DESCRIBE, and fills the file in from the reply. */
static int learn_file(struct tracked_file *file, int fd, struct shim_call *call)
{
	struct shim_file *base = &file->base;
	int error;

	file->inode = socket_inode(fd);
	call->out = &file->opened;
	call->out_size = sizeof(file->opened);
	error = shim_call(fd, call);
	if (error)
		return error;
	base->page = shim_map(call->out_fds[0], sizeof(*base->page));
	file->doorbell = shim_map(call->out_fds[1], sizeof(*file->doorbell));
	if (!base->page || !file->doorbell)
		return -ENOMEM;
	base->device = device_named(file->opened.type);
	if (!base->device)
		return -ENODEV;
	base->name = file->opened.name;
	base->unit = unit_in(base->device, base->name);
	base->flags = file->opened.flags;
	return 0;
}

static int attach_file(struct tracked_file *file, int fd, bool inherited)
{
	const struct shim_device *device = file->base.device;
	int error = device->attach ? device->attach(&file->base, fd, inherited) : 0;

	if (error < 0)
		return error;
	file->attached = true;
	return table_set(fd, &file->base) ? 0 : -ENOMEM;
}

/* /proc gives the files of a process that is not dumpable to root. A set-id one stays as it is. */
int shim_open_own_memory(void)
{
	bool hidden = !prctl(PR_GET_DUMPABLE) && getuid() == geteuid() && getgid() == getegid();
	int fd;

	if (hidden)
		prctl(PR_SET_DUMPABLE, 1);
	fd = REAL(open)("/proc/self/mem", O_RDWR | O_CLOEXEC);
	if (hidden)
		prctl(PR_SET_DUMPABLE, 0);
	return fd;
}

/*
 * The kernel maps nothing between a quarter and a third of the way up to the stack, whatever the
 * layout. The clock makes the place differ even where addresses are not randomised.
 */
uintptr_t shim_guard_address(void)
{
	static void *_Atomic guard;
	uintptr_t top = (uintptr_t)__builtin_frame_address(0);
	uintptr_t hint = ROUND_UP(top / 4 + monotonic_ns() * getpagesize() % (top / 16),
				  (uintptr_t)getpagesize());
	void *page, *none = NULL;

	if (guard)
		return (uintptr_t)guard;
	page = REAL(mmap)((void *)hint, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
			  0);
	if (page != MAP_FAILED && !atomic_compare_exchange_strong(&guard, &none, page))
		REAL(munmap)(page, 1);
	return (uintptr_t)guard;
}

static int ask_to_open(struct tracked_file *file, int fd, const struct shim_device *device,
		       const char *name, int flags)
{
	struct call_open request = { .host = shim_host(),
				     .flags = flags,
				     .guard = device->uses_memory ? shim_guard_address() : 0 };
	int mem_fd = -1, error;

	if (strlen(name) >= sizeof(request.name))
		return -ENAMETOOLONG;
	if (device->uses_memory && !request.guard)
		return -ENOMEM;
	snprintf(request.type, sizeof(request.type), "%s", device->name);
	snprintf(request.name, sizeof(request.name), "%s", name);
	if (device->uses_memory) {
		shim_admit_daemon(fd);
		mem_fd = shim_open_own_memory();
	}
	error = learn_file(file, fd,
			   &(struct shim_call){ FRAME_OPEN, &request, sizeof(request),
						.in_fds = &mem_fd, .in_fd_count = mem_fd >= 0 });
	if (mem_fd >= 0)
		REAL(close)(mem_fd);
	return error;
}

/* Returns the descriptor that the program gets: `fd`, or its substitute. */
static int open_on_socket(int fd, const struct shim_device *device, const char *name, int flags)
{
	struct tracked_file *file = table_new_file();
	int result;

	if (!file)
		return -ENOMEM;
	result = mark_socket(fd)	       ?:
			 connect_to_daemon(fd) ?:
						 ask_to_open(file, fd, device, name, flags);
	if (!result)
		result = device->substitute ? device->substitute(&file->base, fd) : fd;
	if (result == fd)
		result = attach_file(file, fd, false) ?: fd;
	shim_file_put(&file->base);
	return result;
}

static int open_device(const struct shim_device *device, const char *name, int flags)
{
	int fd, result;

	if (flags & O_DIRECTORY)
		return -ENOTDIR;
	if (flags & O_CREAT && flags & O_EXCL)
		return -EEXIST;
	fd = REAL(socket)(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (fd < 0)
		return -errno;
	result = open_on_socket(fd, device, name, flags);
	if (result != fd)
		REAL(close)(fd);
	if (result >= 0)
		REAL(fcntl)(result, F_SETFD, flags & O_CLOEXEC ? FD_CLOEXEC : 0);
	if (result >= 0 && flags & O_NONBLOCK)
		REAL(fcntl)(result, F_SETFL, O_NONBLOCK);
	return result;
}

bool shim_open_device(const char *path, int flags, int *result)
{
	const char *name;
	const struct shim_device *device =
		shim_dir() && !(flags & O_PATH) ? device_at(path, &name) : NULL;
	int saved = errno;

	if (!device || (device->claims && !device->claims(name, flags)))
		return false;
	*result = open_device(device, name, flags);
	errno = saved;
	return true;
}

void shim_await_release(struct shim_file *file)
{
	int fd = shim_dir() ? REAL(socket)(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0) : -1;

	if (fd < 0)
		return;
	if (!connect_to_daemon(fd))
		shim_call(fd, &(struct shim_call){ FRAME_SETTLE, &file->page->id,
						   sizeof(file->page->id) });
	REAL(close)(fd);
}

static void adopt_marked(int fd)
{
	struct shim_file *known = table_find_socket(socket_inode(fd));
	struct tracked_file *file = known ? tracked_of(known) : table_new_file();

	if (!file)
		return;
	if (known)
		table_set(fd, known);
	else if (!learn_file(file, fd, &(struct shim_call){ FRAME_DESCRIBE }))
		attach_file(file, fd, true);
	shim_file_put(&file->base);
}

void file_adopt(int fd)
{
	int saved = errno;

	if (shim_dir() && is_marked(fd) && table_may_change())
		adopt_marked(fd);
	errno = saved;
}
