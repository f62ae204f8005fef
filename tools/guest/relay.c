// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "tools/guest/relay.h"

#include <unistd.h>

void relay_add(struct relay *relay, uint32_t id, int fd)
{
	APPEND(relay->sessions, relay->count, (struct relay_session){ id, fd });
}

static void hang_up(struct relay_session *session)
{
	if (session->fd >= 0)
		close(session->fd);
	session->fd = -1;
}

static void forget(struct relay *relay, struct relay_session *session)
{
	hang_up(session);
	*session = relay->sessions[--relay->count];
}

void relay_reset(struct relay *relay)
{
	while (relay->count)
		forget(relay, relay->sessions);
	relay->out_done = relay->out_size = 0;
}

void relay_welcome(struct relay *relay, const struct frame *greeting)
{
	relay_reset(relay);
	memcpy(&relay->out, &greeting->message, greeting->size);
	relay->out_size = greeting->size;
}

static bool is_sending(const struct relay *relay)
{
	return relay->out_done < relay->out_size;
}

void relay_wait(struct relay *relay, struct pollfd *others, size_t other_count, int ms)
{
	struct pollfd *waits = xcalloc(other_count + 1 + relay->count, sizeof(*waits));
	size_t count = 0;

	for (; count < other_count; count++)
		waits[count] = (struct pollfd){ others[count].fd, others[count].events };
	waits[count++] = (struct pollfd){ relay->port, POLLIN | (is_sending(relay) ? POLLOUT : 0) };
	for (size_t i = 0; i < relay->count && !is_sending(relay); i++) {
		waits[count++] = (struct pollfd){ relay->sessions[i].fd, POLLIN };
		if (relay->sessions[i].fd < 0)
			ms = 0;
	}
	poll(waits, count, ms);
	for (size_t i = 0; i < other_count; i++)
		others[i].revents = waits[i].revents;
	free(waits);
}

/* A full socket means that the sender has overrun its window. */
static void deliver(struct relay *relay, const struct frame *frame)
{
	for (size_t i = 0; i < relay->count; i++) {
		struct relay_session *session = &relay->sessions[i];

		if (session->id != frame->session)
			continue;
		if (!frame->size)
			forget(relay, session);
		else if (send(session->fd, &frame->message, frame->size,
			      MSG_DONTWAIT | MSG_NOSIGNAL) < 0)
			hang_up(session);
		return;
	}
	if (frame->size)
		relay->stray(relay, frame);
}

/* Takes one frame at most, so that a flood cannot keep the caller from its other work. */
static bool receive(struct relay *relay)
{
	for (;;) {
		size_t wanted = FRAME_HEADER_SIZE;

		if (relay->in_size >= FRAME_HEADER_SIZE) {
			if (relay->in.size > sizeof(struct message))
				return false;
			wanted += relay->in.size;
		}
		if (relay->in_size == wanted)
			break;

		ssize_t size = read(relay->port, (char *)&relay->in + relay->in_size,
				    wanted - relay->in_size);

		if (size <= 0)
			return size < 0 && errno == EAGAIN;
		relay->in_size += size;
	}
	relay->in_size = 0;
	deliver(relay, &relay->in);
	return true;
}

/* Sessions take turns. */
static void choose_frame(struct relay *relay)
{
	for (size_t tried = 0; tried < relay->count; tried++) {
		struct relay_session *session = &relay->sessions[relay->turn++ % relay->count];
		ssize_t size = recv(session->fd, &relay->out.message, sizeof(struct message),
				    MSG_DONTWAIT);

		if (size < 0 && errno == EAGAIN)
			continue;
		relay->out.session = session->id;
		relay->out.size = MAX(size, 0);
		relay->out_done = 0;
		relay->out_size = FRAME_HEADER_SIZE + relay->out.size;
		if (size <= 0)
			forget(relay, session);
		return;
	}
}

static bool transmit(struct relay *relay)
{
	if (!is_sending(relay))
		choose_frame(relay);
	if (!is_sending(relay))
		return true;

	ssize_t size = write(relay->port, (char *)&relay->out + relay->out_done,
			     relay->out_size - relay->out_done);

	relay->out_done += MAX(size, 0);
	return size >= 0 || errno == EAGAIN;
}

bool relay_serve(struct relay *relay)
{
	return receive(relay) && transmit(relay);
}
