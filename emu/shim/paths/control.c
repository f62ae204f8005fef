// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The shim's requests to the control socket. */
#include "emu/abi/control.h"
#include "emu/shim/core/spare.h"
#include "emu/shim/paths/resolve.h"

struct exchange {
	const char *request;
	char *reply;
	size_t size;
};

static int talk(void *argument)
{
	const struct exchange *exchange = argument;
	struct iovec line[] = { { (char *)exchange->request, strcspn(exchange->request, "\n") },
				{ "\n", 1 } };
	struct msghdr message = { .msg_iov = line, .msg_iovlen = ARRAY_SIZE(line) };
	int fd = control_connect(shim_dir());

	if (fd < 0)
		return -errno;
	if (TEMP_FAILURE_RETRY(REAL(sendmsg)(fd, &message, MSG_NOSIGNAL)) > 0) {
		ssize_t length = TEMP_FAILURE_RETRY(
			REAL(recv)(fd, exchange->reply, exchange->size - 1, MSG_WAITALL));

		exchange->reply[MAX(length, 0)] = '\0';
	}
	close(fd);
	return 0;
}

bool shim_control(const char *request, char *reply, size_t reply_size)
{
	char start[32];
	struct exchange exchange = { request, reply ?: start, reply ? reply_size : sizeof(start) };
	int saved = errno;

	exchange.reply[0] = '\0';
	if (shim_dir() && talk(&exchange) == -EMFILE)
		with_spare_descriptors(talk, &exchange);
	errno = saved;
	return !strncmp(exchange.reply, "{\"result\"", strlen("{\"result\""));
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
