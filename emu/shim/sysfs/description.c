// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/shim/sysfs/description.h"

#include "emu/shim/core/conversation.h"

#define NO_PATH "node_desc:"

static int substitute(struct shim_file *file, int fd)
{
	return shim_begin_conversation(fd, NULL);
}

SHIM_DEVICE(description) = { DESCRIPTION_DEVICE, NO_PATH, NAME_PATH, .substitute = substitute };

bool is_description(const struct path *path)
{
	return strstr(path->seen, "/infiniband/") &&
	       !strcmp(strrchr(path->seen, '/'), "/" DESCRIPTION_DEVICE);
}

int description_open(const struct path *path, int flags)
{
	const char *end = strrchr(path->seen, '/');
	const char *name = (const char *)memrchr(path->seen, '/', end - path->seen) + 1;
	char device[128];
	int fd = -ENOENT;

	if (!(flags & O_ACCMODE)) {
		ask_about_host("descriptions", NULL, 0);
		return PATH_DECLINED;
	}
	snprintf(device, sizeof(device), NO_PATH "%.*s", (int)(end - name), name);
	if (shim_open_device(device, flags, &fd) && fd >= 0)
		return fd;
	return shim_fail(-fd);
}
