// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The client's half of /dev/infiniband/umadN and issmN. */
#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "emu/abi/umad.h"
#include "emu/shim/core/shim.h"
#include "emu/shim/paths/paths.h"

static void init_lock(pthread_mutex_t *lock)
{
	pthread_mutexattr_t attributes;

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
	pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
	pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ERRORCHECK);
	pthread_mutex_init(lock, &attributes);
}

/* A holder that died has at worst left a write uncounted, which write_slot() notices. */
static int take_lock(pthread_mutex_t *lock)
{
	int error = pthread_mutex_lock(lock);

	return -(error == EOWNERDEAD ? pthread_mutex_consistent(lock) : error);
}

static int attach_umad(struct shim_file *file, int fd, bool inherited)
{
	struct shim_call call = { UMAD_ATTACH };
	struct umad_shared *shared;
	int error = shim_call(fd, &call);

	if (error)
		return error;
	file->state = shared = shim_map(call.out_fds[0], sizeof(*shared));
	if (!shared)
		return -errno;
	if (!inherited) {
		init_lock(&shared->write_lock);
		init_lock(&shared->read_lock);
	}
	return 0;
}

static void detach_umad(struct shim_file *file)
{
	REAL(munmap)(file->state, sizeof(struct umad_shared));
}

static bool is_beyond(uint32_t index, uint32_t position)
{
	return (int32_t)(index - position) > 0;
}

/* Waits for the daemon to move an index of its own beyond `position`. */
static int await_index(int fd, _Atomic uint32_t *index, uint32_t position)
{
	for (uint64_t since = 0; !is_beyond(*index, position);)
		if (!shim_spin(&since))
			return shim_call(fd, &(struct shim_call){ UMAD_CATCH_UP }) ?:
				       is_beyond(*index, position)		   ? 0 :
										     -EIO;
	return 0;
}

static int write_long(int fd, const struct ib_user_mad_hdr *header, const uint8_t *mad,
		      size_t length)
{
	int memfd = memfd_create("mad", MFD_CLOEXEC), error = -ENOMEM;

	if (memfd < 0)
		return -errno;
	if (syscall(SYS_write, memfd, mad, length) == (ssize_t)length)
		error = shim_call(fd, &(struct shim_call){ UMAD_WRITE_LONG, header, sizeof(*header),
							   .in_fds = &memfd, .in_fd_count = 1 });
	syscall(SYS_close, memfd);
	return error;
}

static int write_slot(struct shim_file *file, int fd, const struct ib_user_mad_hdr *header,
		      const uint8_t *mad, size_t length)
{
	struct umad_shared *shared = file->state;
	uint32_t position =
		shared->writes +
		(shared->write_slots[shared->writes % UMAD_SLOTS].end == shared->writes + 1);
	struct umad_slot *slot = &shared->write_slots[position % UMAD_SLOTS];
	bool routine = umad_is_routine(shared, header, mad, length);
	int error;

	if (position - shared->known_served >= UMAD_SLOTS) {
		error = await_index(fd, &shared->writes_served, position - UMAD_SLOTS);
		if (error)
			return error;
		shared->known_served = shared->writes_served;
	}
	slot->header = *header;
	slot->length = length;
	slot->wants_verdict = !routine;
	memcpy(slot->mad, mad, length);
	atomic_store_explicit(&slot->end, position + 1, memory_order_release);
	shared->writes = position + 1;
	umad_prefetch(&shared->write_slots[(position + 2) % UMAD_SLOTS], 1);
	shim_ring(file);
	if (routine)
		return 0;
	error = await_index(fd, &shared->writes_served, position);
	if (!error && shared->verdict_alone)
		shared->highest_tid = 0;
	return error ?: shared->verdict;
}

static ssize_t write_umad(struct shim_file *file, int fd, const void *buffer, size_t size)
{
	struct umad_shared *shared = file->state;
	size_t header_size = MIN(shared->header_size, sizeof(struct ib_user_mad_hdr));
	const uint8_t *mad = (const uint8_t *)buffer + header_size;
	struct ib_user_mad_hdr header = { 0 };
	size_t length = size - header_size;
	int error;

	if (size < header_size + rmpp_size)
		return -EINVAL;
	memcpy(&header, buffer, header_size);
	if (mad_class(mad) == UMAD_CLASS_SUBN_ADM && !mad_is_response(mad))
		shim_note_sa_request();
	error = take_lock(&shared->write_lock);
	if (error)
		return error;
	error = length > MAD_SIZE_OPA ? write_long(fd, &header, mad, length) :
					write_slot(file, fd, &header, mad, length);
	if (!mad_is_response(mad))
		shared->highest_tid = MAX(shared->highest_tid, (uint32_t)mad_tid(mad));
	pthread_mutex_unlock(&shared->write_lock);
	return error ?: (ssize_t)size;
}

static int read_long(int fd, uint8_t *mad, size_t length)
{
	struct shim_call call = { UMAD_READ_LONG };
	int error = shim_call(fd, &call);

	if (!error && syscall(SYS_pread64, call.out_fds[0], mad, length, 0) != (ssize_t)length)
		error = -EFAULT;
	if (call.out_fd_count)
		syscall(SYS_close, call.out_fds[0]);
	return error;
}

/* A buffer that holds only the first segment gets that, with the whole length in the header. */
static ssize_t copy_out(int fd, const struct umad_slot *slot, size_t header_size, uint8_t *buffer,
			size_t size)
{
	size_t length = slot->length, first = MIN(length, mad_max_size(slot->mad));
	size_t room = size - header_size;

	if (room < first)
		return -EINVAL;
	memcpy(buffer, &slot->header, header_size);
	memcpy(buffer + header_size, slot->mad, room < length ? first : MIN(length, MAD_SIZE_OPA));
	if (room < length)
		return -ENOSPC;
	if (length <= MAD_SIZE_OPA)
		return header_size + length;
	return read_long(fd, buffer + header_size, length) ?: (ssize_t)(header_size + length);
}

/* Returns 0 if another reader was quicker. */
static ssize_t read_slot(struct shim_file *file, int fd, size_t header_size, void *buffer,
			 size_t size)
{
	struct umad_shared *shared = file->state;
	uint32_t position = shared->reads;
	struct umad_slot *slot = &shared->read_slots[position % UMAD_SLOTS];
	ssize_t result;

	if (!shim_pending(file))
		return 0;
	umad_prefetch(slot, 0);
	result = await_index(fd, &slot->end, position) ?:
			 copy_out(fd, slot, header_size, buffer, size);
	if (result < 0)
		return result;
	shim_take_pending(file, fd);
	shared->reads = position + 1;
	if (!shared->will_look || !(shared->reads % (UMAD_SLOTS / 2)))
		shim_ring(file);
	return result;
}

static ssize_t read_umad(struct shim_file *file, int fd, void *buffer, size_t size)
{
	struct umad_shared *shared = file->state;
	size_t header_size = MIN(shared->header_size, sizeof(struct ib_user_mad_hdr));
	ssize_t result = size < header_size ? -EINVAL : 0;

	while (!result) {
		result = shim_wait_pending(file, fd) ?: take_lock(&shared->read_lock);
		if (result)
			break;
		result = read_slot(file, fd, header_size, buffer, size);
		pthread_mutex_unlock(&shared->read_lock);
	}
	return result;
}

static int control_umad(struct shim_file *file, int fd, unsigned long request, void *argument)
{
	static const struct {
		unsigned long request;
		enum umad_op op;
		size_t size;
	} ioctls[] = {
		{ IB_USER_MAD_REGISTER_AGENT, UMAD_REGISTER, sizeof(struct ib_user_mad_reg_req) },
		{ IB_USER_MAD_REGISTER_AGENT2, UMAD_REGISTER2,
		  sizeof(struct ib_user_mad_reg_req2) },
		{ IB_USER_MAD_UNREGISTER_AGENT, UMAD_UNREGISTER, sizeof(uint32_t) },
		{ IB_USER_MAD_ENABLE_PKEY, UMAD_ENABLE_PKEY, 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(ioctls); i++)
		if (ioctls[i].request == request)
			return shim_call(fd, &(struct shim_call){ ioctls[i].op, argument,
								  ioctls[i].size, .out = argument,
								  .out_size = ioctls[i].size });
	return -ENOTTY;
}

SHIM_DEVICE(umad) = {
	.name = "umad",
	.prefix = "/dev/infiniband/umad",
	.follows = NAME_UNIT,
	.major = UMAD_MAJOR,
	.answers_at_once = true,
	.attach = attach_umad,
	.detach = detach_umad,
	.read = read_umad,
	.write = write_umad,
	.ioctl = control_umad,
};

static int attach_issm(struct shim_file *file, int fd, bool inherited)
{
	return inherited ?
		       0 :
		       shim_call(fd, &(struct shim_call){ ISSM_ACQUIRE, .interruptible = true });
}

SHIM_DEVICE(issm) = {
	.name = "issm",
	.prefix = "/dev/infiniband/issm",
	.follows = NAME_UNIT,
	.major = UMAD_MAJOR,
	.minor = ISSM_FIRST_MINOR,
	.attach = attach_issm,
	.detach = shim_await_release,
};
