// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * rpcraw connect|accept ADDRESS PORT: one end of a connection that sends whatever it is told to.
 * It prints the key and address of a window that the peer may read and write, and then answers
 * each line of its input with a numbered one:
 *
 *	send HEX, receive, put OFFSET HEX, get OFFSET SIZE
 */
#include <arpa/inet.h>
#include <err.h>

#include "tools/rpcping/link.h"

#define WINDOW_SIZE 65536

static size_t read_hex(const char *text, uint8_t *bytes)
{
	size_t size = 0;

	for (; text && text[0] && text[1]; text += 2)
		bytes[size++] = strtoul((char[]){ text[0], text[1], 0 }, NULL, 16);
	return size;
}

static void print_hex(const uint8_t *bytes, size_t size)
{
	while (size--)
		printf("%02x", *bytes++);
}

static const char *next_word(void)
{
	return strtok(NULL, " \n") ?: "";
}

static void obey(struct link *link, uint8_t *window, char *line)
{
	const char *verb = strtok(line, " \n") ?: "";
	struct message message;

	if (!strcmp(verb, "send")) {
		link_send(link, message.data, read_hex(next_word(), message.data));
	} else if (!strcmp(verb, "receive")) {
		if (link_receive(link, &message, NO_DEADLINE))
			print_hex(message.data, message.size);
	} else {
		window += strtoul(next_word(), NULL, 10);
		if (!strcmp(verb, "put"))
			read_hex(next_word(), window);
		else
			print_hex(window, strtoul(next_word(), NULL, 10));
	}
}

static bool accept_one(struct link *link, struct sockaddr *address)
{
	struct rdma_event_channel *events = rdma_create_event_channel();
	struct rdma_cm_id *listener, *request;
	struct rdma_cm_event *event;

	if (!events || rdma_create_id(events, &listener, NULL, RDMA_PS_TCP) ||
	    rdma_bind_addr(listener, address) || rdma_listen(listener, 1) ||
	    puts("listening") < 0 || rdma_get_cm_event(events, &event))
		err(1, "listen");
	request = event->id;
	rdma_ack_cm_event(event);
	return link_accept(link, request);
}

int main(int argc, char **argv)
{
	static char line[2 * WINDOW_SIZE];
	struct sockaddr_storage storage = {};
	struct sockaddr *address = (struct sockaddr *)&storage;
	struct buffer window = {};
	struct link link;

	if (argc != 4)
		errx(1, "usage: rpcraw connect|accept ADDRESS PORT");
	setlinebuf(stdout);
	*(struct sockaddr_in *)address = (struct sockaddr_in){ AF_INET,
							       htons(strtoul(argv[3], NULL, 10)),
							       { inet_addr(argv[2]) } };
	if (!(*argv[1] == 'a' ? accept_one(&link, address) :
				link_connect(&link, address, 100 * NS_PER_S)) ||
	    !buffer_reserve(&window, &link, WINDOW_SIZE,
			    IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE))
		errx(1, "%s", link.error);
	printf("window %u %zu.\n", window.region->rkey, (size_t)window.data);
	for (unsigned int number = 1; fgets(line, sizeof(line), stdin); number++) {
		printf("%u: ", number);
		obey(&link, window.data, line);
		printf("%s.\n", link.error);
	}
	buffer_free(&window);
	link_close(&link);
	return 0;
}
