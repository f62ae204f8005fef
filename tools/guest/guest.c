// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "tools/guest/guest.h"

#include "tools/core/client.h"

int guest_open(struct guest *guest, const char *name)
{
	char *error;
	int status = request_send(request_new("guest", "name", name, NULL), &guest->facts);

	if (status)
		return status;
	if (!guest_spec_parse(member_text(guest->facts, "spec"), &guest->spec, &error)) {
		json_object_put(guest->facts);
		return fail_with(STATUS_REFUSED, error);
	}

	unsigned int host = member_number(guest->facts, "host");

	guest->name = member_text(guest->facts, "name");
	guest->folder = fabric_path(FABRIC_GUESTS "/%u", host);
	guest->console = fabric_path(FABRIC_GUEST_CONSOLE, host);
	return STATUS_OK;
}

void guest_close(struct guest *guest)
{
	json_object_put(guest->facts);
	guest_spec_free(&guest->spec);
	free(guest->folder);
	free(guest->console);
}

char *guest_folder(uint32_t host)
{
	char *folder = fabric_path(FABRIC_GUESTS "/%u", host);

	if (!access(folder, F_OK))
		return folder;
	free(folder);
	return NULL;
}

bool guest_has(const char *folder, const char *name)
{
	char *path = xasprintf("%s/%s", folder, name);
	bool found = !access(path, F_OK);

	free(path);
	return found;
}

/* It goes by a descriptor, since the folder's path may not fit in an address. */
static int open_socket(const char *folder, const char *name, bool listens)
{
	struct sockaddr_un address = { AF_UNIX };
	int folder_fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (folder_fd < 0)
		return -1;

	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | (listens ? SOCK_NONBLOCK : 0), 0);

	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d/%s", folder_fd,
		 name);
	if (listens)
		unlinkat(folder_fd, name, 0);
	if (fd >= 0 &&
	    (listens ? bind(fd, (void *)&address, sizeof(address)) || listen(fd, SOMAXCONN) :
		       connect(fd, (void *)&address, sizeof(address)))) {
		close(fd);
		fd = -1;
	}
	close(folder_fd);
	return fd;
}

int guest_listen(const char *folder, const char *name)
{
	return open_socket(folder, name, true);
}

int guest_connect(const char *folder, const char *name)
{
	return open_socket(folder, name, false);
}

bool guest_print_report(const char *folder)
{
	char *path = xasprintf("%s/" GUEST_REPORT, folder);
	FILE *report = fopen(path, "re");

	free(path);
	if (!report)
		return false;
	for (int byte; (byte = getc(report)) != EOF;)
		putc(byte, stderr);
	fclose(report);
	return true;
}
