/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The daemon's end of a descriptor as in emu/abi/conversation.h. It outlives the device file. */
#pragma once

#include "emu/abi/conversation.h"
#include "emu/daemon/device.h"

struct conversation;

typedef void conversation_handler(struct conversation *conversation, const void *message,
				  size_t size);

struct conversation {
	struct daemon *daemon;
	uint32_t host;
	uint32_t number; /* from the call; its handler may put another there */
	conversation_handler *handler;

	struct watch watch;
	struct utterance *unsent;
	struct conversation *prev, *next;
};

/* Serves CONVERSATION_BEGIN. Returns NULL and sets errno on failure. */
struct conversation *conversation_begin(struct device_call *call, conversation_handler *handler);

/* Goes out as the program reads. Nothing more is taken from the program until all has gone. */
void conversation_say(struct conversation *conversation, const void *message, size_t size);

/* Takes what programs have written to this handler by now. */
void conversations_catch_up(struct daemon *daemon, conversation_handler *handler);
