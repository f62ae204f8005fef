// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Chooses the host on which a program is to run. */
#include "emu/daemon/control/control.h"
#include "emu/daemon/daemon.h"
#include "emu/model/fabric/changes.h"

static bool is_off(const struct daemon *daemon, uint32_t host)
{
	return node_is_off(daemon->fabric->nodes[daemon->topology->hosts[host].adapters[0]]);
}

static bool takes_programs(const struct daemon *daemon, uint32_t host)
{
	return !daemon_foreign_host(daemon, host) && !is_off(daemon, host);
}

static int host_by_name(struct request *request)
{
	const char *name = request_string(request, "name");
	char *error = NULL;
	int number = name ? topology_find_host(request->daemon->topology, name, &error) : -1;
	const char *part = number < 0 ? NULL : daemon_foreign_host(request->daemon, number);

	if (error)
		request_invalid(request, "%s", error);
	else if (part)
		request_refuse(request, "%s belongs to part %s; run programs on it there", name,
			       part);
	else if (number >= 0 && is_off(request->daemon, number))
		request_refuse(request, "%s is off; 'softhfi node on' starts it", name);
	free(error);
	return request->error ? -1 : number;
}

static uint32_t own_host_count(const struct daemon *daemon)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < daemon->topology->host_count; i++)
		count += takes_programs(daemon, i);
	return count;
}

/* This daemon's hosts are taken in a circle. */
static int host_by_turn(struct request *request)
{
	uint32_t count = own_host_count(request->daemon);
	uint64_t turn = 0;

	if (request_has(request, "turn") && !request_number(request, "turn", UINT64_MAX, &turn))
		return -1;
	if (!count) {
		request_refuse(request, "the fabric has no host to run on");
		return -1;
	}
	turn %= count;
	for (int number = 0;; number++)
		if (takes_programs(request->daemon, number) && turn-- == 0)
			return number;
}

int request_choose_host(struct request *request)
{
	struct daemon *daemon = request->daemon;
	int number = request_has(request, "name") ? host_by_name(request) : host_by_turn(request);

	if (number >= 0) {
		result_number(request, "number", number);
		result_number(request, "host_count", own_host_count(daemon));
		result_text(request, "name", "%s", daemon->topology->hosts[number].name);
	}
	return number;
}
