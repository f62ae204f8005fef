// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * peerprobe requester|responder: the completions and events of requests that go right and wrong.
 * The two talk through their input and output, and so print their answers as errors.
 */
#include <poll.h>
#include <unistd.h>

#include "tests/e2e/clients/judge/qps.h"

#define ROOM 4096
#define MARK 99 /* the id of a request that only shows that the one before it has arrived */

enum flaw {
	SOUND,
	WRONG_KEY,
	OUT_OF_RANGE,
	MISALIGNED,
	REGION_FORBIDS,
	QP_FORBIDS,
	NO_RECEIVE,
	RECEIVE_TOO_SHORT,
	RECEIVE_WITH_WRONG_KEY,
	RECEIVE_READ_ONLY,
	EMPTY,
	FLAWS
};

static const char *const flaw_names[] = {
	"sound",	  "wrong key",	       "out of range", "misaligned",
	"region forbids", "QP forbids",	       "no receive",   "short receive",
	"receive's key",  "read-only receive", "empty",
};
static const char *const opcode_names[] = {
	"write", "write with data", "send", "send with data", "read", "swap", "add"
};

struct greeting {
	uint64_t address;
	uint32_t qpn, key;
	uint16_t lid;
};

static struct endpoint self;
static struct ibv_mr *read_only;
static struct ibv_cq *cq;
static bool is_requester;

static struct greeting swap_greetings(struct greeting ours)
{
	struct greeting theirs;

	NEED(write(STDOUT_FILENO, &ours, sizeof(ours)) == sizeof(ours));
	NEED(fread(&theirs, sizeof(theirs), 1, stdin));
	return theirs;
}

static void meet(void)
{
	swap_greetings((struct greeting){ 0 });
}

static void print_completion(const struct ibv_wc *done, const struct greeting *peer)
{
	fprintf(stderr, " [%d: status %d", (int)done->wr_id, done->status);
	if (!done->status)
		fprintf(stderr, " opcode %d bytes %d flags %x data %x", done->opcode,
			done->byte_len, done->wc_flags,
			done->wc_flags & IBV_WC_WITH_IMM ? done->imm_data : 0);
	if (!done->status && !is_requester)
		fprintf(stderr, " from %d/%d pkey %d sl %d", done->src_qp == peer->qpn,
			done->slid == peer->lid, done->pkey_index, done->sl);
	fputc(']', stderr);
}

static struct ibv_wc next_completion(void)
{
	struct ibv_wc done;

	while (!ibv_poll_cq(cq, 1, &done))
		usleep(200);
	return done;
}

static void post_receives(struct ibv_qp *qp, enum flaw flaw)
{
	struct ibv_sge room = { (uintptr_t)self.memory, flaw == RECEIVE_TOO_SHORT ? 1500 : ROOM,
				flaw == RECEIVE_READ_ONLY ?
					read_only->lkey :
					self.mr->lkey + (flaw == RECEIVE_WITH_WRONG_KEY) };
	struct ibv_recv_wr second = { 2, NULL, &room, 1 }, first = { 1, &second, &room, 1 }, *bad;

	NEED(flaw == NO_RECEIVE || !ibv_post_recv(qp, &first, &bad));
}

static void request(struct ibv_qp *qp, enum ibv_wr_opcode opcode, enum flaw flaw,
		    const struct greeting *peer)
{
	bool is_atomic = opcode >= IBV_WR_ATOMIC_CMP_AND_SWP;
	uint64_t address =
		peer->address + (flaw == OUT_OF_RANGE ? MEMORY_SIZE : flaw == MISALIGNED);
	struct ibv_sge sge = { (uintptr_t)self.memory, is_atomic ? 8 : 2001, self.mr->lkey };
	struct ibv_send_wr wr = { 1,	     NULL, &sge, flaw != EMPTY, opcode, IBV_SEND_SIGNALED,
				  { 0x1234 } };
	uint32_t key = peer->key + (flaw == WRONG_KEY);
	struct ibv_ah *ah =
		ibv_create_ah(self.pd, &(struct ibv_ah_attr){ .dlid = peer->lid, .port_num = 1 });

	if (qp->qp_type == IBV_QPT_UD)
		wr.wr.ud = (__typeof__(wr.wr.ud)){ ah, peer->qpn, QKEY + (flaw == WRONG_KEY) };
	else if (is_atomic)
		wr.wr.atomic = (__typeof__(wr.wr.atomic)){ address, 0x0202020202020202, 5, key };
	else
		wr.wr.rdma = (__typeof__(wr.wr.rdma)){ address, key };

	int error = ibv_post_send(qp, &wr, &(struct ibv_send_wr *){ 0 });

	fputs(error_name(error), stderr);
	if (!error) {
		struct ibv_wc done = next_completion();

		print_completion(&done, peer);
	}
	NEED(!ibv_destroy_ah(ah));
}

/* UC and UD are not acknowledged, but a write on another QP follows them through the adapter. */
static void await_delivery(struct ibv_qp *marker, const struct greeting *peer)
{
	struct ibv_sge sge = { (uintptr_t)self.memory, ROOM, self.mr->lkey };
	struct ibv_send_wr wr = { MARK,
				  NULL,
				  &sge,
				  1,
				  IBV_WR_RDMA_WRITE,
				  IBV_SEND_SIGNALED,
				  .wr.rdma = { peer->address + ROOM, peer->key } };

	NEED(!ibv_post_send(marker, &wr, &(struct ibv_send_wr *){ 0 }));
	NEED(next_completion().wr_id == MARK);
}

/* What a receive that fails has taken in is undefined. */
static void print_outcome(struct ibv_qp *qp, enum flaw flaw, const struct greeting *peer)
{
	struct ibv_wc done;
	size_t changed = 0;

	fprintf(stderr, " state %d", state_of(qp));
	while (ibv_poll_cq(cq, 1, &done))
		print_completion(&done, peer);
	while (poll(&(struct pollfd){ self.context->async_fd, POLLIN }, 1, 0))
		fprintf(stderr, " event %d", await_event(&self));
	for (size_t i = 0; i < ROOM && flaw != RECEIVE_TOO_SHORT; i++)
		changed += self.memory[i] != 2 - is_requester;
	fprintf(stderr, " changed %zu", changed);
}

static struct ibv_qp *connect_qp(enum ibv_qp_type type, enum flaw flaw, struct greeting *peer)
{
	struct ibv_qp *qp = create_qp(self.pd, cq, type);
	uint32_t key = (flaw == REGION_FORBIDS ? read_only : self.mr)->rkey;

	*peer = swap_greetings(
		(struct greeting){ (uintptr_t)self.memory, qp->qp_num, key, self.lid });

	struct ibv_qp_attr attr = path_to(peer->lid, peer->qpn);

	if (flaw == QP_FORBIDS)
		attr.qp_access_flags = 0;
	bring_to(qp, is_requester || flaw == SOUND ? IBV_QPS_RTS : IBV_QPS_RTR, attr);
	return qp;
}

static bool applies(enum ibv_qp_type type, enum ibv_wr_opcode opcode, enum flaw flaw)
{
	bool is_send = opcode == IBV_WR_SEND || opcode == IBV_WR_SEND_WITH_IMM;

	if (type != IBV_QPT_RC && (opcode >= IBV_WR_RDMA_READ || (type == IBV_QPT_UD && !is_send)))
		return false;
	/* In loopback, Linux would hold on to the region for ever. */
	if (opcode == IBV_WR_RDMA_READ && flaw == EMPTY)
		return false;
	/* It lets go twice of the region of a UC receive that has room left. */
	if (type == IBV_QPT_UC && is_send && (flaw == SOUND || flaw == EMPTY))
		return false;
	if (flaw == SOUND || flaw == EMPTY || (flaw == WRONG_KEY && type == IBV_QPT_UD))
		return true;
	return flaw < NO_RECEIVE ? !is_send : is_send || opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
}

int main(int argc, char **argv)
{
	struct greeting peer, marker_peer;

	is_requester = argc == 2 && !strcmp(argv[1], "requester");
	setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
	self = open_endpoint();
	cq = new_cq(&self, DEPTH, NULL);
	NEED((read_only = ibv_reg_mr(self.pd, self.memory, ROOM, 0)));

	struct ibv_qp *marker = connect_qp(IBV_QPT_RC, SOUND, &marker_peer);

	FOR_EACH_TYPE(type)
	{
		for (size_t i = 0; i < ARRAY_SIZE(opcode_names) * FLAWS; i++) {
			enum ibv_wr_opcode opcode = i / FLAWS;
			enum flaw flaw = i % FLAWS;

			if (!applies(type, opcode, flaw))
				continue;

			NEED((self.mr = register_memory(&self, self.memory, MEMORY_SIZE)));

			struct ibv_qp *qp = connect_qp(type, flaw, &peer);

			memset(self.memory, 2 - is_requester, ROOM);
			fprintf(stderr, "%s %s, %s: %s\t", type_names[type], opcode_names[opcode],
				flaw_names[flaw], argv[1]);
			if (!is_requester)
				post_receives(qp, flaw);
			meet();
			if (is_requester) {
				request(qp, opcode, flaw, &peer);
				await_delivery(marker, &marker_peer);
			}
			meet();
			print_outcome(qp, flaw, &peer);
			NEED(!ibv_destroy_qp(qp));
			fprintf(stderr, " region %s\n", error_name(ibv_dereg_mr(self.mr)));
		}
	}
}
