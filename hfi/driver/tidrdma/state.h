/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * What the files of TID RDMA share. A request moves in segments. Whoever receives a segment opens a
 * window, of some receive array entries and flow PSNs, and tells the sender, who aims each packet.
 *
 * The windows of a QP's reads share a flow, and so do those of its peer's writes. Their packets are
 * numbered in one sequence and placed only in that order, so a late one never lands anywhere.
 */
#pragma once

#include "hfi/driver/array.h"
#include "hfi/driver/tidrdma/tidrdma.h"
#include "hfi/events/tid_rdma.h"

#define SEGMENT_BYTES (256 * 1024)
#define SEGMENT_PAGES (SEGMENT_BYTES / TID_PAGE)
/* As in the driver: how many segments a QP has in flight, and how many writes it asks for. */
#define READ_SEGMENTS 6
#define WRITE_SEGMENTS 4
#define WRITE_REQUESTS 8
#define SEGMENT_RING 8
#define GENERATION_UNUSED 0xfffff /* marks a flow that nobody holds */

enum tid_opcode {
	TID_WRITE_REQ = 0xe0,
	TID_WRITE_RESP,
	TID_WRITE_DATA,
	TID_WRITE_DATA_LAST,
	TID_READ_REQ,
	TID_READ_RESP,
	TID_RESYNC,
	TID_ACK,
};

/* Every opcode has a header of this size, which starts with KDETH and uses some of the rest. */
#define TID_HEADER(F, t)              \
	F(t, address, 8, 0, 64)       \
	F(t, rkey, 16, 0, 32)         \
	F(t, length, 20, 0, 32)       \
	F(t, syndrome, 8, 0, 8)       \
	F(t, msn, 9, 0, 24)           \
	F(t, resync_psn, 20, 1, 31)   \
	F(t, acked_psn, 24, 1, 31)    \
	F(t, flow_psn, 24, 1, 31)     \
	F(t, flow_qpn, 29, 0, 24)     \
	F(t, response_psn, 28, 1, 31) \
	F(t, verbs_qpn, 33, 0, 24)
WIRE_LAYOUT(tid, KDETH_HEADER_SIZE, TID_HEADER);

/* A QPN that names a context, and in data packets a flow of it. */
#define KDETH_QPN(F, t)        \
	F(t, context, 0, 0, 8) \
	F(t, flow, 0, 11, 5)   \
	F(t, prefix, 0, 16, 8)
WIRE_LAYOUT_LE(kdeth_qpn, 4, KDETH_QPN);

/* One segment, as both ends know it. */
struct segment {
	uint32_t psn; /* in the QP's own sequence */
	uint32_t offset; /* in the local buffer */
	uint32_t length;
	uint32_t packets; /* 0 while there is none */
	uint32_t flow_qpn;
	uint32_t flow_psn; /* that of packet `first`, which is 0 until a RESYNC */
	uint32_t first;
	uint32_t next; /* the packet to send, or the one that was last seen to be due */
	bool of_read;
	uint32_t word_count;
	uint32_t words[SEGMENT_PAGES]; /* each a pair of entries */
};

struct window {
	struct segment segment;
	bool announced; /* to the sender */
	bool faulted; /* some payload could not be written */
	struct qp *qp;
	struct buffer buffer;
	struct client_memory memory; /* the client's, for as long as the buffer is registered */
};

/* The windows into which one stream of data comes. It holds a flow while any is open. */
struct inflow {
	struct window windows[SEGMENT_RING];
	uint32_t closed; /* how many there have been before */
	uint32_t open;
	bool waits; /* with none open, for what the next needs */
	uint32_t flow_qpn; /* 0 before the first */
	uint32_t due_psn; /* as last collected */
	uint32_t end_psn; /* the flow PSN after the newest window */
	uint32_t earlier_psn; /* that of the last packet to arrive before this generation */
	TAILQ_ENTRY(inflow) link;
};

/* What a kernel context has for expected receives. */
struct tid_context {
	struct tid_array array;
	unsigned int pairs_taken;
	_Atomic uint64_t flows[TID_FLOWS];
	uint32_t inflows; /* how many have ever begun */
	uint32_t flows_taken;
	TAILQ_HEAD(, inflow) waiting;
};

struct opfn_parameters {
	uint32_t qpn; /* 0 until negotiated */
	uint8_t timeout;
	uint8_t max_reads;
};

/* Our write that is under way. Places are offsets in its message. */
struct write_requester {
	struct segment segments[SEGMENT_RING]; /* by PSN, from the first unacknowledged one */
	uint32_t ungranted_psn;
	uint32_t sent;
	uint32_t confirmed;
	bool resyncing;
	bool missed_window;
};

/* A write that the peer has asked for. */
struct inbound_write {
	struct ib_uverbs_sge target;
	uint32_t psn, last_psn;
};

struct write_responder {
	struct inflow inflow;
	struct inbound_write writes[WRITE_REQUESTS];
	uint32_t finished, pending; /* counts of writes */
	uint32_t nak_psn; /* the gap that has been reported */
	struct timer reaper;
	struct qp *qp;
};

/* Where the data of one of the responder's replies goes. */
struct served_read {
	uint64_t serial; /* the reply's */
	struct segment segment;
};

/* Made when the peer is first heard to negotiate. */
struct tid_qp {
	struct opfn_parameters peer;
	bool offered, awaits_answer;

	struct inflow read; /* our own */
	struct write_requester write;
	struct served_read served[REPLY_COUNT];
	struct write_responder inbound;
};

/* A header from a kernel context's queue, for a QP that has admitted it. */
struct tid_arrival {
	struct qp *qp;
	const struct packet *packet;
	const uint8_t *bth, *header;
	uint32_t psn;
};

static inline uint32_t next_generation_psn(uint32_t flow_psn)
{
	return ((flow_psn >> TID_FLOW_SEQUENCE_BITS) + 1) % GENERATION_UNUSED
	       << TID_FLOW_SEQUENCE_BITS;
}

static inline uint32_t segment_flow_psn(const struct segment *segment, uint32_t packet)
{
	return psn_add(segment->flow_psn, packet - segment->first);
}

/* The packet with this flow PSN. One from before the generation gives more than `packets`. */
static inline uint32_t segment_packet(const struct segment *segment, uint32_t flow_psn)
{
	return segment->first + ((flow_psn - segment->flow_psn) & PSN_MASK);
}

static inline uint32_t segment_end_psn(const struct segment *segment)
{
	return segment_flow_psn(segment, segment->packets);
}

/* After a RESYNC: numbers the packets from segment->next on anew. Gives the flow PSN after them. */
static inline uint32_t segment_renumber(struct segment *segment, uint32_t flow_psn)
{
	segment->flow_psn = flow_psn;
	segment->first = segment->next;
	return segment_end_psn(segment);
}

/* Age 0 is the oldest that is open. */
static inline struct window *inflow_window(struct inflow *inflow, uint32_t age)
{
	return &inflow->windows[(inflow->closed + age) % SEGMENT_RING];
}

static inline struct inbound_write *pending_write(struct write_responder *inbound, uint32_t age)
{
	return &inbound->writes[(inbound->finished + age) % WRITE_REQUESTS];
}

/* The QPN that reaches this QP's context, with flow 0. */
static inline uint32_t own_kdeth_qpn(const struct qp *qp)
{
	return KDETH_QP_PREFIX << 16 | steer_qp(qp->verbs->hfi->driver->steering, qp->qpn);
}

static inline bool is_kernel_kdeth_qpn(uint32_t qpn)
{
	return kdeth_qpn_prefix(&qpn) == KDETH_QP_PREFIX &&
	       kdeth_qpn_context(&qpn) < HFI_KERNEL_CONTEXTS;
}

/* packet.c */
extern const struct drop_reason drop_tid_rdma_stale;
/* Writes the headers that all opcodes share, and returns the last of them. */
uint8_t *tid_begin(struct qp *qp, struct packet *packet, enum tid_opcode opcode, uint32_t psn);
void tid_set_aeth(const struct qp *qp, uint8_t *header, uint8_t syndrome);
/* Sends a packet without data: with the window that it announces, or with no payload for NULL. */
void tid_send(struct qp *qp, struct packet *packet, const struct segment *window);
/* Reads an announced window into a segment that has its length. False if it is unsound. */
bool segment_accept(struct segment *segment, const struct tid_arrival *arrival);
/* The word in which a byte of the segment lies. Makes the offset relative to it. */
uint32_t segment_word_at(const struct segment *segment, uint32_t *offset);
/* Sends whole packets from segment->next on. */
void segment_send(struct qp *qp, struct segment *segment, struct payload burst,
		  enum tid_opcode last_opcode);

/* request.c */
/* The oldest WQE, if it is a TID RDMA request of this kind that has begun. */
struct wqe *tid_active_wqe(const struct qp *qp, uint32_t kind);
/* Counts PSNs from the first unacknowledged one as sent, and waits for their answer. */
void tid_await(struct qp *qp, uint32_t psns);
enum verdict tid_check_request(const struct tid_arrival *arrival, uint32_t access,
			       uint32_t max_length, struct ib_uverbs_sge *target);
/* Drops a request that is not due, and reports a gap before it. */
void tid_take_unexpected(const struct tid_arrival *arrival);

/* window.c */
/*
 * Opens a window behind the others. If it cannot, ask again when one has closed. With none open it
 * waits its turn for a flow and entries instead, and the QP is scheduled once it is open.
 */
bool inflow_open(struct inflow *inflow, struct qp *qp, struct buffer buffer,
		 struct segment segment);
void inflow_close_oldest(struct inflow *inflow);
void inflow_close_all(struct inflow *inflow);
/* Whether a data packet was aimed at its flow, in the present generation. */
bool inflow_owns(const struct inflow *inflow, const struct tid_arrival *arrival);
/* Writes out what has arrived, and counts it in the oldest window, which it gives. Or NULL. */
struct window *inflow_collect(struct inflow *inflow);
/* The flow PSN that the latest packet to be collected had. */
uint32_t inflow_last_arrived(const struct inflow *inflow);
/* Goes on from what has been collected, in the next generation. */
void inflow_resync(struct inflow *inflow);

/* read_requester.c */
bool read_request(struct qp *qp, struct wqe *wqe);
void read_take_data(const struct tid_arrival *arrival);

/* read_responder.c */
void read_take_request(const struct tid_arrival *arrival);

/* write_requester.c */
bool write_request(struct qp *qp, struct wqe *wqe);
void write_take_window(const struct tid_arrival *arrival);
void write_take_ack(const struct tid_arrival *arrival);

/* write_responder.c */
void write_take_request(const struct tid_arrival *arrival);
void write_take_data(const struct tid_arrival *arrival);
void write_take_resync(const struct tid_arrival *arrival);

/* opfn.c */
void opfn_halt(struct qp *qp);

/* events.c: the driver's fields, from our state. */
struct trace_args_tid_flow describe_segment(const struct qp *qp, const struct segment *segment);
struct trace_args_tid_request describe_wqe(const struct qp *qp, const struct wqe *wqe);
struct trace_args_tid_request describe_served(const struct qp *qp, const struct segment *segment);
struct trace_args_tid_request describe_inbound(const struct qp *qp,
					       const struct inbound_write *write);
struct trace_args_tid_entry describe_word(const struct qp *qp, const struct segment *segment,
					  uint32_t index);

#define trace_tid(qp, event, description)                                          \
	do {                                                                       \
		if (trace_enabled(&qp_node(qp)->task, hfi1_tid_##event)) {         \
			__typeof__(description) fields_ = description;             \
                                                                                   \
			trace_fire_hfi1_tid_##event(&qp_node(qp)->task, &fields_); \
		}                                                                  \
	} while (0)
#define trace_segment(qp, event, segment) trace_tid(qp, flow_##event, describe_segment(qp, segment))
#define trace_wqe(qp, event, wqe) trace_tid(qp, req_##event, describe_wqe(qp, wqe))
#define trace_inbound(qp, event, write) trace_tid(qp, req_##event, describe_inbound(qp, write))
#define trace_words(qp, event, segment)                                  \
	for (uint32_t word_ = 0; word_ < (segment)->word_count; word_++) \
	trace_tid(qp, entry_##event, describe_word(qp, segment, word_))
#define trace_message(qp, event, text, value) \
	trace(&qp_node(qp)->task, hfi1_msg_##event, (qp)->qpn, text, value)
