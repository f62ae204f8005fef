// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* A host's sysfs for programs that no preload reaches: as a directory, or mounted on /sys. */
#include <dirent.h>
#include <fnmatch.h>
#include <sched.h>
#include <sys/mount.h>

#include "tools/core/client.h"
#include "tools/core/exec.h"

static bool write_proc(const char *path, const char *format, unsigned int id)
{
	FILE *file = fopen(path, "we");

	if (!file)
		return false;
	fprintf(file, format, id);
	return !fclose(file);
}

/* Root needs no user namespace, and would lose its rights over other users' files in one. */
static bool enter_namespaces(void)
{
	uid_t uid = geteuid();
	gid_t gid = getegid();

	if (unshare(CLONE_NEWNS) && (unshare(CLONE_NEWUSER | CLONE_NEWNS) ||
				     !write_proc("/proc/self/setgroups", "deny", 0) ||
				     !write_proc("/proc/self/uid_map", "%1$u %1$u 1", uid) ||
				     !write_proc("/proc/self/gid_map", "%1$u %1$u 1", gid)))
		return false;
	return !mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL);
}

/* One step of laying the directory `from` over `to`: what to do with an entry of `from`. */
typedef bool entry_step(const char *from, const char *to);

static bool for_entries(const char *from, const char *to, entry_step *step)
{
	DIR *dir = opendir(from);
	const struct dirent *entry;
	bool good = dir;

	while (good && (entry = readdir(dir))) {
		if (entry->d_name[0] == '.')
			continue;

		char *source = xasprintf("%s/%s", from, entry->d_name);
		char *target = xasprintf("%s/%s", to, entry->d_name);

		good = step(source, target);
		free(source);
		free(target);
	}
	if (dir)
		closedir(dir);
	return good;
}

static bool exists(const char *from, const char *to)
{
	struct stat status;

	return !lstat(to, &status);
}

/* Shows `from` at `to`, unless something is there. */
static bool graft(const char *from, const char *to)
{
	char link[PATH_MAX] = "";
	struct stat status;

	if (exists(from, to))
		return true;
	if (readlink(from, link, sizeof(link) - 1) > 0)
		return !symlink(link, to);
	if (stat(from, &status) ||
	    (S_ISDIR(status.st_mode) ? mkdir(to, 0755) : mknod(to, S_IFREG, 0)))
		return false;
	return !mount(from, to, NULL, MS_BIND | MS_REC, NULL);
}

/* sysfs takes no new entries, so a directory that needs one is rebuilt in a tmpfs. */
static bool make_extensible(const char *dir)
{
	int real = open(dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
	char *hidden = xasprintf("/proc/self/fd/%d", real);
	bool good = real >= 0 && !mount("softhfi", dir, "tmpfs", 0, "mode=755") &&
		    for_entries(hidden, dir, graft);

	free(hidden);
	if (real >= 0)
		close(real);
	return good;
}

static bool overlay(const char *from, const char *to)
{
	struct stat status;

	if (!exists(from, to))
		return graft(from, to);
	if (lstat(from, &status) || !S_ISDIR(status.st_mode))
		return true;
	/* These hide the machine's own adapters, where all else adds to what is there. */
	if (!fnmatch("/sys/class/infiniband*", to, 0) || !strcmp(to, "/sys/module/hfi1"))
		return !mount(from, to, NULL, MS_BIND, NULL);
	return (for_entries(from, to, exists) || make_extensible(to)) &&
	       for_entries(from, to, overlay);
}

int mount_view(const char *tree)
{
	if (!enter_namespaces())
		return fail(STATUS_REFUSED,
			    "--mount needs user and mount namespaces, which this system "
			    "refuses (%s); give the program the path from 'softhfi sysfs' instead",
			    strerror(errno));

	char *sys = xasprintf("%s/sys", tree);
	bool mounted = overlay(sys, "/sys");

	free(sys);
	return mounted ? STATUS_OK :
			 fail(STATUS_REFUSED, "cannot mount the view on /sys: %s", strerror(errno));
}

static int print_view(const struct call *call)
{
	struct json_object *request = request_new("host", "name", call->args[0], NULL);
	struct json_object *host;

	json_object_object_add(request, "live", json_object_new_boolean(true));

	int status = request_send(request, &host);

	if (!status)
		printf("%s/sys\n", member_text(host, "tree"));
	json_object_put(host);
	return status;
}

REGISTER(commands, struct command, sysfs) = {
	.name = "sysfs",
	.usage = "[HOST]",
	.summary = "Print the path of a directory that mirrors a host's /sys",
	.help = "It holds the host's adapters, for programs that no preload reaches. Until the "
		"fabric stops, port state in it changes at once and counters four times a second.",
	.example = "prometheus-node-exporter --path.sysfs \"$(softhfi sysfs host0)\"",
	.max_args = 1,
	.run = print_view,
};
