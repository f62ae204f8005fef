// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* --guest: offers a host's adapter to one virtual machine at a time, whose own driver runs it. */
#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "emu/common/guest.h"
#include "emu/daemon/control/control.h"
#include "emu/daemon/listener.h"
#include "emu/dev/vfio/protocol.h"

#define READ_SIZE 16384
#define READS_PER_TURN 16

struct slot {
	struct listener listener;
	struct watch connection; /* its fd is -1 without a VM */
	struct vfio_server server;
	struct node *node;
	char *name;
	LIST_ENTRY(slot) link;
};

static LIST_HEAD(, slot) slots;

/* A VM waits for each reply, so the socket is full only if it misbehaves. */
static bool send_reply(struct vfio_server *server, const void *bytes, size_t size)
{
	int fd = container_of(server, struct slot, server)->connection.fd;

	return send(fd, bytes, size, MSG_NOSIGNAL) == (ssize_t)size;
}

static void complain(struct vfio_server *server, const char *problem)
{
	daemon_log("guest %s: %s", container_of(server, struct slot, server)->name, problem);
}

static void hang_up(struct slot *slot)
{
	if (slot->connection.fd < 0)
		return;
	daemon_close_watch(slot->listener.daemon, &slot->connection);
	vfio_hang_up(&slot->server);
	complain(&slot->server, "its VM has gone, and the adapter is reset");
}

/* Says whether there may be more to read. */
static bool receive(struct slot *slot)
{
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(VFIO_FDS_MAX * sizeof(int))];
	uint8_t bytes[READ_SIZE];
	struct msghdr header = { .msg_iov = &(struct iovec){ bytes, sizeof(bytes) },
				 .msg_iovlen = 1,
				 .msg_control = control,
				 .msg_controllen = sizeof(control) };
	ssize_t size = recvmsg(slot->connection.fd, &header, MSG_CMSG_CLOEXEC);
	struct cmsghdr *rights = size > 0 ? CMSG_FIRSTHDR(&header) : NULL;
	size_t fd_count = rights && rights->cmsg_type == SCM_RIGHTS ?
				  (rights->cmsg_len - CMSG_LEN(0)) / sizeof(int) :
				  0;

	if (size < 0 && errno == EAGAIN)
		return false;
	if (size > 0 && vfio_receive(&slot->server, bytes, size,
				     fd_count ? (int *)CMSG_DATA(rights) : NULL, fd_count))
		return true;
	hang_up(slot);
	return false;
}

static void connection_ready(struct watch *watch, short revents)
{
	struct slot *slot = container_of(watch, struct slot, connection);

	for (int turn = 0; turn < READS_PER_TURN && receive(slot); turn++)
		continue;
}

/* A VM that restarts may connect before we have heard that the last one died. */
static void accepted(struct listener *listener, int fd)
{
	struct slot *slot = container_of(listener, struct slot, listener);

	if (poll(&(struct pollfd){ slot->connection.fd, POLLRDHUP }, 1, 0) > 0)
		hang_up(slot);
	if (slot->connection.fd >= 0) {
		complain(&slot->server, "turned away a second VM");
		close(fd);
		return;
	}
	slot->connection = (struct watch){ fd, POLLIN, connection_ready };
	daemon_watch(listener->daemon, &slot->connection);
}

/* Gives NULL, or why that node cannot be a guest's. */
static const char *objection(struct daemon *daemon, uint32_t index)
{
	const struct topo_node *plan = &daemon->topology->nodes[index];

	if (plan->is_switch)
		return "is a switch";
	if (!topo_is_of_host(plan))
		return "is not a host";
	if (pci_of(daemon->fabric->nodes[index]))
		return "is named twice";
	if (daemon_foreign_node(daemon, index))
		return "belongs to another part: give --guest to that part's daemon";
	if (daemon->topology->hosts[plan->host].adapter_count > 1)
		return "has several adapters, and a guest takes only one";
	if (plan->port_count > 1)
		return "has several ports, and Linux's hfi1 drives only one";
	if (daemon->fabric->router)
		return "needs a real manager, since only SMPs can tell Linux's driver its LID: "
		       "leave out --sm static";
	return NULL;
}

static int open_slot(struct daemon *daemon, uint32_t index)
{
	struct slot *slot = xcalloc(1, sizeof(*slot));
	char *socket_name = guest_socket_name(index);
	int status;

	slot->listener = (struct listener){ socket_name, accepted };
	status = listener_open(&slot->listener, daemon);
	if (status) {
		free(socket_name);
		free(slot);
		return status;
	}
	slot->node = daemon->fabric->nodes[index];
	slot->name = xstrdup(slot->node->name);
	slot->connection.fd = -1;
	slot->server.send = send_reply;
	slot->server.complain = complain;
	vfio_attach(&slot->server, hfi_of(slot->node));
	LIST_INSERT_HEAD(&slots, slot, link);
	return 0;
}

static int add_guest(struct daemon *daemon, const char *text)
{
	struct guest_spec spec;
	char *error = NULL;
	int index = guest_spec_parse(text, &spec, &error) ?
			    topology_find_node(daemon->topology, spec.host, &error) :
			    -1;
	const char *problem = index < 0 ? NULL : objection(daemon, index);
	int status = index < 0 ? daemon_fail(STATUS_BAD_INPUT, "%s", error) :
		     problem ? daemon_fail(STATUS_BAD_INPUT, "--guest: %s %s", spec.host, problem) :
			       open_slot(daemon, index);

	guest_spec_free(&spec);
	free(error);
	return status;
}

static void stop(struct daemon *daemon)
{
	for (struct slot *slot; (slot = LIST_FIRST(&slots));) {
		LIST_REMOVE(slot, link);
		hang_up(slot);
		if (slot->server.pci)
			hfi_detach(hfi_of(slot->node));
		listener_close(&slot->listener);
		free((char *)slot->listener.name);
		free(slot->name);
		free(slot);
	}
}

static int start(struct daemon *daemon)
{
	const char *text;
	int status = 0;

	for (size_t i = 0; !status && (text = options_nth(&daemon->options, "guest", i)); i++)
		status = add_guest(daemon, text);
	if (status)
		stop(daemon);
	return status;
}

/* It follows the hook that cuts the fabric into parts, which is linked first. */
DAEMON_HOOK(vfio) = { PHASE_CABLES, start, stop };

static void list_guest(struct table *table, struct daemon *daemon, struct node *node)
{
	const struct slot *slot;

	LIST_FOREACH(slot, &slots, link) {
		if (!slot->server.pci || slot->node != node)
			continue;
		table_row(table);
		table_number(table, "index", fabric_node_index(node));
		table_text(table, "state", "%s",
			   slot->connection.fd < 0	   ? "waiting" :
			   pci_is_probed(slot->server.pci) ? "probed" :
							     "connected");
		table_text(table, "socket", "%s/%s", daemon->dir, slot->listener.name);
	}
}

REGISTER(control_tables, struct control_table, guests) = { "guests", list_guest };
