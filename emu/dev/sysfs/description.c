// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Writing to node_desc, as rdma-ndd does. Each write is a whole description. */
#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>

#include "emu/daemon/control/control.h"
#include "emu/daemon/conversation.h"
#include "emu/model/fabric/changes.h"

static struct node *adapter_named(const struct device_file *file)
{
	const struct topo_host *host = &file->daemon->topology->hosts[file->host];

	for (uint32_t unit = 0; unit < host->adapter_count; unit++) {
		struct node *node = file->daemon->fabric->nodes[host->adapters[unit]];

		if (!strcmp(hfi_of(node)->name, file->name) && !adapter_is_absent(&node->ports[1]))
			return node;
	}
	return NULL;
}

/* Linux cuts it short in the same way, and keeps the newline of an `echo`. */
static void store(struct conversation *conversation, const void *text, size_t size)
{
	char description[NODE_DESCRIPTION_SIZE + 1] = "";

	memcpy(description, text, MIN(size, NODE_DESCRIPTION_SIZE));
	free(fabric_set_description(conversation->daemon->fabric->nodes[conversation->number],
				    description));
}

static int open_file(struct device_file *file)
{
	conversations_catch_up(file->daemon, store);
	file->node = adapter_named(file);
	return file->node ? 0 : -ENOENT;
}

static int begin(struct device_file *file, struct device_call *call)
{
	struct conversation *conversation = conversation_begin(call, store);

	if (!conversation)
		return -errno;
	conversation->number = fabric_node_index(file->node);
	if ((file->flags & O_ACCMODE) == O_RDWR) {
		char *line = xasprintf("%s\n", file->node->description);

		conversation_say(conversation, line, strlen(line));
		free(line);
	}
	shutdown(conversation->watch.fd, SHUT_WR);
	return 0;
}

DEVICE_TYPE(description) = { .name = DESCRIPTION_DEVICE, .open = open_file, .call = begin };

/* The shim asks before node_desc is read, so that an earlier write shows. */
static void handle_descriptions(struct request *request)
{
	conversations_catch_up(request->daemon, store);
}

REGISTER(control_commands, struct control_command, descriptions) = { "descriptions",
								     handle_descriptions };
