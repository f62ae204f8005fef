/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * TID RDMA: large RC reads and writes whose data hardware places, through the receive array and
 * the flow table. These are the points at which hfi/driver/verbs/ hands over to it.
 */
#pragma once

#include "hfi/driver/verbs/qp.h"

/* OPFN, the negotiation: a compare-and-swap on an address that no region can have. */
#define OPFN_ADDRESS UINT64_MAX

/* The peer has shown that it can negotiate, and so can this QP. */
void opfn_heard(struct qp *qp);
/* Takes the peer's parameters from its request, and gives ours. */
uint64_t opfn_respond(struct qp *qp, uint64_t offer);
void opfn_take_reply(struct qp *qp, uint64_t answer);

/* Decides whether a WQE that has its PSNs goes by TID RDMA, and if so corrects its numbers. */
void tid_rdma_convert(struct qp *qp, struct wqe *wqe);
/* Sends what is due for such a WQE, the oldest. False once it must wait. */
bool tid_rdma_request(struct qp *qp, struct wqe *wqe);
/* False unless the response puts off a later segment of the write that is under way. */
bool tid_rdma_take_rnr_nak(struct qp *qp, const struct transport *response);
/* Whether a reply is to a TID RDMA read. If so, the next function sends its data. */
bool tid_rdma_serves(const struct qp *qp, const struct reply *reply);
void tid_rdma_send_reply(struct qp *qp, struct reply *reply, struct payload burst);
/* Sends the windows that the responder owes. */
void tid_rdma_respond(struct qp *qp);
/* Gives back what the QP holds, as it enters Error or Reset. */
void tid_rdma_halt(struct qp *qp);

/* Takes a KDETH entry of a kernel context. */
void tid_rdma_receive(struct verbs *verbs, const struct hfi_received *received);
