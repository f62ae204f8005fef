// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/common/cluster/files.h"

#include <sys/mount.h>

#include "emu/common/cluster/spaces.h"
#include "emu/common/directory.h"
#include "emu/common/mounts.h"

/* ld.so.preload cannot quote a path, and a script can only with care, so both go by links. */
#define SHIM_LINK CLUSTER_PROGRAMS "/" SHIM_LIBRARY
#define COMMAND_LINK CLUSTER_PROGRAMS "/softhfi"
#define OUR_SSH CLUSTER_PROGRAMS "/ssh"

/* Writes /etc/NAME: our line, and then the machine's but for those that contain `dropped`. */
static bool amend(const char *old, const char *name, const char *ours, const char *dropped)
{
	char *from = xasprintf("%s/%s", old, name), *to = xasprintf("/etc/%s", name), *line = NULL;
	FILE *in = fopen(from, "re"), *out = fopen(to, "wxe");
	size_t room = 0;

	if (out)
		fprintf(out, "%s\n", ours);
	while (in && out && getline(&line, &room, in) > 0)
		if (!strstr(line, dropped))
			fputs(line, out);
	if (in)
		fclose(in);
	free(line);
	free(from);
	free(to);
	return out && !fclose(out);
}

static bool link_part(const char *name, const char *link)
{
	char *path = installed_file(name);
	bool linked = path && !symlink(path, link);

	free(path);
	return linked;
}

static bool fill_etc(const char *old)
{
	return !mkdir(CLUSTER_FOLDER, 0755) && !mkdir(CLUSTER_PROGRAMS, 0755) &&
	       link_part(SHIM_LIBRARY, SHIM_LINK) && link_part("softhfi", COMMAND_LINK) &&
	       write_text(OUR_SSH, 0755, "#!/bin/sh\nexec " COMMAND_LINK " ssh \"$@\"\n") &&
	       !symlink(CLUSTER_FOLDER "/hostname", "/etc/hostname") &&
	       !mknod("/etc/hosts", S_IFREG | 0644, 0) &&
	       amend(old, "nsswitch.conf", "hosts: files", "hosts:") &&
	       amend(old, "ld.so.preload", SHIM_LINK, SHIM_LIBRARY);
}

static bool done_or_absent(int result)
{
	return !result || errno == ENOENT;
}

/* scp and others name ssh by its path. nscd would answer with the machine's /etc/hosts. */
bool make_common_files(void)
{
	return rebuild("/etc", fill_etc) &&
	       done_or_absent(mount(OUR_SSH, "/usr/bin/ssh", NULL, MS_BIND, NULL)) &&
	       done_or_absent(mount("softhfi", "/var/run/nscd", "tmpfs", 0, NULL));
}

/* What a program wrote to /etc would seem to be kept, and be lost with the fabric. */
bool make_host_files(const char *name, const char *tree)
{
	return !mount("shm", "/dev/shm", "tmpfs", MS_NOSUID | MS_NODEV, NULL) &&
	       !mount("softhfi", CLUSTER_FOLDER, "tmpfs", 0, "mode=755") &&
	       !symlink(tree, CLUSTER_HOST_LINK) &&
	       write_text(CLUSTER_FOLDER "/hostname", 0644, "%s\n", name) &&
	       !mount(NULL, "/etc", NULL, MS_REMOUNT | MS_BIND | MS_RDONLY, NULL);
}
