// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Any bytes and descriptors from a VM get sound replies, and leave no descriptor behind. */
#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

#include "emu/common/guest.h"
#include "emu/dev/vfio/messages.h"
#include "emu/dev/vfio/protocol.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/rig.h"

#define MAX_STEPS 64
#define FDS_PER_STEP (VFIO_FDS_MAX + 2)

static bool check_reply(struct vfio_server *server, const void *bytes, size_t size)
{
	if (size < vfio_header_size || size > VFIO_MESSAGE_MAX || vfio_header_bytes(bytes) != size)
		abort();
	return true;
}

static void ignore(struct vfio_server *server, const char *problem)
{
}

/* An eventfd, memory that may shrink, or memory that may not. */
static int make_fd(unsigned int kind)
{
	int fd = kind ? memfd_create("guest", MFD_ALLOW_SEALING) : eventfd(0, 0);

	if (fd < 0 || (kind && ftruncate(fd, 1 << 16)) ||
	    (kind > 1 && fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK)))
		abort();
	return fd;
}

static void take_step(struct vfio_server *server, struct fuzz_input *input, int *highest_fd)
{
	unsigned int manner = fuzz_number(input, 1), command = fuzz_number(input, 1);
	size_t size = vfio_header_size + fuzz_number(input, 1),
	       fd_count = manner / 8 % FDS_PER_STEP;
	uint8_t *bytes = xcalloc(1, size);
	int fds[FDS_PER_STEP];

	if (manner & 4) {
		size = fuzz_take(input, bytes, size);
	} else {
		fuzz_take(input, bytes + vfio_header_size, size - vfio_header_size);
		vfio_header_set_command(bytes, command % 16);
		vfio_header_set_flags(bytes, command & VFIO_NO_REPLY);
		vfio_header_set_bytes(bytes, size);
	}
	for (size_t i = 0; i < fd_count; i++) {
		fds[i] = make_fd(manner % 4);
		*highest_fd = MAX(*highest_fd, fds[i]);
	}
	if (!vfio_receive(server, bytes, size, fds, fd_count))
		vfio_hang_up(server);
	free(bytes);
}

static int count_open(int highest_fd)
{
	int count = 0;

	for (int fd = 0; fd <= highest_fd; fd++)
		count += fcntl(fd, F_GETFD) >= 0;
	return count;
}

FUZZ_TARGET(vfio_user)
{
	struct fuzz_input input = { data, size };
	struct vfio_server *server = xcalloc(1, sizeof(*server));
	struct rig *rig = rig_new("pair", 1);
	int highest_fd = 64, before = count_open(highest_fd);

	server->send = check_reply;
	server->complain = ignore;
	vfio_attach(server, hfi_of(rig_node(rig, "host0")));
	for (int steps = 0; input.size && steps < MAX_STEPS; steps++) {
		take_step(server, &input, &highest_fd);
		fabric_advance(rig->fabric, NS_PER_MS);
	}
	vfio_hang_up(server);
	if (count_open(highest_fd) != before)
		abort();
	rig_free(rig);
	free(server);
}

FUZZ_TARGET(guest_option)
{
	char *text = must_have(strndup(size ? (const char *)data : "", size)), *error = NULL;
	struct guest_spec spec;

	if (guest_spec_parse(text, &spec, &error) == !!error)
		abort();
	guest_spec_free(&spec);
	free(error);
	free(text);
}
