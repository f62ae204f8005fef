// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* tcpping ROUNDS: a blocking ping-pong over loopback TCP. Prints the median one-way microseconds. */
#include <arpa/inet.h>
#include <err.h>
#include <netinet/tcp.h>
#include <sys/wait.h>
#include <unistd.h>

#include "emu/abi/spin.h"

#define MESSAGE_SIZE 8

static int without_delay(int fd)
{
	if (fd < 0 || setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int)))
		err(1, "socket");
	return fd;
}

static void echo(int fd)
{
	char message[MESSAGE_SIZE];

	while (recv(fd, message, sizeof(message), MSG_WAITALL) > 0 &&
	       send(fd, message, sizeof(message), 0) > 0)
		continue;
}

static uint64_t round_trip(int fd)
{
	char message[MESSAGE_SIZE] = { 0 };
	uint64_t start = monotonic_ns();

	if (send(fd, message, sizeof(message), 0) <= 0 ||
	    recv(fd, message, sizeof(message), MSG_WAITALL) <= 0)
		err(1, "ping");
	return monotonic_ns() - start;
}

static int compare(const void *a, const void *b)
{
	return (*(const uint64_t *)a > *(const uint64_t *)b) -
	       (*(const uint64_t *)a < *(const uint64_t *)b);
}

int main(int argc, char **argv)
{
	struct sockaddr_in address = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	socklen_t size = sizeof(address);
	size_t rounds = argc == 2 ? strtoul(argv[1], NULL, 10) : 0;
	int listener = without_delay(socket(AF_INET, SOCK_STREAM, 0)), fd;
	uint64_t *times, median;

	if (!rounds)
		errx(2, "usage: tcpping ROUNDS");
	if (bind(listener, (void *)&address, size) || listen(listener, 1) ||
	    getsockname(listener, (void *)&address, &size))
		err(1, "listen");
	if (!fork()) {
		echo(without_delay(accept(listener, NULL, NULL)));
		return 0;
	}
	fd = without_delay(socket(AF_INET, SOCK_STREAM, 0));
	if (connect(fd, (void *)&address, size))
		err(1, "connect");
	times = xcalloc(rounds, sizeof(*times));
	for (size_t i = 0; i < rounds; i++)
		times[i] = round_trip(fd);
	close(fd);
	wait(NULL);
	qsort(times, rounds, sizeof(*times), compare);
	median = times[rounds / 2];
	printf("%.2f\n", 0.5 * median / NS_PER_US);
	free(times);
	return 0;
}
