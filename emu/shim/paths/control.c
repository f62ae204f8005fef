// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The shim's requests to the control socket. */
#include "emu/abi/control.h"
#include "emu/shim/paths/resolve.h"

static bool exchange(int fd, const char *request, char *reply, size_t size)
{
	struct iovec line[] = { { (char *)request, strcspn(request, "\n") }, { "\n", 1 } };
	struct msghdr message = { .msg_iov = line, .msg_iovlen = ARRAY_SIZE(line) };

	if (TEMP_FAILURE_RETRY(sendmsg(fd, &message, MSG_NOSIGNAL)) < 0)
		return false;

	ssize_t length = TEMP_FAILURE_RETRY(recv(fd, reply, size - 1, MSG_WAITALL));

	reply[MAX(length, 0)] = '\0';
	return !strncmp(reply, "{\"result\"", strlen("{\"result\""));
}

bool shim_control(const char *request, char *reply, size_t reply_size)
{
	char start[32];
	int saved = errno;
	int fd = shim_dir() ? control_connect(shim_dir()) : -1;
	bool done = fd >= 0 &&
		    exchange(fd, request, reply ?: start, reply ? reply_size : sizeof(start));

	if (fd >= 0)
		close(fd);
	errno = saved;
	return done;
}

bool ask_about_host(const char *command, char *reply, size_t reply_size)
{
	char request[64];

	snprintf(request, sizeof(request), "{\"command\":\"%s\",\"host\":%u}", command,
		 shim_host());
	return shim_control(request, reply, reply_size);
}

static void ask_for_tree(void)
{
	static const char error[] = "{\"error\":\"";
	SCRATCH(text);

	if (!text)
		return;
	snprintf(text, PATH_MAX, "%s/hosts/%u/" TREE_COMPLETE, shim_dir(), shim_host());
	if (REAL(access)(text, F_OK) && !ask_about_host("files", text, PATH_MAX) &&
	    !strncmp(text, error, strlen(error)))
		shim_warn("%.*s", (int)strcspn(text + strlen(error), "\""), text + strlen(error));
}

void need_host_tree(void)
{
	static atomic_bool asked;

	if (!asked)
		ask_for_tree();
	asked = true;
}

void shim_note_sa_request(void)
{
	static atomic_bool noted;
	char reply[32];

	if (noted || atomic_exchange(&noted, true))
		return;
	if (shim_control("{\"command\":\"has-manager\"}", reply, sizeof(reply)) &&
	    strstr(reply, "false"))
		shim_warn(
			"this program asks the SA, but no manager runs on the fabric; start it with "
			"'softhfi up --sm opafm' or '--sm opensm'");
}
