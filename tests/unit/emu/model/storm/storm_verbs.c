// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The simulation's verbs clients. */
#include "tests/unit/emu/model/storm/storm.h"
#include "tests/unit/hfi/driver/verbs/peer.h"

#define WINDOW_AT 65536
#define WINDOW_SIZE 65536
#define GUARDED (3 * WINDOW_SIZE)

struct storm_verbs {
	struct peer *writer, *target;
	struct mr *window;
	struct peer *sender, *receiver;
	struct ah *address;
	uint64_t written, posted, received;
};

static void start_target(struct storm *storm)
{
	struct storm_verbs *verbs = storm->verbs;

	verbs->target = peer_new(storm->rig, "host2", IBV_QPT_RC);
	verbs->window =
		peer_register(verbs->target, verbs->target->pd, WINDOW_AT, WINDOW_SIZE, ACCESS_ALL);
}

static void end_target(struct storm_verbs *verbs)
{
	ck_assert(is_blank(verbs->target->memory, WINDOW_AT));
	ck_assert(is_blank(verbs->target->memory + WINDOW_AT + WINDOW_SIZE, WINDOW_SIZE));
	peer_free(verbs->target);
}

static void start_writer(struct storm *storm)
{
	struct storm_verbs *verbs = storm->verbs;

	verbs->writer = peer_new(storm->rig, "host0", IBV_QPT_RC);
	pattern_fill(verbs->writer->memory, WINDOW_SIZE, 1);
	peers_connect(verbs->writer, verbs->target);
}

void verbs_start(struct storm *storm)
{
	struct storm_verbs *verbs = storm->verbs = xcalloc(1, sizeof(*verbs));

	start_target(storm);
	start_writer(storm);
	verbs->sender = peer_new(storm->rig, "host1", IBV_QPT_UD);
	verbs->receiver = peer_new(storm->rig, "host3", IBV_QPT_UD);
	peers_connect(verbs->sender, verbs->receiver);
	ck_assert(!ah_create(verbs->sender->pd, &verbs->sender->settings.dest, &verbs->address));
	for (int i = 0; i < 8; i++)
		peer_receive(verbs->receiver, 0, ADAPTER_PAGE);
}

void verbs_collect(struct storm *storm)
{
	struct storm_verbs *verbs = storm->verbs;
	struct ib_uverbs_wc completion;

	while (cq_poll(verbs->writer->send_cq, &completion))
		verbs->written += !completion.status;
	while (cq_poll(verbs->sender->send_cq, &completion))
		ck_assert_uint_eq(completion.status, IBV_WC_SUCCESS);
	while (cq_poll(verbs->receiver->receive_cq, &completion)) {
		ck_assert_uint_eq(completion.status, IBV_WC_SUCCESS);
		verbs->received++;
		peer_receive(verbs->receiver, 0, ADAPTER_PAGE);
	}
}

/* The target dies first, with whatever is under way, and the writer goes on for a while. */
void verbs_replace_clients(struct storm *storm)
{
	end_target(storm->verbs);
	fabric_advance(storm->rig->fabric, NS_PER_MS);
	peer_free(storm->verbs->writer);
	start_target(storm);
	start_writer(storm);
}

/* A full queue or a failed QP may refuse it. */
static void post_write(struct storm_verbs *verbs, size_t offset, uint32_t length)
{
	struct ib_uverbs_send_wr request =
		peer_request(verbs->target, IBV_WR_RDMA_WRITE, 0, offset);
	struct ib_uverbs_sge sge = peer_sge(verbs->writer, 0, length);

	request.wr.rdma.rkey = verbs->window->key;
	peer_post(verbs->writer, &request, &sge);
}

/* Now and then it reaches beyond the window. */
void verbs_write(struct storm *storm)
{
	uint32_t length = draw(storm, WINDOW_SIZE / 2);
	size_t offset = draw(storm, 10) ? WINDOW_AT + draw(storm, WINDOW_SIZE / 2) :
					  draw(storm, GUARDED - length);

	post_write(storm->verbs, offset, length);
}

void verbs_send_datagram(struct storm *storm)
{
	struct storm_verbs *verbs = storm->verbs;
	struct ib_uverbs_send_wr request = { 1, 1, IBV_WR_SEND };
	struct ib_uverbs_sge sge = peer_sge(verbs->sender, 0, draw(storm, 1024));

	request.wr.ud.ah = verbs->address->object.handle;
	request.wr.ud.remote_qpn = verbs->sender->settings.dest_qp_num;
	request.wr.ud.remote_qkey = PEER_QKEY;
	ck_assert_int_eq(peer_post(verbs->sender, &request, &sge), 0);
	verbs->posted++;
}

void verbs_expect_service(struct storm *storm)
{
	struct storm_verbs *verbs = storm->verbs;
	uint64_t received;

	verbs_replace_clients(storm);
	verbs_collect(storm);
	received = verbs->received;
	ck_assert(verbs->written && received);
	post_write(verbs, WINDOW_AT, WINDOW_SIZE);
	verbs_send_datagram(storm);
	storm_settle(storm);
	verbs_collect(storm);
	ck_assert(pattern_matches(verbs->target->memory + WINDOW_AT, WINDOW_SIZE, 1));
	ck_assert_uint_eq(verbs->received, received + 1);
}

void verbs_end(struct storm *storm)
{
	struct storm_verbs *verbs = storm->verbs;
	const struct pair_tally *datagrams =
		&storm->pairs[verbs->sender->port->lid][verbs->receiver->port->lid];

	ck_assert_uint_eq(verbs->posted, datagrams->left + datagrams->dropped_leaving);
	ck_assert_uint_eq(datagrams->arrived, verbs->received + datagrams->dropped_arriving);
	end_target(verbs);
	peer_free(verbs->writer);
	peer_free(verbs->sender);
	peer_free(verbs->receiver);
	free(verbs);
}
