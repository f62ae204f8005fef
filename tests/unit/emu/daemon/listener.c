// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Who may connect to the daemon's sockets. A test has only one uid, so the owner's is changed. */
#include "emu/daemon/listener.h"
#include "emu/abi/message.h"
#include "emu/common/directory.h"
#include "emu/daemon/doorbell.h"
#include "emu/daemon/loop.h"
#include "tests/unit/unit.h"

#include <fcntl.h>
#include <poll.h>

static void greet(struct listener *listener, int fd)
{
	ck_assert_int_eq(write(fd, "!", 1), 1);
	close(fd);
}

static bool is_greeted(struct listener *listener)
{
	const struct daemon *daemon = listener->daemon;
	struct sockaddr_un address = socket_address(daemon->dir, daemon->dir_fd, listener->name);
	int fd = socket(AF_UNIX, SOCK_STREAM, 0);
	ssize_t size;
	char byte;

	ck_assert_int_eq(connect(fd, (struct sockaddr *)&address, sizeof(address)), 0);
	listener->watch.ready(&listener->watch, POLLIN);
	size = read(fd, &byte, 1);
	close(fd);
	return size == 1;
}

TEST(another_user_is_turned_away)
{
	struct listener listener = { PROTOCOL_SOCKET, greet };
	struct doorbell_reader doorbell = { 0 };
	struct daemon daemon = { .dir = xasprintf("%s/softhfi-XXXXXX", getenv("TMPDIR") ?: "/tmp"),
				 .doorbell = &doorbell };

	daemon.dir_fd = open(must_have(mkdtemp(daemon.dir)), O_DIRECTORY);
	ck_assert(!doorbell_open(&doorbell) && !loop_start(&daemon));
	ck_assert_int_eq(listener_open(&listener, &daemon), 0);
	ck_assert(is_greeted(&listener));
	listener.owner++;
	ck_assert(!is_greeted(&listener));

	listener_close(&listener);
	loop_stop(&daemon);
	shared_memory_destroy(&doorbell.shared);
	close(daemon.dir_fd);
	remove_tree(daemon.dir);
	free(daemon.dir);
}
