// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * psmcheck: two plain libpsm2 programs exchange checked messages in buffers that they unmap after
 * each round. They meet through two files in a folder, and print each round's number.
 *
 * usage: psmcheck FOLDER 0|1 ROUNDS [undumpable] [signals]
 *
 * With ROUNDS 0 they go on until the file FOLDER/stop exists.
 */
#include <err.h>
#include <psm2.h>
#include <psm2_mq.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <unistd.h>

#include "tests/e2e/clients/psm/endpoint.h"

#define ROOM (2 << 20)
#define TRY(call)                                                                \
	do {                                                                     \
		psm2_error_t error_ = (call);                                    \
		if (error_)                                                      \
			errx(1, "%s: %s", #call, psm2_error_get_string(error_)); \
	} while (0)

static psm2_ep_t endpoint;
static psm2_mq_t queue;
static psm2_epaddr_t peer;
static int side;
static volatile sig_atomic_t signals;

static void count_signal(int number)
{
	signals++;
}

/* As a profiler's, but denser, and without SA_RESTART. */
static void start_signals(void)
{
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = count_signal }, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 200 }, { 0, 200 } }, NULL);
}

static psm2_epid_t swap_ids(psm2_epid_t own)
{
	char text[32] = "";

	snprintf(text, sizeof(text), "%llx", (unsigned long long)own);
	if (symlink(text, side ? "1" : "0"))
		err(1, "symlink");
	memset(text, 0, sizeof(text));
	while (readlink(side ? "0" : "1", text, sizeof(text) - 1) < 0)
		usleep(1000);
	return strtoull(text, NULL, 16);
}

static psm2_error_t give_up(psm2_ep_t where, psm2_error_t error, const char *text,
			    psm2_error_token_t token)
{
	warnx("%s", text);
	_exit(1);
}

static void connect_to_peer(void)
{
	int major = PSM2_VERNO_MAJOR, minor = PSM2_VERNO_MINOR;
	psm2_uuid_t job = "psmcheck";
	psm2_error_t error;
	psm2_epid_t id;

	TRY(psm2_init(&major, &minor));
	TRY(psm2_ep_open(job, NULL, &endpoint, &id));
	TRY(psm2_error_register_handler(endpoint, give_up));
	TRY(psm2_mq_init(endpoint, PSM2_MQ_ORDERMASK_NONE, NULL, 0, &queue));
	id = swap_ids(id);
	TRY(psm2_ep_connect(endpoint, 1, &id, NULL, &error, &peer, 0));
}

static void transfer(int from, void *buffer, uint32_t length)
{
	psm2_mq_req_t request;

	if (from == side) {
		TRY(psm2_mq_send(queue, peer, 0, 0, buffer, length));
		return;
	}
	TRY(psm2_mq_irecv(queue, 0, 0, 0, buffer, length, NULL, &request));
	TRY(psm2_mq_wait(&request, NULL));
}

/* The new mapping usually has the old one's address, and so is still in the library's cache. */
static void exchange(uint32_t round, int from)
{
	static const uint32_t lengths[] = { 1 << 20, 100003, 40000, 300000, 9001 };
	static uint8_t wanted[ROOM];
	uint32_t length = lengths[round % ARRAY_SIZE(lengths)], offset = round * 61 % PAGE;
	uint8_t *room =
		mmap(NULL, ROOM, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (room == MAP_FAILED)
		err(1, "mmap");
	fill_pattern(wanted, length, 2 * round + from);
	if (from == side)
		memcpy(room + offset, wanted, length);
	transfer(from, room + offset, length);
	if (memcmp(room + offset, wanted, length) != 0 || !is_zero(room, offset) ||
	    !is_zero(room + offset + length, PAGE))
		errx(1, "wrong data in round %u", round);
	munmap(room, ROOM);
}

int main(int argc, char **argv)
{
	uint32_t rounds;
	int more = true;

	if (argc < 4 || chdir(argv[1]))
		errx(2, "usage: psmcheck FOLDER 0|1 ROUNDS [undumpable] [signals]");
	side = atoi(argv[2]);
	rounds = atoi(argv[3]);
	for (int i = 4; i < argc; i++) {
		if (!strcmp(argv[i], "undumpable"))
			prctl(PR_SET_DUMPABLE, 0);
		else
			start_signals();
	}
	setlinebuf(stdout);
	connect_to_peer();
	for (uint32_t round = 1; more; round++) {
		exchange(round, 0);
		exchange(round, 1);
		printf("round %u\n", round);
		more = rounds ? round < rounds : access("stop", F_OK);
		transfer(0, &more, sizeof(more));
	}
	TRY(psm2_mq_finalize(queue));
	TRY(psm2_ep_close(endpoint, PSM2_EP_CLOSE_GRACEFUL, 0));
	TRY(psm2_finalize());
	printf("done after %d signals\n", signals);
	return 0;
}
