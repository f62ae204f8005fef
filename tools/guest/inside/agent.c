// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* softhfi-agent PORT: a guest's first process, once the drivers are loaded. */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/random.h>
#include <unistd.h>

#include "tools/guest/inside/session.h"
#include "tools/guest/relay.h"

static void open_session(struct relay *relay, const struct frame *frame)
{
	int ends[2] = { -1, -1 };

	if (frame->message.type != MESSAGE_OPEN && frame->message.type != MESSAGE_OPEN_FTRACE)
		return;
	if (!socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) && !fork()) {
		close(ends[0]);
		close(relay->port);
		relay_reset(relay);
		(frame->message.type == MESSAGE_OPEN ? session_serve : ftrace_serve)(ends[1]);
	}
	close(ends[1]);
	relay_add(relay, frame->session, ends[0]);
}

/* After a reboot, the port may still hold what was meant for the agent before. */
static void greet(int port)
{
	struct frame frame = { RELAY_GREETING, sizeof(uint64_t) };
	uint64_t number = 0, heard = 0;
	uint8_t byte;

	if (getrandom(&number, sizeof(number), GRND_INSECURE) < 0)
		err(1, "getrandom");
	memcpy(&frame.message, &number, sizeof(number));
	if (write(port, &frame, FRAME_HEADER_SIZE + frame.size) < 0)
		err(1, "cannot greet the machine");
	while (heard != number) {
		if (read(port, &byte, 1) != 1)
			err(1, "the machine does not answer");
		heard = heard >> 8 | (uint64_t)byte << 56;
	}
}

int main(int argc, char **argv)
{
	static struct relay relay = { .stray = open_session };

	relay.port = argc == 2 ? open(argv[1], O_RDWR | O_CLOEXEC) : -1;
	if (relay.port < 0)
		errx(1, "this program is for guests of softhfi, and needs their virtio port");
	signal(SIGCHLD, SIG_IGN); /* reaps sessions and orphans */
	greet(relay.port);
	fcntl(relay.port, F_SETFL, O_NONBLOCK);
	do
		relay_wait(&relay, NULL, 0, -1);
	while (relay_serve(&relay));
	errx(1, "lost the port to the machine");
}
