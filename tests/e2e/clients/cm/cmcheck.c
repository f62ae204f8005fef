// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* cmcheck NAME: checks through librdmacm that an event channel behaves as a kernel descriptor. */
#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <poll.h>
#include <pthread.h>
#include <rdma/rdma_cma.h>
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

#include "trace/base/util.h"

#define CHECK(condition) ((condition) ? (void)0 : err(1, "line %d: %s", __LINE__, #condition))

#define THREADS 4
#define EVENTS_EACH 200

static struct rdma_event_channel *channel;

/* An id with an event waiting. */
static struct rdma_cm_id *resolved_id(void)
{
	struct sockaddr_in peer = { AF_INET, 0, { inet_addr("127.77.0.2") } };
	struct rdma_cm_id *id;

	CHECK(!rdma_create_id(channel, &id, NULL, RDMA_PS_TCP));
	CHECK(!rdma_resolve_addr(id, NULL, (struct sockaddr *)&peer, 1000));
	return id;
}

static bool is_readable(const struct rdma_event_channel *events, int timeout_ms)
{
	return poll(&(struct pollfd){ events->fd, POLLIN }, 1, timeout_ms) == 1;
}

static struct rdma_cm_id *take_event(struct rdma_event_channel *events)
{
	struct rdma_cm_event *event;

	CHECK(!rdma_get_cm_event(events, &event));
	CHECK(event->event == RDMA_CM_EVENT_ADDR_RESOLVED);

	struct rdma_cm_id *id = event->id;

	rdma_ack_cm_event(event);
	return id;
}

static void readiness(void)
{
	struct rdma_event_channel *other = rdma_create_event_channel();
	struct rdma_cm_id *first = resolved_id(), *second = resolved_id();
	struct rdma_cm_event *event;

	CHECK(is_readable(channel, -1) && !rdma_destroy_id(first));
	CHECK(is_readable(channel, -1) && !is_readable(other, 0));
	CHECK(!rdma_migrate_id(second, other));
	CHECK(!is_readable(channel, 0) && is_readable(other, -1));
	CHECK(take_event(other) == second && !is_readable(other, 0));
	CHECK(!rdma_destroy_id(resolved_id()) && !is_readable(channel, 0));
	CHECK(!fcntl(channel->fd, F_SETFL, O_NONBLOCK));
	CHECK(rdma_get_cm_event(channel, &event) && errno == EAGAIN);
	first = resolved_id();
	CHECK(take_event(channel) == first);
}

static void ignore(int number)
{
}

static void interruption(void)
{
	struct rdma_cm_event *event;

	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = ignore }, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 20000 }, { 0, 20000 } }, NULL);
	CHECK(rdma_get_cm_event(channel, &event) && errno == EINTR);
}

static void *consume(void *unused)
{
	for (int i = 0; i < EVENTS_EACH; i++)
		take_event(channel);
	return NULL;
}

static void threads(void)
{
	pthread_t consumers[THREADS];

	for (int i = 0; i < THREADS; i++)
		CHECK(!pthread_create(&consumers[i], NULL, consume, NULL));
	for (int i = 0; i < THREADS * EVENTS_EACH; i++)
		resolved_id();
	for (int i = 0; i < THREADS; i++)
		pthread_join(consumers[i], NULL);
	CHECK(!is_readable(channel, 0));
}

static void orphan(void)
{
	struct rdma_cm_event *event;

	puts("waiting");
	CHECK(rdma_get_cm_event(channel, &event) && errno == EIO);
}

static void interfaces(void)
{
	struct ifaddrs *list;
	char name[IF_NAMESIZE];

	CHECK(!getifaddrs(&list));
	for (const struct ifaddrs *one = list; one; one = one->ifa_next)
		if (one->ifa_addr && one->ifa_addr->sa_family == AF_INET)
			printf("%s %s %s\n", if_indextoname(if_nametoindex(one->ifa_name), name),
			       inet_ntoa(((struct sockaddr_in *)one->ifa_addr)->sin_addr),
			       one->ifa_flags & IFF_RUNNING ? "running" : "stopped");
	freeifaddrs(list);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} checks[] = {
		{ "readiness", readiness },   { "interruption", interruption },
		{ "threads", threads },	      { "orphan", orphan },
		{ "interfaces", interfaces },
	};

	setlinebuf(stdout);
	CHECK((channel = rdma_create_event_channel()));
	for (size_t i = 0; argc == 2 && i < ARRAY_SIZE(checks); i++) {
		if (!strcmp(argv[1], checks[i].name)) {
			checks[i].run();
			return puts("passed") < 0;
		}
	}
	errx(1, "no such check");
}
