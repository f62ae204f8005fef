// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * A whole fabric under traffic, faults, table changes and dying clients at once. Check prints _i,
 * which is the seed, with a failure. Leaks show when this runs under the sanitizers.
 */
#include "emu/fault/fault.h"
#include "tests/unit/verbs/peer.h"

#define STEPS 1500
#define WINDOW_AT 65536
#define WINDOW_SIZE 65536
#define GUARDED (3 * WINDOW_SIZE)

struct storm {
	struct rig *rig;
	struct faults *faults;
	struct fabric_tap tap;
	struct peer *writer, *target; /* RC, from host0 into a window of host2's memory */
	struct mr *window;
	struct peer *sender, *receiver; /* UD, from host1 to host3 */
	struct ah *address;
	struct port *receiver_port;
	uint64_t sent, copied, arrived; /* packets, at all adapters */
	uint64_t reached_receiver, received, written;
};

static uint64_t draw(struct storm *storm, uint64_t limit)
{
	return model_random(&storm->rig->fabric->model) % limit;
}

static void count_packet(struct fabric_tap *tap, struct port *port, enum link_direction direction,
			 const struct packet *packet)
{
	struct storm *storm = container_of(tap, struct storm, tap);

	if (node_is_switch(port->node))
		return;
	storm->sent += direction == LINK_OUT;
	storm->arrived += direction == LINK_IN;
	storm->reached_receiver += direction == LINK_IN && port == storm->receiver_port;
}

static void start_target(struct storm *storm)
{
	storm->target = peer_new(storm->rig, "host2", IBV_QPT_RC);
	storm->window =
		peer_register(storm->target, storm->target->pd, WINDOW_AT, WINDOW_SIZE, ACCESS_ALL);
}

static void end_target(struct storm *storm)
{
	ck_assert(is_blank(storm->target->memory, WINDOW_AT));
	ck_assert(is_blank(storm->target->memory + WINDOW_AT + WINDOW_SIZE, WINDOW_SIZE));
	peer_free(storm->target);
}

static void start_writer(struct storm *storm)
{
	storm->writer = peer_new(storm->rig, "host0", IBV_QPT_RC);
	pattern_fill(storm->writer->memory, WINDOW_SIZE, 1);
	peers_connect(storm->writer, storm->target);
}

static void collect(struct storm *storm)
{
	struct ib_uverbs_wc completion;

	while (cq_poll(storm->writer->send_cq, &completion))
		storm->written += !completion.status;
	while (cq_poll(storm->sender->send_cq, &completion))
		ck_assert_uint_eq(completion.status, IBV_WC_SUCCESS);
	while (cq_poll(storm->receiver->receive_cq, &completion)) {
		ck_assert_uint_eq(completion.status, IBV_WC_SUCCESS);
		storm->received++;
		peer_receive(storm->receiver, 0, ADAPTER_PAGE);
	}
}

/* The target dies first, with whatever is under way, and the writer goes on for a while. */
static void replace_clients(struct storm *storm)
{
	end_target(storm);
	fabric_advance(storm->rig->fabric, NS_PER_MS);
	peer_free(storm->writer);
	start_target(storm);
	start_writer(storm);
}

/* Now and then it reaches beyond the window. A full queue or a failed QP may refuse it. */
static void write_remotely(struct storm *storm)
{
	uint32_t length = draw(storm, WINDOW_SIZE / 2);
	size_t offset = draw(storm, 20) ? WINDOW_AT + draw(storm, WINDOW_SIZE / 2) :
					  draw(storm, GUARDED - length);
	struct ib_uverbs_send_wr request =
		peer_request(storm->target, IBV_WR_RDMA_WRITE, 0, offset);
	struct ib_uverbs_sge sge = peer_sge(storm->writer, 0, length);

	request.wr.rdma.rkey = storm->window->key;
	peer_post(storm->writer, &request, &sge);
}

static void send_datagram(struct storm *storm)
{
	struct ib_uverbs_send_wr request = { 1, 1, IBV_WR_SEND };
	struct ib_uverbs_sge sge = peer_sge(storm->sender, 0, draw(storm, 1024));

	request.wr.ud.ah = storm->address->object.handle;
	request.wr.ud.remote_qpn = storm->sender->settings.dest_qp_num;
	request.wr.ud.remote_qkey = PEER_QKEY;
	ck_assert_int_eq(peer_post(storm->sender, &request, &sge), 0);
}

/* One by one, since the packets that a fault lets go may yet be copied by the next. */
static void clear_faults(struct storm *storm)
{
	TAILQ_FOREACH_SAFE(fault, &storm->faults->all, link) {
		if (fault->spec.kind == FAULT_DUPLICATE)
			storm->copied += fault->hits;
		fault_delete(fault);
	}
}

static void add_fault(struct storm *storm)
{
	static const char *const kinds[] = { "drop", "corrupt", "delay", "duplicate", "reorder" };
	static const char *const ports[] = {
		"sw0/1", "sw0/2", "sw0/47", "sw1/48", "sw1/1", "sw1/2"
	};
	const char *words[] = { kinds[draw(storm, ARRAY_SIZE(kinds))],
				ports[draw(storm, ARRAY_SIZE(ports))], "probability", "0.1" };
	char *error = NULL;

	ck_assert_msg(fault_add(storm->faults, ARRAY_SIZE(words), words, &error), "%s", error);
}

/* Static routing moves the routes when a cable goes or returns, which also mends those below. */
static void move_cable(struct storm *storm)
{
	struct port *port = rig_port(storm->rig, "sw0", 47 + draw(storm, 2));

	(draw(storm, 3) ? link_release : link_hold)(port, HOLD_UNPLUGGED);
}

static void misprogram(struct storm *storm)
{
	static const uint8_t exits[] = { 1, 2, 47, 48, LFT_NO_ROUTE };
	struct node *node = rig_node(storm->rig, draw(storm, 2) ? "sw0" : "sw1");
	uint8_t *entry = &node->sw->lft[1 + draw(storm, 4)], right = *entry;

	*entry = exits[draw(storm, ARRAY_SIZE(exits))];
	write_remotely(storm);
	send_datagram(storm);
	fabric_settle(storm->rig->fabric);
	*entry = right;
}

static void pass_time(struct storm *storm)
{
	fabric_advance(storm->rig->fabric, draw(storm, 50 * NS_PER_MS));
}

static const struct {
	void (*act)(struct storm *storm);
	unsigned int percent;
} actions[] = {
	{ write_remotely, 30 }, { send_datagram, 30 }, { pass_time, 22 }, { add_fault, 4 },
	{ clear_faults, 3 },	{ move_cable, 4 },     { misprogram, 4 }, { replace_clients, 3 },
};

static void step(struct storm *storm)
{
	unsigned int left = draw(storm, 100), i = 0;

	for (; left >= actions[i].percent; i++)
		left -= actions[i].percent;
	actions[i].act(storm);
	collect(storm);
}

LOOP_TEST(every_packet_is_delivered_or_counted_and_no_byte_strays, 6)
{
	struct storm storm = { rig_new_active(NULL, _i), .tap.see = count_packet };
	struct rig *rig = storm.rig;

	storm.faults = faults_new(rig->fabric);
	LIST_INSERT_HEAD(&rig->fabric->taps, &storm.tap, link);
	start_target(&storm);
	start_writer(&storm);
	storm.sender = peer_new(rig, "host1", IBV_QPT_UD);
	storm.receiver = peer_new(rig, "host3", IBV_QPT_UD);
	storm.receiver_port = storm.receiver->port;
	peers_connect(storm.sender, storm.receiver);
	ck_assert_int_eq(ah_create(storm.sender->pd, &storm.sender->settings.dest, &storm.address),
			 0);
	for (int i = 0; i < 8; i++)
		peer_receive(storm.receiver, 0, ADAPTER_PAGE);

	for (int i = 0; i < STEPS; i++)
		step(&storm);
	clear_faults(&storm);
	fabric_advance(rig->fabric, 100 * NS_PER_S);
	collect(&storm);

	unsigned int lost = rig_trace_count(rig, "node=sw");

	ck_assert(lost && storm.received && storm.written);
	ck_assert_uint_eq(storm.sent + storm.copied, storm.arrived + lost);
	ck_assert_uint_eq(storm.reached_receiver,
			  storm.received + rig_trace_count(rig, "node=host3"));
	end_target(&storm);
	peer_free(storm.writer);
	peer_free(storm.sender);
	peer_free(storm.receiver);
	faults_free(storm.faults);
	rig_free(rig);
}
