// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The hosts' names, and the /etc/hosts that all of them read. */
#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "emu/common/topo/edit.h"
#include "emu/daemon/cluster/internal.h"
#include "emu/daemon/control/control.h"

#define DRAFT ".hosts"

char *host_dns_name(const struct daemon *daemon, uint32_t number)
{
	char *name = xasprintf("%.*s", HOST_NAME_MAX, daemon->topology->hosts[number].name);

	for (char *letter = name; *letter; letter++)
		if (!isalnum((unsigned char)*letter) && !strchr("._", *letter))
			*letter = '-';
	return name;
}

static const char *dotted(uint32_t address)
{
	return inet_ntoa((struct in_addr){ htonl(address) });
}

/* FastFabric calls a host's IPoIB address HOST-opa. A precision of 0 prints no digit for unit 0. */
#define IPOIB_NAME "%s-opa%.0u"

static void print_host(FILE *out, const struct daemon *daemon, uint32_t number)
{
	uint32_t units = MIN(daemon->topology->hosts[number].adapter_count, CLUSTER_UNITS_MAX);
	char *name = host_dns_name(daemon, number);

	fprintf(out, "%s %s\n", dotted(cluster_management_address(number)), name);
	for (uint32_t unit = 0; unit < units; unit++)
		fprintf(out, "%s " IPOIB_NAME "\n", dotted(cluster_ipoib_address(number, unit)),
			name, unit);
	free(name);
}

int cluster_write_names(struct daemon *daemon)
{
	int etc = daemon->cluster->base.etc;
	int fd = openat(etc, DRAFT, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);

	if (fd < 0)
		return -errno;

	FILE *out = must_have(fdopen(fd, "w"));

	fputs("127.0.0.1 localhost\n::1 localhost\n", out);
	for (uint32_t host = 0; host < MIN(daemon->topology->host_count, CLUSTER_HOSTS_MAX); host++)
		if (topology_has_host(daemon->topology, host))
			print_host(out, daemon, host);
	return fclose(out) || renameat(etc, DRAFT, etc, "hosts") ? -errno : 0;
}

static bool is_called(const char *wanted, const char *name, uint32_t address)
{
	return !strcasecmp(wanted, name) || !strcmp(wanted, dotted(address));
}

/* The address that a name or a dotted address stands for, if it is one of this host's; or 0. */
static uint32_t address_called(const struct daemon *daemon, uint32_t number, const char *wanted)
{
	uint32_t units = MIN(daemon->topology->hosts[number].adapter_count, CLUSTER_UNITS_MAX);
	char *name = host_dns_name(daemon, number);
	uint32_t address = cluster_management_address(number);
	bool found = is_called(wanted, name, address);

	for (uint32_t unit = 0; !found && unit < units; unit++) {
		char *ipoib = xasprintf(IPOIB_NAME, name, unit);

		address = cluster_ipoib_address(number, unit);
		found = is_called(wanted, ipoib, address);
		free(ipoib);
	}
	free(name);
	return found ? address : 0;
}

/* For ssh, also without --cluster: the host by any name that `exec` or /etc/hosts knows. */
static void handle_login(struct request *request)
{
	const struct topology *topology = request->daemon->topology;
	const char *wanted = request_string(request, "name");
	char *error = NULL;
	int found = wanted ? topology_find_host(topology, wanted, &error) : -1;

	for (uint32_t host = 0; error && found < 0 && host < topology->host_count; host++) {
		uint32_t address = topology_has_host(topology, host) ?
					   address_called(request->daemon, host, wanted) :
					   0;

		if (address)
			found = host;
		if (address && cluster_management_host(address) < 0)
			result_text(request, "ipoib", "%s", dotted(address));
	}
	if (found >= 0)
		result_text(request, "name", "%s", topology->hosts[found].name);
	else if (error)
		request_invalid(request, "%s", error);
	free(error);
}

REGISTER(control_commands, struct control_command, login) = { "login", handle_login };
