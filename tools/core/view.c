// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* A host's sysfs for programs that no preload reaches: as a directory, or mounted on /sys. */
#include <fnmatch.h>
#include <sys/mount.h>

#include "emu/common/mounts.h"
#include "emu/common/row.h"
#include "tools/core/client.h"
#include "tools/core/exec.h"

static bool overlay(const char *from, const char *to)
{
	struct stat status;

	if (!entry_exists(from, to))
		return graft(from, to);
	if (lstat(from, &status) || !S_ISDIR(status.st_mode))
		return true;
	/* These hide the machine's own adapters, where all else adds to what is there. */
	if (!fnmatch("/sys/class/infiniband*", to, 0) || !strcmp(to, "/sys/module/hfi1"))
		return !mount(from, to, NULL, MS_BIND, NULL);
	return (for_entries(from, to, entry_exists) || make_extensible(to)) &&
	       for_entries(from, to, overlay);
}

int mount_view(const char *tree)
{
	if (!enter_private_mounts())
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

	row_bool(request, "live", true);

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
