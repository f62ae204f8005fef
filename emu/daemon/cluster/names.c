// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The hosts' names, and the /etc/hosts that all of them read. */
#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "emu/daemon/cluster/internal.h"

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

/* FastFabric calls a host's IPoIB address HOST-opa. */
static void print_host(FILE *out, const struct daemon *daemon, uint32_t number)
{
	uint32_t units = MIN(daemon->topology->hosts[number].adapter_count, CLUSTER_UNITS_MAX);
	char *name = host_dns_name(daemon, number);

	if (units)
		fprintf(out, "%s %s\n", dotted(cluster_management_address(number)), name);
	/* A precision of 0 prints no digit for unit 0. */
	for (uint32_t unit = 0; unit < units; unit++)
		fprintf(out, "%s %s-opa%.0u\n", dotted(cluster_ipoib_address(number, unit)), name,
			unit);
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
		print_host(out, daemon, host);
	return fclose(out) || renameat(etc, DRAFT, etc, "hosts") ? -errno : 0;
}
