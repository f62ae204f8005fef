// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/daemon/conversation.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <utlist.h>

#define MESSAGE_MAX 8192
#define MESSAGES_AT_ONCE 16 /* so that one program holds up no other */

struct utterance {
	struct utterance *prev, *next;
	size_t size;
	uint8_t bytes[];
};

static void forget_oldest(struct conversation *conversation)
{
	struct utterance *oldest = conversation->unsent;

	DL_DELETE(conversation->unsent, oldest);
	free(oldest);
}

static void end(struct conversation *conversation)
{
	while (conversation->unsent)
		forget_oldest(conversation);
	DL_DELETE(conversation->daemon->conversations, conversation);
	daemon_close_watch(conversation->daemon, &conversation->watch);
	free(conversation);
}

/* Returns whether nothing is left. What a program has stopped reading is thrown away. */
static bool send_unsent(struct conversation *conversation)
{
	while (conversation->unsent) {
		if (send(conversation->watch.fd, conversation->unsent->bytes,
			 conversation->unsent->size, MSG_DONTWAIT | MSG_NOSIGNAL) < 0 &&
		    errno == EAGAIN)
			return false;
		forget_oldest(conversation);
	}
	return true;
}

static void converse(struct watch *watch, short revents)
{
	struct conversation *conversation = container_of(watch, struct conversation, watch);
	_Alignas(max_align_t) uint8_t message[MESSAGE_MAX];

	for (int i = 0; send_unsent(conversation) && i < MESSAGES_AT_ONCE; i++) {
		ssize_t size = recv(watch->fd, message, sizeof(message), MSG_DONTWAIT);

		if (size > 0) {
			conversation->handler(conversation, message, size);
		} else if (size < 0 && errno == EAGAIN) {
			break;
		} else if (!size || errno != ECONNRESET) { /* what was sent before is still there */
			end(conversation);
			return;
		}
	}

	short events = conversation->unsent ? POLLOUT : POLLIN;

	if (watch->events != events) {
		watch->events = events;
		daemon_watch(conversation->daemon, watch);
	}
}

struct conversation *conversation_begin(struct device_call *call, conversation_handler *handler)
{
	if (call->op != CONVERSATION_BEGIN || call->fd_count != 1 ||
	    call->size != sizeof(uint32_t)) {
		errno = EINVAL;
		return NULL;
	}
	if (!descriptor_may_stay(call->fds[0]))
		return NULL;

	struct conversation *conversation = xmalloc(sizeof(*conversation));

	*conversation = (struct conversation){ call->file->daemon,
					       call->file->host,
					       *(const uint32_t *)call->data,
					       handler,
					       { call->fds[0], POLLIN, converse } };
	call->fds[0] = -1;
	DL_APPEND(conversation->daemon->conversations, conversation);
	daemon_watch(conversation->daemon, &conversation->watch);
	return conversation;
}

void conversation_say(struct conversation *conversation, const void *message, size_t size)
{
	struct utterance *utterance = xmalloc(sizeof(*utterance) + size);
	bool is_next = !conversation->unsent;

	utterance->size = size;
	memcpy(utterance->bytes, message, size);
	DL_APPEND(conversation->unsent, utterance);
	if (is_next)
		send_unsent(conversation);
}

void conversations_catch_up(struct daemon *daemon, conversation_handler *handler)
{
	struct conversation *conversation, *next;

	DL_FOREACH_SAFE(daemon->conversations, conversation, next)
		if (conversation->handler == handler)
			converse(&conversation->watch, POLLIN);
}

static void stop(struct daemon *daemon)
{
	struct conversation *conversation, *next;

	DL_FOREACH_SAFE(daemon->conversations, conversation, next)
		end(conversation);
}

DAEMON_HOOK(conversations) = { PHASE_SERVICES, .stop = stop };
