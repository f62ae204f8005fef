// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Open files, from the connection to the release. */
#include "emu/daemon/files.h"

#include <ctype.h>
#include <errno.h>
#include <poll.h>

#include "emu/daemon/doorbell.h"
#include "emu/daemon/process_memory.h"
#include "hfi/pci/pci.h"

static const struct device_type *find_type(const char *name)
{
	FOR_EACH_REGISTERED(device_types, struct device_type, type)
		if (!strcmp(type->name, name))
			return type;
	return NULL;
}

static int find_adapter(struct device_file *file)
{
	const struct topo_host *host = &file->daemon->topology->hosts[file->host];
	char *end;
	unsigned long unit = strtoul(file->name, &end, 10);

	if (!isdigit(file->name[0]) || *end || unit >= host->adapter_count)
		return -ENOENT;
	file->unit = unit;
	file->node = file->daemon->fabric->nodes[host->adapters[unit]];
	return 0;
}

/* A guest's devices are inside it. */
static bool is_imitated(const struct daemon *daemon, uint32_t number)
{
	const struct topo_host *host = &daemon->topology->hosts[number];

	return !host->adapter_count || !pci_of(daemon->fabric->nodes[host->adapters[0]]);
}

static int read_open_request(struct open_file *file, const struct device_call *call)
{
	struct call_open *opened = &file->opened;

	if (call->size != sizeof(*opened))
		return -EINVAL;
	memcpy(opened, call->data, sizeof(*opened));
	opened->type[sizeof(opened->type) - 1] = 0;
	opened->name[sizeof(opened->name) - 1] = 0;
	if (opened->host >= file->base.daemon->topology->host_count ||
	    !is_imitated(file->base.daemon, opened->host))
		return -ENODEV;
	file->base.host = opened->host;
	file->base.name = opened->name;
	file->base.flags = opened->flags;
	file->base.pid = call->pid;
	file->base.guard = opened->guard;
	return 0;
}

static int make_page(struct open_file *file)
{
	struct devices *devices = file->base.daemon->devices;
	int error = shared_memory_create(&file->shared, "file", sizeof(*file->page));

	if (error)
		return error;
	file->page = file->shared.base;
	file->page->id = file->id;
	file->page->intercepted = devices->intercept != NULL;
	return 0;
}

static void undo_open(struct open_file *file)
{
	source_remove(file);
	if (file->base.memory)
		process_memory_close(file->base.memory);
	shared_memory_destroy(&file->shared);
	file->base = (struct device_file){ .daemon = file->base.daemon };
}

static int open_type(struct open_file *file, struct device_call *call)
{
	const struct device_type *type = find_type(file->opened.type);
	int error;

	if (!type)
		return -ENODEV;
	file->base.type = type;
	error = (type->per_adapter ? find_adapter(&file->base) : 0) ?: make_page(file);
	if (error)
		return error;
	if (file->base.guard) {
		file->base.memory =
			process_memory_open(&file->base, file->base.pid, file->base.guard,
					    call->fd_count ? call->fds[0] : -1);
		call->fds[0] = -1;
	}
	return file_intercept(file, "open") ?: type->open(&file->base);
}

static int describe(struct open_file *file, struct device_call *call)
{
	device_reply(call, &file->opened, sizeof(file->opened));
	device_lend_fd(call, file->shared.fd);
	device_lend_fd(call, file->base.daemon->doorbell->shared.fd);
	return 0;
}

static int answer_open(struct open_file *file, struct device_call *call)
{
	int error = read_open_request(file, call) ?: open_type(file, call);

	if (error >= 0)
		return describe(file, call);
	undo_open(file);
	return error;
}

int file_intercept(struct open_file *file, const char *call)
{
	struct devices *devices = file->base.daemon->devices;

	return devices->intercept && call ? -devices->intercept(&file->base, call) : 0;
}

static void close_file(struct open_file *file);

struct open_file *file_by_id(const struct devices *devices, uint32_t id)
{
	struct open_file *file = id < devices->id_count ? devices->by_id[id] : NULL;

	return file && file->base.type ? file : NULL;
}

static bool close_if_hung_up(struct open_file *file)
{
	if (poll(&(struct pollfd){ file->watch.fd, POLLRDHUP }, 1, 0) <= 0)
		return false;
	close_file(file);
	return true;
}

bool device_release_closed_rivals(struct device_file *own)
{
	bool any = false;

	TAILQ_FOREACH_SAFE(file, &own->daemon->devices->files, link)
		if (&file->base != own && file->base.type == own->type &&
		    file->base.host == own->host)
			any |= close_if_hung_up(file);
	return any;
}

static int settle(struct devices *devices, const struct device_call *call)
{
	struct open_file *file = call->size == sizeof(file->id) ?
					 file_by_id(devices, *(const uint32_t *)call->data) :
					 NULL;

	if (file)
		close_if_hung_up(file);
	return 0;
}

int file_answer(struct open_file *file, struct device_call *call)
{
	if (!file->base.type && call->op == FRAME_SETTLE)
		return settle(file->base.daemon->devices, call);
	if (!file->base.type)
		return call->op == FRAME_OPEN ? answer_open(file, call) : -EBADF;
	if (call->op == FRAME_DESCRIBE) {
		file->base.opener_gone |= call->pid == file->base.pid;
		return describe(file, call);
	}
	if (call->op == FRAME_INTERCEPT && memchr(call->data, 0, call->size))
		return file_intercept(file, call->data);
	return -EINVAL;
}

static void close_file(struct open_file *file)
{
	struct daemon *daemon = file->base.daemon;

	if (file->base.type) {
		source_drain(file);
		if (file->base.type->release)
			file->base.type->release(&file->base);
		calls_drop(file);
		undo_open(file);
	}
	TAILQ_REMOVE(&daemon->devices->files, file, link);
	daemon->devices->by_id[file->id] = NULL;
	daemon_close_watch(daemon, &file->watch);
	free(file);
}

static void socket_ready(struct watch *watch, short revents)
{
	struct open_file *file = container_of(watch, struct open_file, watch);

	if (daemon_is_paused(file->base.daemon))
		daemon_unwatch(file->base.daemon, watch);
	else if (!calls_receive(file))
		close_file(file);
}

void files_resume(struct daemon *daemon)
{
	struct open_file *file;

	if (daemon->devices)
		TAILQ_FOREACH(file, &daemon->devices->files, link)
			daemon_watch(daemon, &file->watch);
}

static void add_file(struct listener *listener, int fd)
{
	struct devices *devices = listener->daemon->devices;
	struct open_file *file = xmalloc(sizeof(*file));

	*file = (struct open_file){
		.base.daemon = listener->daemon,
		.watch = { fd, POLLIN, socket_ready },
		.id = fd,
	};
	TAILQ_INIT(&file->calls);
	TAILQ_INSERT_TAIL(&devices->files, file, link);
	if (file->id >= devices->id_count)
		devices->by_id = xreallocarray(devices->by_id, file->id + 1, sizeof(file));
	while (devices->id_count <= file->id)
		devices->by_id[devices->id_count++] = NULL;
	devices->by_id[file->id] = file;
	daemon_watch(listener->daemon, &file->watch);
}

struct device_file *device_next_file(struct daemon *daemon, struct device_file *previous)
{
	struct open_file *file;

	if (!daemon->devices)
		return NULL;
	file = previous ? TAILQ_NEXT(open_file_of(previous), link) :
			  TAILQ_FIRST(&daemon->devices->files);
	while (file && !file->base.type)
		file = TAILQ_NEXT(file, link);
	return file ? &file->base : NULL;
}

void devices_intercept(struct daemon *daemon,
		       int (*intercept)(struct device_file *file, const char *call))
{
	if (daemon->devices)
		daemon->devices->intercept = intercept;
	for (struct device_file *file = NULL; (file = device_next_file(daemon, file));)
		open_file_of(file)->page->intercepted = intercept != NULL;
}

/* Earlier than the socket opens, so that services can set up interception as they start. */
static int create_devices(struct daemon *daemon)
{
	struct devices *devices = xcalloc(1, sizeof(*devices));

	devices->listener = (struct listener){ PROTOCOL_SOCKET, add_file };
	TAILQ_INIT(&devices->files);
	TAILQ_INIT(&devices->active);
	daemon->devices = devices;
	return 0;
}

static void destroy_devices(struct daemon *daemon)
{
	free(daemon->devices->by_id);
	free(daemon->devices);
	daemon->devices = NULL;
}

static int open_socket(struct daemon *daemon)
{
	return listener_open(&daemon->devices->listener, daemon);
}

static void close_socket(struct daemon *daemon)
{
	listener_close(&daemon->devices->listener);
	TAILQ_FOREACH_SAFE(file, &daemon->devices->files, link)
		close_file(file);
}

DAEMON_HOOK(devices) = { PHASE_TRACING, create_devices, destroy_devices };
DAEMON_HOOK(device_socket) = { PHASE_DEVICES, open_socket, close_socket };
