// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Which hosts have namespaces, and their making and end. */
#include <net/if_arp.h>

#include "emu/common/directory.h"
#include "emu/common/topo/edit.h"
#include "emu/daemon/cluster/internal.h"
#include "trace/base/monotonic.h"

/* Each try takes milliseconds and a line of the log, and packets come in millions. */
#define RETRY_DELAY (10 * NS_PER_S)

static struct cluster_host *made_host(const struct daemon *daemon, uint32_t number)
{
	return number < daemon->cluster->room ? daemon->cluster->hosts[number] : NULL;
}

bool cluster_is_made(const struct daemon *daemon, uint32_t host)
{
	return made_host(daemon, host);
}

static bool is_ours(const struct daemon *daemon, uint32_t number)
{
	return number < CLUSTER_HOSTS_MAX && topology_has_host(daemon->topology, number) &&
	       !daemon_foreign_host(daemon, number);
}

static void make_room(struct cluster *cluster, uint32_t number)
{
	uint32_t room = 2 * number + 1;

	if (number < cluster->room)
		return;
	cluster->hosts = xreallocarray(cluster->hosts, room, sizeof(struct cluster_host *));
	cluster->retry_at = xreallocarray(cluster->retry_at, room, sizeof(*cluster->retry_at));
	for (; cluster->room < room; cluster->room++) {
		cluster->hosts[cluster->room] = NULL;
		cluster->retry_at[cluster->room] = 0;
	}
}

static void forget(struct cluster_host *host)
{
	host->daemon->cluster->hosts[host->number] = NULL;
	daemon_close_watch(host->daemon, &host->management);
	spaces_close(&host->spaces);
	free(host);
}

void cluster_release(struct daemon *daemon, uint32_t host)
{
	if (!made_host(daemon, host))
		return;
	FOR_EACH_REGISTERED(cluster_hooks, struct cluster_hook, hook)
		if (hook->ending)
			hook->ending(daemon, host);
	forget(made_host(daemon, host));
}

static int make_interfaces(struct cluster_host *host)
{
	int result = management_start(host);

	if (!result && !descriptor_may_stay(host->management.fd))
		result = -ENFILE;
	if (result) {
		forget(host);
		return result;
	}
	FOR_EACH_REGISTERED(cluster_hooks, struct cluster_hook, hook) {
		int own = hook->made(host->daemon, host->number);

		result = result ?: own;
	}
	if (result)
		cluster_release(host->daemon, host->number);
	return result;
}

static char *make_host(struct daemon *daemon, uint32_t number)
{
	struct spaces spaces;
	char *name = host_dns_name(daemon, number);
	char *dir = realpath(daemon->dir, NULL); /* the shim compares it with getcwd() */
	char *tree = xasprintf("%s/" FABRIC_HOSTS "/%u", dir ?: daemon->dir, number);
	char *error = spaces_make(&spaces, &daemon->cluster->base, name, tree);

	make_room(daemon->cluster, number);
	if (!error) {
		struct cluster_host *host = xmalloc(sizeof(*host));

		*host = (struct cluster_host){ daemon, number, spaces, { .fd = -1 } };
		daemon->cluster->hosts[number] = host;

		int result = make_interfaces(host);

		if (result)
			error = xasprintf("cannot make its interfaces: %s", strerror(-result));
	}
	if (error)
		daemon_log("%s: %s", name, error);
	daemon->cluster->retry_at[number] = error ? monotonic_ns() + RETRY_DELAY : 0;
	free(tree);
	free(dir);
	free(name);
	return error;
}

struct cluster_host *host_provide(struct daemon *daemon, uint32_t number, char **error)
{
	*error = NULL;
	if (!is_ours(daemon, number))
		*error = xasprintf("this daemon has no host number %u", number);
	else if (!made_host(daemon, number))
		*error = make_host(daemon, number);
	return *error ? NULL : made_host(daemon, number);
}

static bool has_just_failed(const struct cluster *cluster, uint32_t number)
{
	return number < cluster->room && cluster->retry_at[number] &&
	       monotonic_ns() < cluster->retry_at[number];
}

int cluster_provide(struct daemon *daemon, uint32_t host)
{
	char *error;

	if (!is_ours(daemon, host))
		return -ENOENT;
	if (has_just_failed(daemon->cluster, host))
		return -ENOMEM;
	if (host_provide(daemon, host, &error))
		return 0;
	free(error);
	return -ENOMEM;
}

int cluster_run(struct daemon *daemon, uint32_t host, int (*work)(void *argument), void *argument)
{
	const struct cluster_host *made = made_host(daemon, host);

	return made ? spaces_run(&made->spaces, work, argument) : -ENOENT;
}

struct socket_kind {
	int domain, type, protocol;
};

static int open_socket(void *argument)
{
	const struct socket_kind *kind = argument;
	int fd = socket(kind->domain, kind->type | SOCK_CLOEXEC, kind->protocol);

	return fd < 0 ? -errno : fd;
}

int cluster_socket(struct daemon *daemon, uint32_t host, int domain, int type, int protocol)
{
	return cluster_run(daemon, host, open_socket,
			   &(struct socket_kind){ domain, type, protocol });
}

static int open_interface(void *name)
{
	return tun_open(name, ARPHRD_INFINIBAND);
}

int cluster_open_interface(struct daemon *daemon, uint32_t host, const char *name)
{
	return cluster_run(daemon, host, open_interface, (void *)name);
}

static bool is_in_shm(const char *dir)
{
	struct stat ours, shm, dev;

	return !stat(dir, &ours) && !stat("/dev/shm", &shm) && !stat("/dev", &dev) &&
	       ours.st_dev == shm.st_dev && shm.st_dev != dev.st_dev;
}

static void stop(struct daemon *daemon)
{
	struct cluster *cluster = daemon->cluster;

	if (!cluster)
		return;
	for (uint32_t host = 0; host < cluster->room; host++)
		cluster_release(daemon, host);
	cluster_base_close(&cluster->base);
	free(cluster->hosts);
	free(cluster->retry_at);
	free(cluster);
	daemon->cluster = NULL;
}

static char *make_cluster(struct daemon *daemon)
{
	struct cluster_base base;
	char *error = cluster_base_make(&base);

	if (error)
		return error;
	daemon->cluster = xcalloc(1, sizeof(*daemon->cluster));
	daemon->cluster->base = base;

	int result = cluster_write_names(daemon);

	error = result ? xasprintf("cannot write the hosts' names: %s", strerror(-result)) :
			 cluster_probe(&base);
	if (error)
		stop(daemon);
	return error;
}

static int start(struct daemon *daemon)
{
	if (!options_get(&daemon->options, "cluster"))
		return 0;
	if (daemon->topology->host_count > CLUSTER_HOSTS_MAX)
		return daemon_fail(STATUS_BAD_INPUT, "--cluster has addresses for %u hosts, not %u",
				   CLUSTER_HOSTS_MAX, daemon->topology->host_count);
	if (is_in_shm(daemon->dir))
		return daemon_fail(STATUS_BAD_INPUT,
				   "--cluster gives each host its own /dev/shm, which would hide "
				   "%s; set SOFTHFI_DIR to another place",
				   daemon->dir);

	char *error = make_cluster(daemon);
	int status = error ? daemon_fail(STATUS_REFUSED, "--cluster %s", error) : 0;

	free(error);
	return status;
}

DAEMON_HOOK(cluster) = { PHASE_NODES, start, stop };
