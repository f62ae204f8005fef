// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/dev/umad/umad.h"

#include <errno.h>

/* Waiting any longer for the next request would cost more than sleeping and being woken. */
#define LINGER_NS (10 * NS_PER_US)

unsigned int umad_number(const struct daemon *daemon, const struct port *port)
{
	const struct topology *topology = daemon->topology;
	const struct topo_host *host =
		&topology->hosts[topology->nodes[fabric_node_index(port->node)].host];
	unsigned int number = port->number - 1;

	for (uint32_t unit = 0; unit < port->node->unit; unit++)
		number += topology->nodes[host->adapters[unit]].port_count;
	return number;
}

struct port *umad_port(const struct device_file *file)
{
	const struct topo_host *host = &file->daemon->topology->hosts[file->host];
	unsigned long index = strtoul(file->name, NULL, 10);

	for (uint32_t unit = 0; unit < host->adapter_count; unit++) {
		struct node *node = file->daemon->fabric->nodes[host->adapters[unit]];

		if (index < node->port_count)
			return &node->ports[index + 1];
		index -= node->port_count;
	}
	return NULL;
}

static void find_program(struct umad *umad)
{
	char path[32];
	FILE *comm;

	snprintf(path, sizeof(path), "/proc/%d/comm", umad->file->pid);
	comm = fopen(path, "re");
	if (!comm || fscanf(comm, "%15[^\n]", umad->program) != 1)
		snprintf(umad->program, sizeof(umad->program), "umad");
	if (comm)
		fclose(comm);
}

static int open_umad(struct device_file *file)
{
	struct port *port = umad_port(file);
	struct shared_memory memory;
	struct umad *umad;
	int error = port ? shared_memory_create(&memory, "umad", sizeof(*umad->shared)) : -ENOENT;

	if (error)
		return error;
	file->node = port->node;
	file->state = umad = xmalloc(sizeof(*umad));
	*umad = (struct umad){
		.file = file,
		.port = port,
		.memory = memory,
		.shared = memory.base,
		.header_size = sizeof(struct ib_user_mad_hdr_old),
	};
	umad_start_reads(umad);
	find_program(umad);
	umad->shared->header_size = umad->header_size;
	umad->shared->port = port->number;
	return 0;
}

static void release_umad(struct device_file *file)
{
	struct umad *umad = file->state;

	umad_unregister_all(umad);
	umad_stop_reads(umad);
	shared_memory_destroy(&umad->memory);
	free(umad);
}

static int call_umad(struct device_file *file, struct device_call *call)
{
	struct umad *umad = file->state;

	switch (call->op) {
	case UMAD_ATTACH:
		device_lend_fd(call, umad->memory.fd);
		return 0;
	case UMAD_CATCH_UP:
		return 0;
	case UMAD_WRITE_LONG:
		return umad_write_long(umad, call);
	case UMAD_READ_LONG:
		return umad_read_long(umad, call);
	default:
		return umad_control(umad, call);
	}
}

static const char *name_call(const struct device_call *call)
{
	if (call->op == UMAD_REGISTER || call->op == UMAD_REGISTER2)
		return "register_agent";
	return call->op == UMAD_UNREGISTER ? "unregister_agent" : NULL;
}

static bool knows_call(const char *name)
{
	return !strcmp(name, "register_agent") || !strcmp(name, "unregister_agent");
}

static bool serve_umad(struct device_file *file)
{
	bool was_read = umad_serve_reads(file->state);

	return umad_serve_writes(file->state) || was_read;
}

DEVICE_TYPE(umad) = {
	.name = "umad",
	.linger_ns = LINGER_NS,
	.lingers_if_useful = true,
	.open = open_umad,
	.release = release_umad,
	.call = call_umad,
	.call_name = name_call,
	.knows_call = knows_call,
	.serve = serve_umad,
};
