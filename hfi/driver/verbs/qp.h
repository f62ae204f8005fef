/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A queue pair, and the parts that work on it: requester, completer and responder. */
#pragma once

#include "hfi/driver/verbs/device.h"

#define MTU_MIN 256
#define JIFFY (4 * NS_PER_MS)

/* A send request, from when the device takes it until it completes. */
struct wqe {
	struct ib_uverbs_send_wr request;
	const struct operation *operation;
	const uint8_t *copy; /* of the payload, in the client's send entry; or NULL */
	struct address address; /* UD only */
	enum ibv_wc_status status; /* an error waits here until the request is the oldest */
	uint64_t serial; /* unique on the adapter */
	uint32_t length;
	uint32_t psn;
	uint32_t last_psn;
	uint32_t ssn; /* counts messages, as the peer's MSN does */
	bool own; /* the device posted it, and the client hears nothing of it */
	bool by_tid; /* goes by TID RDMA, alone */
	struct ib_uverbs_sge sges[];
};

struct sq {
	bool negotiates; /* by OPFN, which takes one more WQE */
	struct send_rules rules;
	struct queue_memory memory;
	uint32_t taken; /* of the client's entries */
	uint32_t completed;
	bool listed; /* these two belong to context_serve() */
	struct qp *next_listed;

	/* Counts of WQEs: tail <= current <= head. */
	uint8_t *wqes;
	uint32_t tail; /* the oldest */
	uint32_t current; /* the next to send from */
	uint32_t head;
	uint32_t next_psn; /* for the next WQE */
	uint32_t last_ssn;
};

/* What requester and completer share. In PSN order: unacked <= next <= end. */
struct requester {
	uint32_t unacked_psn; /* belongs to the oldest WQE */
	uint32_t next_psn;
	uint32_t end_psn; /* the first that has never been sent */
	uint32_t credit_limit; /* the last SSN for which the peer had a receive */
	uint32_t fetches; /* reads and atomics between tail and current */
	uint64_t copies_after; /* what was copied early for WQEs up to this serial is out of date */
	uint8_t retries_used;
	uint8_t rnr_retries_used;
	bool unlimited_credit;
	bool probing; /* send one packet, and wait for its answer */
	bool rewound; /* and nothing has been acknowledged since */
	bool waits_rnr;
	bool waits_credit;
	bool extended_wait;
	bool draining;
	struct timer timer; /* for an acknowledgement, or for the end of an RNR wait */
};

/* The answer to a read or an atomic, kept in case the request comes again. */
struct reply {
	uint32_t kind; /* of the request; 0 for an unused entry */
	uint64_t serial; /* of this transmission, as for a WQE */
	uint32_t psn;
	uint32_t last_psn;
	uint32_t start_psn; /* of this transmission */
	uint32_t next_psn;
	bool pending;
	bool sent; /* in full, at least once */
	struct ib_uverbs_sge source;
	uint64_t original;
};

/* hfi1 promises MAX_FETCHES_IN, and has room for eight more. */
#define REPLY_COUNT (MAX_FETCHES_IN + 8)

struct responder {
	uint32_t expected_psn;
	uint32_t msn;
	uint32_t kind; /* of the message under way, or 0 */
	uint32_t received; /* its bytes so far */
	uint32_t room;
	struct ib_uverbs_sge write_target;
	bool established;
	bool nak_sent; /* say no more until the expected PSN comes */
	bool ack_pending; /* it must follow the pending replies */
	uint8_t ack_syndrome;
	uint32_t ack_psn;
	uint8_t next_reply;
	uint8_t replies_pending;
	struct reply *replies; /* REPLY_COUNT, from the first on */
	struct atomic_unit *atomic; /* from the first atomic on */
};

struct inlet_ops {
	/* Whether the packet is the next of a message under way, and not its last. */
	bool (*continues)(const struct qp *qp, const struct transport *transport);
	void (*take)(struct qp *qp, const struct transport *transport, const struct packet *packet);
	/* Payload could not be written. It must stop the QP receiving. */
	void (*failed)(struct qp *qp);
};

/* Where a QP's requests, or its responses, wait for its client's errands. */
struct inlet {
	struct qp *qp;
	const struct inlet_ops *ops;
	struct piece *pieces; /* that the client is copying, oldest first */
	struct held_packet *held; /* oldest first */
	uint32_t held_count;
	bool blocked; /* by an atomic */
	bool faulted;
	struct late_ack owed; /* for pieces that have landed */
	struct work resume;
};

struct qp_counters {
	uint64_t sent;
	uint64_t received;
	uint64_t timeouts;
	uint64_t sequence_errors;
	uint64_t rnr_naks;
};

struct qp {
	struct object object;
	struct verbs *verbs;
	struct pd *pd;
	struct cq *send_cq;
	struct cq *receive_cq;
	struct srq *srq; /* or NULL, and then it has `rq` */
	uint32_t qpn;
	enum ibv_qp_type type;
	enum ibv_qp_state state;
	enum ibv_wc_status failing; /* unless zero, the error state is next */
	bool signal_all;
	UT_hash_handle hh;

	struct ib_uverbs_modify_qp attr; /* as set; the path in use is `address` */
	struct address address;
	struct address alternate;
	uint32_t mtu;
	uint8_t sc;
	uint16_t typical_payload; /* chooses between PIO and SDMA */

	struct sender *sender; /* NULL until it sends */
	bool waits_for_credit;
	bool waits_for_stage;
	bool ready;
	TAILQ_ENTRY(qp) ready_link;
	struct sq sq;
	struct rq rq;
	struct receive receive;
	struct requester requester;
	struct responder responder;
	struct inlet requests, responses;
	struct qp_counters counters;
	struct tid_qp *tid; /* NULL until the peer is heard to negotiate too */
	struct ib_uverbs_sge receive_sges[];
};

static inline struct shared_qp *qp_shared(const struct qp *qp)
{
	return &object_shared(&qp->object)->qp;
}

static inline const struct node *qp_node(const struct qp *qp)
{
	return &qp->verbs->hfi->node;
}

/* From Init on. */
static inline struct port *qp_port(const struct qp *qp)
{
	return &qp_node(qp)->ports[qp->attr.port_num];
}

static inline uint32_t qp_packets(const struct qp *qp, uint32_t length)
{
	return length ? (length - 1) / qp->mtu + 1 : 1;
}

/* qp.c */

enum {
	MAY_RECEIVE = 1,
	MAY_SEND = 2,
	MAY_START = 4,
	MAY_POST = 8
};

extern const struct qp_state_rules {
	const char *name;
	uint8_t allows;
} qp_states[IBV_QPS_ERR + 1];

static inline bool qp_allows(const struct qp *qp, unsigned int what)
{
	return qp_states[qp->state].allows & what && !qp->failing;
}

static inline bool qp_receives(const struct qp *qp)
{
	return qp_allows(qp, MAY_RECEIVE);
}

struct qp *qp_find(const struct verbs *verbs, uint32_t qpn);
/* Also brings the client's copy of the rules up to date. */
void qp_set_state(struct qp *qp, enum ibv_qp_state state);
void qp_reset(struct qp *qp);
/* Enters the error state and flushes both queues. A receive under way gets `status`. */
void qp_fail_quietly(struct qp *qp, enum ibv_wc_status status);
/* The same, and a QP on an SRQ raises QP_LAST_WQE_REACHED. */
void qp_fail(struct qp *qp, enum ibv_wc_status status);
void qp_complete(struct qp *qp, struct cq *cq, struct ib_uverbs_wc *completion, bool solicited);

/* Makes sure that a receive request is held. False if none is posted. */
bool qp_hold_receive(struct qp *qp);
/* The room in the held request, or a negative number if it names memory that it may not. */
int64_t qp_receive_room(const struct qp *qp);
struct buffer qp_receive_buffer(const struct qp *qp);
/* Completes the held request. The caller has filled in what only it knows. */
void qp_complete_receive(struct qp *qp, const struct transport *transport,
			 struct ib_uverbs_wc *completion);

/* The flags and PSNs that the driver's RC events show. */
uint32_t qp_driver_flags(const struct qp *qp);
#define trace_rc(tracer, qp, event, at)                                                           \
	tracer((qp)->verbs, event, .qpn = (qp)->qpn, .s_flags = qp_driver_flags(qp), .psn = (at), \
	       .s_psn = (qp)->requester.next_psn, .s_next_psn = (qp)->sq.next_psn,                \
	       .s_sending_psn = (qp)->requester.end_psn,                                          \
	       .s_sending_hpsn = psn_add((qp)->requester.end_psn, -1),                            \
	       .r_psn = (qp)->responder.expected_psn)

/* modify.c */

/* Changes over to the alternate path. */
void qp_migrate(struct qp *qp);

/* sq.c */

struct wqe *sq_at(const struct sq *sq, uint32_t count);
void sq_take_posted(struct qp *qp);
/* Puts the device's one own request, which has no SGEs, ahead of those that have not begun. */
void sq_post_own(struct qp *qp, const struct ib_uverbs_send_wr *request);
/* Numbers the WQEs that have not begun anew. */
void sq_renumber(struct qp *qp);
/* Completes the oldest WQE. */
void sq_complete(struct qp *qp, enum ibv_wc_status status);
void sq_flush(struct qp *qp);
/* Forgets every request, without completions. */
void sq_clear(struct qp *qp);

static inline struct buffer wqe_buffer(const struct qp *qp, const struct wqe *wqe)
{
	return (struct buffer){ wqe->sges, wqe->request.num_sge, qp->pd->domain };
}

/* engine.c */

struct payload {
	const uint8_t *bytes;
	uint32_t length;
	struct batch *batch;
};

void engine_init(struct verbs *verbs);
/* The QP may have something to send. */
void engine_schedule(struct qp *qp);
void engine_forget(struct qp *qp);
/* Ends the wait for packets that were sent earlier, perhaps on another path. */
void engine_start_afresh(struct qp *qp);

/* Ask before each burst. After false, the QP gets another turn when it may go on. */
static inline bool engine_may_send(const struct qp *qp)
{
	return qp->verbs->budget && (!qp->sender || sender_may_send(qp->sender));
}

/* How many full packets the QP may still send in this turn. */
uint32_t engine_allowance(const struct qp *qp);
/* Holds the batch until the next call, or the end of the QP's turn. */
void engine_hold(struct verbs *verbs, struct batch *batch);
/* Reads from the client into the engine's batch. False as for buffer_read(). */
bool engine_gather(struct qp *qp, const struct buffer *buffer, uint32_t offset, uint32_t length,
		   struct payload *payload);

enum send_method {
	BY_PIO,
	BY_SDMA,
	BY_DIRECT_ACK
};

/* Sends a finished packet. */
void engine_send(struct qp *qp, struct port *port, struct packet *packet, enum send_method method);
/* Builds and sends a packet. `payload` may be NULL. */
void qp_send(struct qp *qp, struct route *route, const struct transport *transport,
	     const struct payload *payload);
/* Gives the route of a connected QP, and the fields that all its packets share. */
struct transport qp_begin(const struct qp *qp, struct route *route);

/* Takes up to `length` bytes off the front. */
static inline struct payload payload_take(struct payload *payload, uint32_t length)
{
	struct payload front = { payload->bytes, MIN(length, payload->length), payload->batch };

	if (front.length) {
		payload->bytes += front.length;
		payload->length -= front.length;
	}
	return front;
}

/* staging.c */

/* A message that the QP sends: a WQE's, or the reply to a read. */
struct source {
	uint64_t serial;
	struct buffer buffer;
	uint32_t length;
	uint32_t position; /* in its queue */
	/* Becomes the message after it. False if there is none that may be read yet. */
	bool (*advance)(const struct qp *qp, struct source *source);
};

/* Ask before each burst. After true, the QP gets another turn when it may go on. */
bool staging_is_awaited(struct qp *qp, const struct source *source, uint32_t offset);
/* As engine_gather(). It may stop short, at a multiple of BURST_BYTES. */
bool staging_gather(struct qp *qp, const struct source *source, uint32_t offset, uint32_t length,
		    struct payload *payload);
/* Gives up what has been read ahead for the QP. */
void staging_forget(struct qp *qp);
void staging_close(struct context *context);

/* inlet.c */

void inlet_receive(struct inlet *inlet, const struct transport *transport,
		   const struct packet *packet);
/* Has the client copy this payload, which is staged and in one piece. */
void inlet_place(struct inlet *inlet, const struct scatter *scatter);
/* False if the acknowledgement has no errand to wait for. */
bool inlet_acknowledge_later(struct inlet *inlet, uint32_t psn);
/* Sends it soon, if it is wanted. */
void inlet_owe(struct inlet *inlet, struct late_ack ack);
/* Goes on with the held packets soon. */
void inlet_resume(struct inlet *inlet);
/* For a long wait: gives the senders their stages back. */
void inlet_copy_held(struct inlet *inlet);
void inlet_empty(struct inlet *inlet);

/* requester.c */

void requester_set_psn(struct qp *qp, uint32_t psn);
void requester_send(struct qp *qp);
/* For a retry: whatever is sent from now on is read from the client's memory anew. */
void requester_forget_copies(struct qp *qp);
/* Some whole packets of these bytes. If they cannot be read, marks the WQE and gives false. */
bool wqe_payload(struct qp *qp, struct wqe *wqe, uint32_t offset, uint32_t length,
		 struct payload *payload);

/* completer.c */

extern const struct inlet_ops completer_inlet;

/* Everything before this PSN is done. It lies in the oldest WQE, or just after it. */
void completer_advance(struct qp *qp, uint32_t psn);
/* Fails the oldest WQE, and the QP with it. */
void completer_fail(struct qp *qp, enum ibv_wc_status status);
/* How long the QP would wait for an answer, with this timeout attribute. */
uint64_t completer_timeout_for(const struct qp *qp, uint8_t timeout);
void completer_await_answer(struct qp *qp);
/* Spends a retry on going back to the first PSN that has not been acknowledged. */
void completer_retry(struct qp *qp);
void completer_timeout(struct timer *timer);
void completer_check_drained(struct qp *qp);

/* responder.c, and reply.c for what it sends */

enum verdict {
	PROCEED,
	NOT_READY,
	INVALID,
	DENIED,
	BAD_RECEIVE,
	FAULTED,
	UNDER_WAY
};

extern const struct inlet_ops responder_inlet;

/* Drops the request that is due, and answers it as the verdict demands. */
void responder_object(struct qp *qp, enum verdict verdict, const struct packet *packet);
void responder_finish_atomic(struct qp *qp, const struct transport *request,
			     const struct ib_uverbs_sge *target, bool done, uint64_t original);
/* Asks for the request that is due, unless it has done so already. */
void responder_report_gap(struct qp *qp);
/* Ends the connection over the request with this PSN. */
void responder_refuse(struct qp *qp, uint32_t psn, uint8_t nak, enum ibv_wc_status status);

void reply_acknowledge(struct qp *qp, uint32_t psn, uint8_t syndrome);
uint8_t reply_credit_code(const struct qp *qp);
bool reply_has_room(struct qp *qp);
void reply_add(struct qp *qp, const struct transport *request, const struct ib_uverbs_sge *source,
	       uint64_t original);
void reply_again(struct qp *qp, const struct transport *request);
void reply_send_pending(struct qp *qp);

/* atomic.c */

/* Ends in responder_finish_atomic(), now or later. */
void atomic_start(struct qp *qp, const struct transport *request,
		  const struct ib_uverbs_sge *target);
void atomic_forget(struct qp *qp);

/* ud.c */

void ud_send(struct qp *qp, struct wqe *wqe);
void ud_receive(struct qp *qp, const struct transport *transport, const struct packet *packet);

/* device.c */

extern const struct drop_reason drop_unknown_qp, drop_no_receive_posted, drop_bad_receive_request,
	drop_memory_fault;

/* Whether the QP takes this packet, from this sender: NULL, or why not. Follows a migration. */
const struct drop_reason *qp_admit(struct qp *qp, const struct hfi_received *received,
				   const struct transport *transport);

void qp_drop(const struct qp *qp, const struct drop_reason *reason, const struct packet *packet);
/* One drop for the packets from a connected peer that were to be written out together. */
void qp_drop_unplaced(const struct qp *qp);
/* Counts a packet's wrong P_Key or Q_Key, and tells the manager. */
void qp_report_key(const struct qp *qp, enum violation kind, const struct transport *transport,
		   const struct packet *packet);
