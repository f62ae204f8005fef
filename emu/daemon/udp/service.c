// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* --placement and --part, and `softhfi show parts`. */
#include <errno.h>
#include <poll.h>

#include "emu/daemon/control/control.h"
#include "emu/daemon/courtesy.h"
#include "emu/daemon/loop.h"
#include "emu/daemon/runner.h"
#include "emu/daemon/udp/neighbors.h"
#include "emu/daemon/udp/socket.h"
#include "emu/model/udp/trunk.h"
#include "trace/base/clock.h"

/* Long enough for an answer to cross a local network, in which time we do not sleep. */
#define LINGER_NS (200 * NS_PER_US)
/* The passes between sending a lone packet and yielding, in which no answer can have come. */
#define POLLS_BEFORE_YIELD 2
#define BIND_ATTEMPTS 50
#define BIND_PAUSE_US 10000

struct udp_service {
	struct daemon *daemon;
	struct placement_file *placement;
	uint32_t own;
	struct cables *cables;
	struct watch watch;
	bool polling; /* instead of watching */
	uint64_t last_traffic;
	uint64_t packets_out, packets_in; /* as last seen in `cables` */
	unsigned int polls_to_skip;
	struct neighbors neighbors;
	struct udp_socket socket;
};

const char *daemon_foreign_node(const struct daemon *daemon, uint32_t node)
{
	const struct udp_service *udp = daemon->udp;
	uint32_t part = udp ? udp->placement->part_of[node] : 0;

	return udp && part != udp->own ? udp->placement->parts[part].name : NULL;
}

const char *daemon_foreign_host(const struct daemon *daemon, uint32_t host)
{
	return daemon_foreign_node(daemon, daemon->topology->hosts[host].adapters[0]);
}

struct cables *daemon_cables(const struct daemon *daemon)
{
	return daemon->udp ? daemon->udp->cables : NULL;
}

static struct placement_file *read_placement(const char *path, const struct topology *topology)
{
	struct text text;
	const char *problem = text_read(&text, path, PLACEMENT_MAX_SIZE);
	char *error = problem ? xasprintf("%s: %s", path, problem) : NULL;
	struct placement_file *placement =
		problem ? NULL : placement_parse(path, &text, topology, &error);

	if (!placement)
		daemon_fail(STATUS_BAD_INPUT, "%s", error);
	free(error);
	text_free(&text);
	return placement;
}

static int load_placement(struct daemon *daemon)
{
	const char *path = options_get(&daemon->options, "placement");
	const char *name = options_get(&daemon->options, "part");
	struct placement_file *placement;
	int own;

	if (!path || !name)
		return path || name ?
			       daemon_fail(STATUS_BAD_INPUT, "--placement and --part go together") :
			       0;
	placement = read_placement(path, daemon->topology);
	if (!placement)
		return STATUS_BAD_INPUT;
	own = placement_find(placement, name);
	if (own < 0) {
		placement_free(placement);
		return daemon_fail(
			STATUS_BAD_INPUT,
			"%s has no part '%s'; a part's name is the first word of its line", path,
			name);
	}
	daemon->udp = xcalloc(1, sizeof(*daemon->udp));
	daemon->udp->daemon = daemon;
	daemon->udp->placement = placement;
	daemon->udp->own = own;
	return 0;
}

static void free_placement(struct daemon *daemon)
{
	if (daemon->udp)
		placement_free(daemon->udp->placement);
	free(daemon->udp);
	daemon->udp = NULL;
}

static void announce(struct network *network, uint32_t part, const char *state)
{
	const struct udp_service *udp = container_of(network, struct udp_service, socket.network);

	daemon_log("part %s at %s: %s", udp->placement->parts[part].name,
		   udp->placement->parts[part].address_text, state);
}

/* While we read the socket ourselves, the I/O thread need not wake for each datagram. */
static void start_polling(struct udp_service *udp)
{
	daemon_unwatch(udp->daemon, &udp->watch);
	udp->polling = true;
}

static void readable(struct watch *watch, short revents)
{
	start_polling(container_of(watch, struct udp_service, watch));
}

static void note_traffic(struct udp_service *udp, uint64_t now)
{
	const struct cables *cables = udp->cables;
	uint64_t sent = cables->packets_out - udp->packets_out;

	if (sent || cables->packets_in != udp->packets_in)
		udp->last_traffic = now;
	if (sent)
		courtesy_note(HANDOVER_NETWORK);
	if (sent == 1 && !udp->polls_to_skip)
		udp->polls_to_skip = POLLS_BEFORE_YIELD + 1;
	udp->packets_out = cables->packets_out;
	udp->packets_in = cables->packets_in;
}

static enum sources_state poll_socket(struct daemon *daemon, bool may_linger)
{
	struct udp_service *udp = daemon->udp;
	uint64_t now = daemon->model->now;
	size_t received;
	bool lingers;

	note_traffic(udp, now);
	lingers = may_linger && now - udp->last_traffic < LINGER_NS;
	if (lingers && !udp->polling)
		start_polling(udp);
	if (!udp->polling)
		return SOURCES_QUIET;
	if (udp->polls_to_skip && --udp->polls_to_skip && lingers)
		return SOURCES_LINGERING;
	/* A small message is rarely followed by another, and its reader may need our core. */
	received = udp_socket_receive(&udp->socket, udp->cables);
	if (received)
		courtesy_note(HANDOVER_UNKNOWN);
	if (received && lingers)
		neighbors_avoid(&udp->neighbors, udp->cables, received >= DATAGRAM_MIN, now);
	if (received && (received >= DATAGRAM_MIN || !lingers))
		return SOURCES_BUSY;
	if (lingers)
		return SOURCES_LINGERING;
	udp->polling = false;
	daemon_watch(daemon, &udp->watch);
	return SOURCES_QUIET;
}

/* The io_uring of a daemon that was just killed holds its socket for a moment longer. */
static int open_socket(struct udp_service *udp)
{
	const struct part *part = &udp->placement->parts[udp->own];
	int error, attempts = BIND_ATTEMPTS;

	while ((error = -udp_socket_open(&udp->socket, udp->placement, udp->own,
					 loop_uses_uring(udp->daemon))) == EADDRINUSE &&
	       attempts--)
		usleep(BIND_PAUSE_US);
	if (!error)
		return 0;
	return daemon_fail(STATUS_REFUSED, "part %s cannot listen on %s: %s%s", part->name,
			   part->address_text, strerror(error),
			   error == EADDRNOTAVAIL ? "; is that this machine's address?" : "");
}

static int join_parts(struct daemon *daemon)
{
	struct udp_service *udp = daemon->udp;

	if (!udp)
		return 0;
	if (open_socket(udp))
		return STATUS_REFUSED;
	neighbors_init(&udp->neighbors);
	udp->socket.network.announce = announce;
	udp->cables = cables_new(daemon->fabric, udp->placement, udp->own, &udp->socket.network,
				 options_get(&daemon->options, "extended-lids") != NULL,
				 trace_time_of_day_ns());
	udp->watch = (struct watch){ udp->socket.fd, POLLIN, readable };
	udp->polling = true;
	daemon->runner->poll_network = poll_socket;
	return 0;
}

static void leave_parts(struct daemon *daemon)
{
	struct udp_service *udp = daemon->udp;

	if (!udp)
		return;
	cables_free(udp->cables);
	daemon_unwatch(daemon, &udp->watch);
	udp_socket_close(&udp->socket);
}

DAEMON_HOOK(placement) = { PHASE_NODES, load_placement, free_placement };
DAEMON_HOOK(parts) = { PHASE_CABLES, join_parts, leave_parts };

static void list_part(struct table *table, const struct udp_service *udp, const struct trunk *trunk)
{
	const struct part *part = &udp->placement->parts[trunk->part];
	size_t cables = 0, up = 0;

	for (const struct cable *cable = udp->cables->crossing;
	     cable < udp->cables->crossing + udp->cables->crossing_count; cable++) {
		cables += cable->trunk == trunk;
		up += cable->trunk == trunk && cable->port->state != PORT_DOWN;
	}
	table_row(table);
	table_text(table, "part", "%s", part->name);
	table_text(table, "address", "%s", part->address_text);
	table_text(table, "state", "%s",
		   trunk->part == udp->own ? "here" :
		   trunk->is_up		   ? "up" :
					     "down");
	table_number(table, "cables", cables);
	table_number(table, "cables_up", up);
	table_number(table, "sent", trunk->sent);
	table_number(table, "received", trunk->received);
	table_number(table, "replayed", trunk->replayed);
	for (int reason = 0; reason < DATAGRAM_DROP_COUNT; reason++)
		table_number(table, datagram_drop_names[reason], trunk->dropped[reason]);
	if (trunk->part != udp->own && !trunk->is_up)
		table_text(table, "why", "%s", trunk->state);
}

static void list_parts(struct table *table, struct daemon *daemon, struct node *node)
{
	if (daemon->udp)
		for_each_trunk(daemon->udp->cables, trunk)
			list_part(table, daemon->udp, trunk);
}

REGISTER(control_tables, struct control_table, parts) = { "parts", list_parts,
							  .whole_fabric = true };
