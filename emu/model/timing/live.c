// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/model/timing/live.h"
#include "emu/model/fabric/egress.h"
#include "emu/model/fabric/forward.h"

/* Senders and receivers get to run between pieces this small, also while the wire catches up. */
#define EVENTS_PER_PIECE 32
/* The daemon wakes no oftener. Events keep their own times, so rates do not suffer. */
#define SHORTEST_SLEEP (20 * NS_PER_US)
/* A machine that is further behind than this is too slow: the wire's clock then loses time. */
#define LONGEST_LAG (100 * NS_PER_MS)

#define OPCODE_RC_ACKNOWLEDGE 0x11
#define OPCODE_CNP 0x80
#define OPCODE_TID_RDMA_FIRST 0xe0

struct real_flight {
	struct flight flight;
	struct packet packet;
	LIST_ENTRY(real_flight) link;
};

struct live {
	uint64_t origin; /* the model's time at the wire's 0 */
	struct timer timer;
	struct work work;
	bool is_running;
	struct flight *arriving; /* whose credits go to what it becomes in the switch */
	LIST_HEAD(, real_flight) flights;
	struct wire wire;
};

static struct live *live_of(struct wire *wire)
{
	return container_of(wire, struct live, wire);
}

static uint64_t present(const struct live *live)
{
	const struct model *model = &live->wire.fabric->model;

	return (__uint128_t)(model->now - live->origin) * PS_PER_NS / model->options.slowdown;
}

/* How long the model takes for so much of the wire's time. */
static uint64_t model_span(const struct live *live, uint64_t span)
{
	return DIV_ROUND_UP((__uint128_t)span * live->wire.fabric->model.options.slowdown,
			    PS_PER_NS);
}

static void run(struct work *work)
{
	struct live *live = container_of(work, struct live, work);
	struct model *model = &live->wire.fabric->model;
	struct agenda *agenda = &live->wire.agenda;
	uint64_t until = present(live);

	live->is_running = true;

	bool has_caught_up = agenda_run(agenda, until, EVENTS_PER_PIECE);

	live->is_running = false;
	if (!has_caught_up) {
		uint64_t lag = model_span(live, until - agenda_time(agenda));

		live->origin += lag - MIN(lag, LONGEST_LAG);
		model_defer(model, work);
		return;
	}

	uint64_t next = agenda_next(agenda);

	if (next != TIME_NEVER)
		timer_start(model, &live->timer,
			    MAX(model_span(live, next - until), SHORTEST_SLEEP));
}

static void time_is_up(struct timer *timer)
{
	struct live *live = container_of(timer, struct live, timer);

	model_defer(&live->wire.fabric->model, &live->work);
}

static void rouse(struct wire *wire)
{
	struct live *live = live_of(wire);

	if (live->is_running)
		return;
	agenda_run(&wire->agenda, present(live), 0);
	model_defer(&wire->fabric->model, &live->work);
}

void live_start(struct fabric *fabric, uint32_t slowdown)
{
	struct live *live = xcalloc(1, sizeof(*live));

	wire_init(&live->wire, fabric, fabric->model.options.seed);
	live->wire.rouse = rouse;
	live->origin = fabric->model.now;
	live->timer.fire = time_is_up;
	live->work.run = run;
	fabric->model.options.slowdown = slowdown;
	fabric->model.wire = &live->wire;
}

static struct real_flight *real_of(struct flight *flight)
{
	return container_of(flight, struct real_flight, flight);
}

static void real_free(struct real_flight *real)
{
	LIST_REMOVE(real, link);
	sender_drop(real->packet.sender);
	packet_release(&real->packet);
	free(real);
}

void live_stop(struct fabric *fabric)
{
	struct live *live = live_of(fabric->model.wire);

	timer_stop(&fabric->model, &live->timer);
	model_cancel(&fabric->model, &live->work);
	wire_destroy(&live->wire);
	for (struct real_flight *real = LIST_FIRST(&live->flights), *next; real; real = next) {
		next = LIST_NEXT(real, link);
		real_free(real);
	}
	free(live);
	fabric->model.options.slowdown = 0;
	fabric->model.wire = NULL;
}

static void set_fecn(struct packet *packet)
{
	if (packet->bypass)
		lrh16_set_fecn(packet->header, 1);
	else
		bth_set_fecn(packet->header + (packet_bth(packet) - packet->header), 1);
}

static void arrive(struct wire *wire, struct flight *flight)
{
	struct real_flight *real = real_of(flight);

	if (flight->is_marked)
		set_fecn(&real->packet);
	/* As on hardware, a unicast packet goes round a loop for as long as there is one. */
	if (!lid_is_multicast(flight->walk.label.dlid))
		flight->walk.hops = MIN(flight->walk.hops, wire->fabric->switch_count);
	live_of(wire)->arriving = flight;
	link_deliver(&flight->walk, &real->packet);
	live_of(wire)->arriving = NULL;
	wire_release(wire, &flight->loan);
	real_free(real);
}

static void drop(struct wire *wire, struct flight *flight, const struct drop_reason *reason)
{
	packet_drop(flight->walk.port, reason, &real_of(flight)->packet);
	real_free(real_of(flight));
}

static const struct flight_ops real_ops = { .arrive = arrive, .drop = drop };

/* A packet that a switch sends itself, or that a fault or another part hands in, has no loan. */
void live_carry(struct wire *wire, const struct walk *walk, const struct packet *packet)
{
	struct node *node = walk->port->node;
	struct port *in = node_is_switch(node) ? &node->ports[walk->label.ingress] : walk->port;
	struct flight *before = live_of(wire)->arriving;

	if (before && (!node_is_switch(node) || before->walk.port->end->peer != in))
		before = NULL;
	if (wire_port(wire, walk->port)->lanes[walk_lane(walk)].bytes >= QUEUE_LIMIT) {
		packet_drop(walk->port, &drop_cable_full, packet);
		return;
	}

	struct real_flight *real = xmalloc(sizeof(*real));
	struct flight *flight = &real->flight;

	*flight = (struct flight){ .ops = &real_ops, .walk = *walk };
	flight->entry.size =
		ROUND_UP(packet->header_length + packet->payload_length + packet_tail_size(packet),
			 FLIT_SIZE);
	packet_keep(&real->packet, packet);
	real->packet.sender = packet->sender;
	if (packet->sender)
		packet->sender->holders++;
	LIST_INSERT_HEAD(&live_of(wire)->flights, real, link);
	if (before) {
		flight->loan = before->loan;
		flight->tail = before->tail;
		before->loan = (struct loan){ 0 };
	}
	if (!flight->loan.lender)
		flight->entry.sender = packet->sender;
	rouse(wire);
	wire_queue(wire, seat_of(in, before ? before->lane : walk_lane(walk)), flight);
}

/* As hfi1's return_cnp(), but to no QP, since the sender's port is what slows down. */
static void notify_sender(struct port *port, const struct packet *marked)
{
	struct packet packet;
	uint8_t sc = packet_sc(marked);
	uint8_t *bth = packet_begin(&packet, &(struct packet_route){
						     .dlid = packet_slid(marked),
						     .slid = packet_dlid(marked),
						     .pkey = packet_pkey(marked),
						     .sl = port->tables->sc_to_sl[sc],
						     .sc = sc,
						     .bypass = marked->bypass,
					     });

	bth_set_opcode(bth, OPCODE_CNP);
	if (packet.bypass)
		lrh16_set_becn(packet.header, 1);
	else
		bth_set_becn(bth, 1);
	packet_finish(&packet, NULL, 0, NULL);
	link_transmit(port, &packet);
}

/* The marks that Linux's driver answers. A guest's does so itself, and PSM2 sees its own. */
static bool driver_answers(struct port *port, const struct packet *packet, uint8_t opcode)
{
	return kernel_of(hfi_of(port->node)) && !lid_is_multicast(packet_dlid(packet)) &&
	       opcode != OPCODE_CNP && opcode != OPCODE_RC_ACKNOWLEDGE &&
	       (!packet_is_kdeth(packet) || opcode >= OPCODE_TID_RDMA_FIRST);
}

bool live_heed_marks(struct wire *wire, struct port *port, const struct packet *packet)
{
	if (packet->errors || !packet_has_bth(packet))
		return false;

	const uint8_t *bth = packet_bth(packet);

	if (packet->bypass ? lrh16_fecn(packet->header) : bth_fecn(bth)) {
		port_count_vl(port, COUNTER_rcv_fecn, port_vl_from(port, 0, packet_sc(packet)), 1);
		if (driver_answers(port, packet, bth_opcode(bth)))
			notify_sender(port, packet);
	}
	if (!(packet->bypass ? lrh16_becn(packet->header) : bth_becn(bth)))
		return false;
	rouse(wire);
	wire_slow_down(wire, port, packet_sc(packet), packet_slid(packet));
	return bth_opcode(bth) == OPCODE_CNP && (!bth_qpn(bth) || kernel_of(hfi_of(port->node)));
}
