// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "tools/cluster/join.h"

#include "emu/common/cluster/spaces.h"

bool fabric_is_cluster(void)
{
	char *dir = fabric_dir_path();
	int fd = fabric_socket_connect(dir, CLUSTER_SOCKET);

	free(dir);
	return fd >= 0 && !close(fd);
}

bool is_on_cluster(void)
{
	char *ours = cluster_dir(), *named = fabric_dir_path(), *dir = realpath(named, NULL);
	bool same = ours && dir && !strcmp(ours, dir);

	free(dir);
	free(named);
	free(ours);
	return same;
}

/* The machine may have no /usr/bin/ssh to replace, or another ssh before it. */
static void put_ssh_first(void)
{
	const char *old = getenv("PATH") ?: "/usr/bin:/bin";

	if (!strncmp(old, CLUSTER_PROGRAMS ":", strlen(CLUSTER_PROGRAMS ":")))
		return;

	char *path = xasprintf(CLUSTER_PROGRAMS ":%s", old);

	setenv("PATH", path, true);
	free(path);
}

/* Entering a mount namespace leads to its root. */
static int move(const struct spaces *spaces, const char *name)
{
	char *cwd = get_current_dir_name();
	int status = STATUS_OK;

	if (!spaces_join(spaces))
		status = fail(STATUS_REFUSED,
			      "cannot enter %s: %s; run this where the fabric was started, or on "
			      "one of its hosts",
			      name, strerror(errno));
	else if (cwd && chdir(cwd))
		warning("starting in /, since %s cannot enter %s: %s", name, cwd, strerror(errno));
	put_ssh_first();
	free(cwd);
	return status;
}

static int ask_and_move(int fd, const struct placement *placement)
{
	char answer[512] = "";
	struct received_fds received = { 0 };
	struct spaces spaces;
	int status;

	if (send(fd, &placement->host, sizeof(placement->host), MSG_NOSIGNAL) > 0)
		TEMP_FAILURE_RETRY(message_receive(
			fd, &(struct iovec){ answer, sizeof(answer) - 1 }, 1, &received, 0));
	if (received.count != SPACE_COUNT)
		return fail(STATUS_REFUSED, "%s: %s", placement->host_name,
			    *answer ? answer : "the daemon gave no namespaces; see its log");
	memcpy(spaces.fds, received.fds, sizeof(spaces.fds));
	status = move(&spaces, placement->host_name);
	spaces_close(&spaces);
	return status;
}

int join_host(const struct placement *placement)
{
	char *dir = fabric_dir_path();
	int fd = fabric_socket_connect(dir, CLUSTER_SOCKET);
	int status = STATUS_OK;

	if (fd >= 0) {
		status = ask_and_move(fd, placement);
		close(fd);
	} else if (errno != ENOENT && errno != ECONNREFUSED) {
		status = fail(STATUS_REFUSED, "cannot reach the fabric in %s: %m", dir);
	} else if (is_on_cluster()) {
		status = fail(STATUS_REFUSED, "this is a host of a cluster that has stopped; "
					      "run this outside it");
	}
	free(dir);
	return status;
}

char *probe_cluster(const char *unused)
{
	struct cluster_base base;
	char *refused = cluster_base_make(&base);

	if (refused)
		return refused;
	refused = cluster_probe(&base);
	cluster_base_close(&base);
	return refused;
}
