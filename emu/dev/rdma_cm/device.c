// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The RDMA CM in the daemon: its device, its files in sysfs, and `softhfi show cm`. */
#include <unistd.h>

#include "emu/daemon/control/control.h"
#include "emu/daemon/device.h"
#include "emu/dev/sysfs/sysfs.h"
#include "emu/model/rdma_cm/id.h"

static int start(struct daemon *daemon)
{
	daemon->ucma = ucma_new(daemon->fabric, geteuid() == 0);
	return 0;
}

static void stop(struct daemon *daemon)
{
	ucma_free(daemon->ucma);
}

DAEMON_HOOK(ucma) = { PHASE_NODES, start, stop };

static void readable(void *file)
{
	device_add_pending(file);
}

static int open_file(struct device_file *file)
{
	file->state = ucma_open(file->daemon->ucma, file->host, readable, file);
	return 0;
}

static void release_file(struct device_file *file)
{
	ucma_close(file->state);
}

static int serve_call(struct device_file *file, struct device_call *call)
{
	struct ucma_reply reply;
	int error = ucma_call(file->state, call->op, call->data, call->size, &reply);

	if ((error == -EADDRINUSE || error == -EADDRNOTAVAIL) && device_release_closed_rivals(file))
		error = ucma_call(file->state, call->op, call->data, call->size, &reply);
	if (!error)
		device_reply(call, &reply, sizeof(reply));
	return error;
}

static const char *name_call(const struct device_call *call)
{
	return call->op == UCMA_OP_WRITE ? ucma_command_name(call->data, call->size) : NULL;
}

DEVICE_TYPE(ucma) = {
	.name = UCMA_DEVICE,
	.open = open_file,
	.release = release_file,
	.call = serve_call,
	.call_name = name_call,
	.knows_call = ucma_has_command,
};

static void describe_device(const struct sysfs_host *host)
{
	struct sysfs_dir parent = sysfs_subdir(&host->root, "sys/devices/virtual");
	struct sysfs_dir device = sysfs_char_device(&parent, "misc", "infiniband/" UCMA_DEVICE,
						    UCMA_MAJOR, UCMA_MINOR);

	sysfs_file(&device, "abi_version", "%d", RDMA_USER_CM_ABI_VERSION);
}

REGISTER(sysfs_contributors, struct sysfs_contributor, ucma) = { describe_device };

static const char *space_name(uint16_t space)
{
	switch (space) {
	case RDMA_PS_TCP:
		return "TCP";
	case RDMA_PS_UDP:
		return "UDP";
	case RDMA_PS_IPOIB:
		return "IPOIB";
	default:
		return "IB";
	}
}

static const char *state_name(const struct ucma_id *id)
{
	static const char *const names[] = {
		[ID_IDLE] = "IDLE",
		[ID_BOUND] = "BOUND",
		[ID_LISTENING] = "LISTEN",
		[ID_ADDRESS_QUERY] = "ADDR_QUERY",
		[ID_ADDRESS_RESOLVED] = "ADDR_RESOLVED",
		[ID_ROUTE_QUERY] = "ROUTE_QUERY",
		[ID_ROUTE_RESOLVED] = "ROUTE_RESOLVED",
		[ID_REMOVED] = "REMOVED",
	};

	return names[id->state] ?: cm_state_name(id->connection);
}

static void list_id(struct table *table, const struct ucma_id *id)
{
	const struct device_file *file = id->file->owner;
	char text[ADDRESS_TEXT_SIZE];

	table_row(table);
	table_number(table, "id", id->number);
	table_number(table, "pid", file->pid);
	table_text(table, "space", "%s", space_name(id->space));
	table_text(table, "state", "%s", state_name(id));
	if (id->state != ID_IDLE)
		table_text(table, "local", "%s", address_text(&id->source, text));
	if (id->state >= ID_ADDRESS_QUERY)
		table_text(table, "peer", "%s", address_text(&id->destination, text));
	table_number(table, "groups", id->group_count);
}

/* An id that names no adapter is shown with ib0's. */
static void list_ids(struct table *table, struct daemon *daemon, struct node *node)
{
	for (const struct ucma_id *id = daemon->ucma->ids; id; id = id->hh.next)
		if ((id->port ?: ib0_port(daemon->fabric, id->file->host))->node == node)
			list_id(table, id);
}

REGISTER(control_tables, struct control_table, cm) = { "cm", list_ids };
