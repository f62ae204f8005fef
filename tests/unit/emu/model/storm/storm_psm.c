// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The simulation's ranks. Every heap starts with the same pattern, which is all that is sent. */
#include <endian.h>
#include <errno.h>

#include "hfi/driver/user/context.h"
#include "tests/unit/emu/model/storm/storm.h"
#include "tests/unit/hfi/driver/user/process.h"

/* More packets than the driver sends in one turn, so that a death can cut a request short. */
#define PATTERN_PAGES 100
#define PATTERN_SIZE (PATTERN_PAGES * PAGE)
#define AREA_AT (1 << 20) /* where expected buffers are */
#define AREA_SIZE (3 * PATTERN_SIZE)
#define SEQUENCE_MASK 0x7ff
#define SLOTS 2

/* What a rank has offered its peer, who goes on using it after it has gone. */
struct offer {
	uint32_t tids[8];
	int tid_count;
	uint32_t pages, generation;
};

struct rank {
	const char *host;
	struct endpoint *endpoint;
	struct rank *peer;
	struct offer offer;
	uint8_t *buffer; /* the offer's, while the adapter may write to it */
	bool holds_tids;
	unsigned int calls, packets_in_slot[SLOTS];
	/* Over all its lives. A request that was aborted may have sent some of its packets. */
	uint64_t sent, perhaps_sent, received;
};

struct storm_psm {
	struct cluster *cluster;
	struct rank ranks[2];
	uint32_t generation;
	unsigned int eager_packets, filled_buffers;
};

static struct rank *any_rank(struct storm *storm)
{
	return &storm->psm->ranks[draw(storm, 2)];
}

/* Opening fails only in its last step, if the port lacks the P_Key. Then PIO halts the context. */
static void start_rank(struct storm *storm, struct rank *rank)
{
	cluster_adapter(storm->psm->cluster, rank->host)->drop_when_full = draw(storm, 2);
	rank->endpoint = cluster_spawn(storm->psm->cluster, rank->host);
	process_of(rank->endpoint)->stages = draw(storm, 2);
	endpoint_open(rank->endpoint, NULL);
	ck_assert_ptr_nonnull((void *)rank->endpoint->status);
	fill_pattern(heap_of(rank->endpoint), PATTERN_SIZE, 1);
}

void psm_start(struct storm *storm)
{
	struct storm_psm *psm = storm->psm = xcalloc(1, sizeof(*psm));

	psm->cluster = cluster_on(storm->rig);
	for (int i = 0; i < 2; i++) {
		psm->ranks[i] = (struct rank){ i ? "host2" : "host1", .peer = &psm->ranks[!i] };
		start_rank(storm, &psm->ranks[i]);
	}
}

/* A packet that fits its flow may have no header, so those are counted by the flow's register. */
static void read_headers(struct storm_psm *psm, struct rank *rank)
{
	for (struct arrival arrival; endpoint_receive(rank->endpoint, &arrival);) {
		uint32_t offset = le32toh(arrival.header.kdeth.swdata[6]);

		rank->received += arrival.errors == (arrival.expected ? ERROR_SEQUENCE : 0);
		if (arrival.expected || arrival.errors)
			continue;
		if (memcmp(arrival.payload, heap_of(rank->endpoint) + offset, arrival.length) != 0)
			ck_abort_msg("an eager payload is wrong");
		psm->eager_packets++;
	}
}

static uint32_t packets_in_flow(const struct rank *rank)
{
	return rank->endpoint->registers[ur_rcvtidflowtable] & SEQUENCE_MASK;
}

static void read_completions(struct rank *rank, bool dying)
{
	for (int slot = 0; slot < SLOTS; slot++) {
		uint32_t status = rank->endpoint->completions[slot].status;

		if (status == QUEUED && !dying)
			continue;
		*(status == COMPLETE ? &rank->sent : &rank->perhaps_sent) +=
			rank->packets_in_slot[slot];
		rank->packets_in_slot[slot] = 0;
	}
}

static void recover(struct storm_psm *psm, struct rank *rank)
{
	struct endpoint *endpoint = rank->endpoint;
	unsigned long events = *endpoint->events & (HFI1_EVENT_FROZEN | HFI1_EVENT_LINKDOWN);

	if (!events && !(*endpoint->credits & CREDIT_HALTED))
		return;
	read_headers(psm, rank);
	ck_assert_int_eq(endpoint_reset(endpoint), 0);
	ck_assert_int_eq(endpoint->ioctl(endpoint, HFI1_IOCTL_ACK_EVENT, &events), 0);
	endpoint->ioctl(endpoint, HFI1_IOCTL_SET_PKEY, &(uint16_t){ DEFAULT_PKEY });
}

void psm_progress(struct storm *storm)
{
	struct rank *rank = any_rank(storm);

	read_headers(storm->psm, rank);
	recover(storm->psm, rank);
	user_serve(&process_of(rank->endpoint)->file);
}

void psm_send_pio(struct storm *storm)
{
	struct rank *rank = any_rank(storm);
	uint32_t length = 4 + draw(storm, 2048) * 4, offset = draw(storm, PATTERN_SIZE - length);
	struct hfi1_pkt_header header = header_to(rank->endpoint, rank->peer->endpoint, length);

	/* What waits in a PIO buffer is lost uncounted if the context freezes, as on hardware. */
	while (!sender_may_send(process_of(rank->endpoint)->file.context->send.sender))
		fabric_advance(storm->rig->fabric, 100 * NS_PER_US);
	recover(storm->psm, rank);
	header.kdeth.swdata[6] = htole32(offset);
	endpoint_send(rank->endpoint, &header, heap_of(rank->endpoint) + offset, length);
	user_serve(&process_of(rank->endpoint)->file);
	rank->sent++;
}

/* The driver refuses it while the port is not Active, or lacks the P_Key. */
static void submit(struct rank *rank, struct sdma *sdma)
{
	unsigned int slot = rank->calls++ % SLOTS;
	int result;

	read_completions(rank, false);
	sdma->head.info.comp_idx = slot;
	result = sdma_submit(rank->endpoint, sdma);
	ck_assert(result == 1 || result == -ECOMM || result == -EINVAL);
	rank->packets_in_slot[slot] = result == 1 ? sdma->head.info.npkts : 0;
}

void psm_send_eager(struct storm *storm)
{
	struct rank *rank = any_rank(storm);
	uint32_t length = 4 + draw(storm, PATTERN_SIZE / 4) * 4;
	struct sdma sdma;

	sdma_prepare(&sdma, rank->endpoint, rank->peer->endpoint, heap_of(rank->endpoint), length,
		     PAGE);
	submit(rank, &sdma);
}

/* Each page that was written has its part of the pattern, and nothing else was touched. */
static void check_area(struct storm_psm *psm, struct rank *rank)
{
	uint8_t *heap = heap_of(rank->endpoint);
	uint32_t filled = 0;

	for (size_t at = 0; rank->buffer && at < rank->offer.pages * PAGE; at += PAGE) {
		if (is_zero(rank->buffer + at, PAGE))
			continue;
		if (memcmp(rank->buffer + at, heap + at, PAGE) != 0)
			ck_abort_msg("an expected payload is wrong");
		memset(rank->buffer + at, 0, PAGE);
		filled++;
	}
	ck_assert_msg(!rank->buffer || filled >= packets_in_flow(rank),
		      "%u of %u pages are filled, but the flow has counted %u", filled,
		      rank->offer.pages, packets_in_flow(rank));
	psm->filled_buffers += rank->buffer && filled == rank->offer.pages;
	rank->buffer = NULL;
	ck_assert_msg(is_zero(heap + AREA_AT, AREA_SIZE), "a byte lies outside the TID buffers");
}

static void free_tids(struct storm_psm *psm, struct rank *rank)
{
	const struct offer *offer = &rank->offer;

	if (rank->holds_tids)
		ck_assert_int_eq(endpoint_free(rank->endpoint, offer->tids, offer->tid_count),
				 offer->tid_count);
	rank->holds_tids = false;
	check_area(psm, rank);
}

static void make_offer(struct storm *storm, struct rank *rank)
{
	struct offer *offer = &rank->offer;

	free_tids(storm->psm, rank);
	offer->pages = 1 + draw(storm, PATTERN_PAGES);
	offer->generation = ++storm->psm->generation;
	rank->received += packets_in_flow(rank);
	rank->endpoint->registers[ur_rcvtidflowtable] =
		FLOW_VALID | FLOW_SUPPRESS | FLOW_KEEP_AFTER_SEQUENCE | FLOW_KEEP_HEADER |
		FLOW_PSN(offer->generation, 0);
	rank->buffer = heap_of(rank->endpoint) + AREA_AT + (1 + draw(storm, PATTERN_PAGES)) * PAGE;
	offer->tid_count =
		endpoint_register(rank->endpoint, rank->buffer, offer->pages * PAGE, offer->tids);
	ck_assert_int_gt(offer->tid_count, 0);
	rank->holds_tids = true;
}

/* Whatever is on its way to the old buffer must no longer reach it. */
void psm_change_buffer(struct storm *storm)
{
	struct rank *rank = any_rank(storm);
	uintptr_t start = (uintptr_t)heap_of(rank->endpoint) + AREA_AT;
	unsigned int choice = draw(storm, 4);

	if (choice == 0) {
		free_tids(storm->psm, rank);
	} else if (choice == 1) {
		user_unmapped(&process_of(rank->endpoint)->file, start, start + AREA_SIZE);
		check_area(storm->psm, rank);
	} else {
		make_offer(storm, rank);
	}
}

/* A sender that `overreaches` takes the last TID for a page longer than it is. */
static void send_expected(struct rank *rank, bool overreaches)
{
	struct offer offer = rank->peer->offer;
	struct sdma sdma;

	if (!offer.pages)
		return;
	offer.pages += overreaches;
	offer.tids[offer.tid_count - 1] += overreaches;
	sdma_prepare(&sdma, rank->endpoint, rank->peer->endpoint, heap_of(rank->endpoint),
		     offer.pages * PAGE, PAGE);
	sdma_aim(&sdma, offer.tids, offer.tid_count, 0, 0, FLOW_PSN(offer.generation, 0),
		 offer.pages);
	submit(rank, &sdma);
}

void psm_send_expected(struct storm *storm)
{
	struct rank *rank = any_rank(storm);

	send_expected(rank, !draw(storm, 4));
}

/* Its heap stays, to show at the end that nothing came later. */
static void end_rank(struct storm_psm *psm, struct rank *rank)
{
	struct process *process = process_of(rank->endpoint);

	read_headers(psm, rank);
	read_completions(rank, true);
	rank->received += packets_in_flow(rank);
	tid_flush(&process->file.adapter->hfi->shared->writer); /* as closing will */
	check_area(psm, rank);
	rank->holds_tids = false;
	user_close(&process->file);
	ck_assert_int_eq(process->memory.pinned_pages, 0);
	ck_assert_uint_eq(process->file.adapter->context_count, 0);
}

void psm_replace_rank(struct storm *storm)
{
	struct rank *rank = any_rank(storm);

	end_rank(storm->psm, rank);
	user_serve(&process_of(rank->peer->endpoint)->file);
	fabric_advance(storm->rig->fabric, draw(storm, 10 * NS_PER_MS));
	start_rank(storm, rank);
}

static void drain(struct storm *storm)
{
	struct storm_psm *psm = storm->psm;

	do {
		cluster_serve(psm->cluster);
		storm_settle(storm);
		for (int i = 0; i < 2; i++)
			read_headers(psm, &psm->ranks[i]);
	} while (user_serve(&process_of(psm->ranks[0].endpoint)->file) ||
		 user_serve(&process_of(psm->ranks[1].endpoint)->file));
}

void psm_expect_service(struct storm *storm)
{
	struct storm_psm *psm = storm->psm;

	ck_assert(psm->eager_packets && psm->filled_buffers);
	for (int i = 0; i < 2; i++)
		recover(psm, &psm->ranks[i]);
	drain(storm);
	for (struct rank *rank = psm->ranks; rank < psm->ranks + 2; rank++) {
		make_offer(storm, rank);
		send_expected(rank->peer, false);
		drain(storm);
		ck_assert_uint_eq(packets_in_flow(rank), rank->offer.pages);
	}
}

void psm_finish(struct storm *storm)
{
	for (int i = 0; i < 2; i++)
		end_rank(storm->psm, &storm->psm->ranks[i]);
}

void psm_end(struct storm *storm)
{
	struct storm_psm *psm = storm->psm;
	const struct process *process;

	for (const struct rank *rank = psm->ranks; rank < psm->ranks + 2; rank++) {
		const struct pair_tally *pair =
			&storm->pairs[rank->endpoint->lid][rank->peer->endpoint->lid];

		ck_assert_uint_ge(pair->left + pair->dropped_leaving, rank->sent);
		ck_assert_uint_le(pair->left + pair->dropped_leaving,
				  rank->sent + rank->perhaps_sent);
		ck_assert_uint_eq(pair->arrived, rank->peer->received + pair->dropped_arriving);
	}
	LIST_FOREACH(process, &psm->cluster->processes, link)
		ck_assert(is_zero(process->heap + AREA_AT, AREA_SIZE));
	cluster_free(psm->cluster);
	free(psm);
}
