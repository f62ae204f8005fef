// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "tests/unit/hfi/driver/verbs/peer.h"

#include <assert.h>
#include <rdma/rvt-abi.h>
#include <sys/mman.h>
#include <unistd.h>

#include "hfi/driver/verbs/client.h"
#include "tests/unit/hfi/chip/own_memory.h"

static struct peer *peer_of(const struct object *object)
{
	return container_of(object->context, struct peer, context);
}

static void count_event(struct object *object, enum ibv_event_type type)
{
	peer_of(object)->events[type]++;
}

static void count_notification(struct cq *cq)
{
	peer_of(&cq->object)->notifications++;
}

static void discard(void *pages, size_t size)
{
	madvise(pages, size, MADV_DONTNEED);
}

static void announce(struct context *context)
{
}

static const struct context_ops context_ops = {
	count_event, count_notification, discard, announce, { wake_nobody, preempt_nobody }
};

/* Whatever a test does, the device must stay inside the memory that was registered. */
static int check_copy(struct client_memory *memory, const struct iovec *remote, size_t count)
{
	struct peer *peer = container_of(memory, struct peer, client_memory);

	for (size_t i = 0; i < count; i++) {
		uintptr_t offset = (uintptr_t)remote[i].iov_base - (uintptr_t)peer->memory;

		assert(offset <= PEER_MEMORY && remote[i].iov_len <= PEER_MEMORY - offset);
	}
	peer->copies++;
	return peer->fault;
}

static int read_memory(struct client_memory *memory, const struct iovec *local, size_t local_count,
		       const struct iovec *remote, size_t count)
{
	return check_copy(memory, remote, count) ?:
		       own_memory_ops.read(memory, local, local_count, remote, count);
}

static int write_memory(struct client_memory *memory, const struct iovec *local, size_t local_count,
			const struct iovec *remote, size_t count)
{
	return check_copy(memory, remote, count) ?:
		       own_memory_ops.write(memory, local, local_count, remote, count);
}

static const struct client_memory_ops memory_ops = { read_memory, write_memory };

static void *map_zeroes(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	return must_have(memory == MAP_FAILED ? NULL : memory);
}

struct held_tables {
	void *tables;
	struct stage stage;
	struct batch holder;
};

static void unmap_tables(struct batch *holder)
{
	struct held_tables *held = container_of(holder, struct held_tables, holder);

	munmap(held->tables, SHARED_SIZE);
	free(held);
}

static struct batch *hold_tables(struct shared_tables *tables)
{
	struct held_tables *held = xmalloc(sizeof(*held));

	*held = (struct held_tables){ tables,
				      stage_at(tables->stage),
				      { 1, unmap_tables, .stage = &held->stage } };
	return &held->holder;
}

static void must_succeed(int error)
{
	if (error) {
		fprintf(stderr, "peer: %s\n", strerror(-error));
		abort();
	}
}

static void create_qp(struct peer *peer, enum ibv_qp_type type)
{
	struct ib_uverbs_create_qp request = {
		.pd_handle = peer->pd->object.handle,
		.send_cq_handle = peer->send_cq->object.handle,
		.recv_cq_handle = peer->receive_cq->object.handle,
		.srq_handle = peer->srq ? peer->srq->object.handle : 0,
		.max_send_wr = PEER_DEPTH,
		.max_recv_wr = PEER_DEPTH,
		.max_send_sge = PEER_SGES,
		.max_recv_sge = PEER_SGES,
		.qp_type = type,
		.is_srq = peer->srq != NULL,
	};

	must_succeed(qp_create(&peer->context, &request, &peer->qp));
}

struct mr *peer_register(struct peer *peer, struct pd *pd, size_t offset, size_t length,
			 uint32_t access)
{
	uintptr_t start = (uintptr_t)peer->memory + offset;
	struct mr *mr = NULL;

	must_succeed(mr_create(pd, &(struct ib_uverbs_reg_mr){ 0, start, length, start, 0, access },
			       &mr));
	return mr;
}

struct peer *peer_new(struct rig *rig, const char *host, enum ibv_qp_type type)
{
	struct peer *peer = xmalloc(sizeof(*peer));

	*peer = (struct peer){
		.context = { &context_ops, &peer->client_memory, map_zeroes(SHARED_SIZE), 0,
			     getpagesize() },
		.client_memory = { &memory_ops },
		.rig = rig,
		.port = rig_port(rig, host, 1),
		.memory = map_zeroes(PEER_MEMORY),
		.settings = { .qkey = PEER_QKEY,
			      .qp_access_flags = ACCESS_ALL,
			      .path_mtu = IBV_MTU_1024,
			      .max_rd_atomic = MAX_FETCHES_IN,
			      .max_dest_rd_atomic = MAX_FETCHES_IN,
			      .min_rnr_timer = 12,
			      .port_num = 1,
			      .timeout = 14,
			      .retry_cnt = 7,
			      .rnr_retry = 7 },
	};
	peer->context.tables_holder = hold_tables(peer->context.tables);
	context_open(&peer->context, hfi_of(peer->port->node));
	must_succeed(pd_create(&peer->context, &peer->pd));
	must_succeed(cq_create(&peer->context, PEER_DEPTH, &peer->send_cq));
	must_succeed(cq_create(&peer->context, PEER_DEPTH, &peer->receive_cq));
	peer->mr = peer_register(peer, peer->pd, 0, PEER_MEMORY, ACCESS_ALL);
	create_qp(peer, type);
	return peer;
}

void peer_free(struct peer *peer)
{
	context_close(&peer->context);
	batch_drop(peer->context.tables_holder);
	munmap(peer->memory, PEER_MEMORY);
	free(peer);
}

unsigned int peer_run_copies(struct peer *peer)
{
	struct claim claim = peer_claim(peer);
	unsigned int count = 0;

	claim.ring->offered = true;
	while (claim_copy(&claim))
		count += finish_copy(&claim);
	errands_collect(&peer->context.errands);
	return count;
}

void peer_use_srq(struct peer *peer, uint32_t capacity)
{
	struct ib_uverbs_create_srq request = { .max_wr = capacity, .max_sge = PEER_SGES };
	enum ibv_qp_type type = peer->qp->type;

	must_succeed(object_destroy(&peer->qp->object));
	must_succeed(srq_create(peer->pd, &request, &peer->srq));
	create_qp(peer, type);
}

void peer_aim(struct peer *peer, const struct peer *other)
{
	struct ib_uverbs_qp_dest *dest = &peer->settings.dest;

	dest->port_num = 1;
	dest->dlid = other->port->lid;
	if (lid_is_extended(other->port->lid)) {
		dest->is_global = true;
		gid_make(dest->dgid, other->port->gid_prefix, port_gid_id(other->port, 1));
	}
	peer->settings.dest_qp_num = other->qp->qpn;
	peer->settings.rq_psn = other->settings.sq_psn;
}

/* From the tables in ibv_modify_qp(3). */
uint32_t required_mask(enum ibv_qp_type type, enum ibv_qp_state state)
{
	const uint32_t init = IBV_QP_PKEY_INDEX | IBV_QP_PORT;
	const uint32_t path = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN;
	const uint32_t masks[][IBV_QPS_RTS + 1] = {
		[IBV_QPT_UD] = { 0, init | IBV_QP_QKEY, 0, IBV_QP_SQ_PSN },
		[IBV_QPT_UC] = { 0, init | IBV_QP_ACCESS_FLAGS, path, IBV_QP_SQ_PSN },
		[IBV_QPT_RC] = { 0, init | IBV_QP_ACCESS_FLAGS,
				 path | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
				 IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_RETRY_CNT |
					 IBV_QP_RNR_RETRY | IBV_QP_TIMEOUT },
	};

	return masks[type][state];
}

int peer_modify(struct peer *peer, enum ibv_qp_state state, uint32_t mask)
{
	peer->settings.attr_mask = mask | IBV_QP_STATE;
	peer->settings.qp_state = state;
	return qp_modify(peer->qp, &peer->settings);
}

void peer_start(struct peer *peer, enum ibv_qp_state state)
{
	for (enum ibv_qp_state next = peer->qp->state + 1; next <= state; next++)
		must_succeed(peer_modify(peer, next, required_mask(peer->qp->type, next)));
}

void peers_connect(struct peer *a, struct peer *b)
{
	peer_aim(a, b);
	peer_aim(b, a);
	peer_start(a, IBV_QPS_RTS);
	peer_start(b, IBV_QPS_RTS);
}

struct ib_uverbs_sge peer_sge(const struct peer *peer, size_t offset, uint32_t length)
{
	return (struct ib_uverbs_sge){ (uintptr_t)peer->memory + offset, length, peer->mr->key };
}

struct ib_uverbs_send_wr peer_request(const struct peer *other, enum ibv_wr_opcode opcode,
				      uint64_t id, size_t offset)
{
	struct ib_uverbs_send_wr request = { id, 1, opcode, IBV_SEND_SIGNALED };

	request.ex.imm_data = htobe32(id);
	request.wr.rdma.remote_addr = (uintptr_t)other->memory + offset;
	if (opcode == IBV_WR_ATOMIC_FETCH_AND_ADD || opcode == IBV_WR_ATOMIC_CMP_AND_SWP) {
		request.wr.atomic.rkey = other->mr->key;
		request.wr.atomic.compare_add = 1;
	} else {
		request.wr.rdma.rkey = other->mr->key;
	}
	return request;
}

int peer_post(struct peer *peer, const struct ib_uverbs_send_wr *request,
	      const struct ib_uverbs_sge *sges)
{
	int error = client_post(peer->context.tables, qp_shared(peer->qp), request, sges, true);

	client_list_qp(peer->context.tables, peer->qp->object.handle);
	context_serve(&peer->context);
	return error;
}

int peer_transfer(struct peer *peer, const struct peer *other, enum ibv_wr_opcode opcode,
		  size_t offset, uint32_t length)
{
	struct ib_uverbs_send_wr request = peer_request(other, opcode, offset, offset);
	struct ib_uverbs_sge sge = peer_sge(peer, offset, length);

	return peer_post(peer, &request, &sge);
}

/* This and cq_poll() go by the kernel's own structures, and not by the device's view of them. */
void peer_receive_into(struct peer *peer, uint64_t id, const struct ib_uverbs_sge *sges,
		       uint8_t count)
{
	const struct rq *rq = peer->srq ? &peer->srq->rq : &peer->qp->rq;
	struct rvt_rwq *ring = rq->memory.base;
	struct rvt_rwqe *entry =
		(void *)((uint8_t *)ring->wq + (size_t)ring->head.val * (16 + 16 * PEER_SGES));

	entry->wr_id = id;
	entry->num_sge = count;
	memcpy(entry->sg_list, sges, count * sizeof(*sges));
	ring->head.val = (ring->head.val + 1) % (rq->capacity + 1);
}

void peer_receive(struct peer *peer, size_t offset, uint32_t length)
{
	struct ib_uverbs_sge sge = peer_sge(peer, offset, length);

	peer_receive_into(peer, offset, &sge, 1);
}

bool cq_poll(struct cq *cq, struct ib_uverbs_wc *completion)
{
	struct rvt_cq_wc *ring = cq->memory.base;

	if (ring->head.val == ring->tail.val)
		return false;
	*completion = ring->uqueue[ring->tail.val];
	ring->tail.val = (ring->tail.val + 1) % (cq->capacity + 1);
	return true;
}

/* Never zero, and different at offsets that are a multiple of any MTU apart. */
static uint8_t pattern_byte(size_t offset, uint64_t seed)
{
	return 1 + (offset + seed * 31) % 251;
}

void pattern_fill(uint8_t *bytes, size_t length, uint64_t seed)
{
	size_t period = MIN(length, 251);

	for (size_t i = 0; i < period; i++)
		bytes[i] = pattern_byte(i, seed);
	for (size_t done = period; done < length; done *= 2)
		memcpy(bytes + done, bytes, MIN(done, length - done));
}

bool pattern_matches(const uint8_t *bytes, size_t length, uint64_t seed)
{
	size_t period = MIN(length, 251);

	for (size_t i = 0; i < period; i++)
		if (bytes[i] != pattern_byte(i, seed))
			return false;
	return memcmp(bytes, bytes + period, length - period) == 0;
}

bool is_blank(const uint8_t *bytes, size_t length)
{
	return !length || (!bytes[0] && memcmp(bytes, bytes + 1, length - 1) == 0);
}

struct late_packet {
	struct timer timer;
	struct port *port;
	struct packet packet;
	LIST_ENTRY(late_packet) link;
};

static void forget(struct late_packet *late)
{
	timer_stop(late->port->node->model, &late->timer);
	LIST_REMOVE(late, link);
	packet_release(&late->packet);
	free(late);
}

static void send_late(struct timer *timer)
{
	struct late_packet *late = container_of(timer, struct late_packet, timer);

	link_resume(late->port, LINK_OUT, &late->packet);
	forget(late);
}

static void send_later(struct noise *noise, const struct packet *packet)
{
	struct model *model = noise->port->node->model;
	struct late_packet *late = xmalloc(sizeof(*late));

	*late = (struct late_packet){ .timer.fire = send_late, .port = noise->port };
	packet_keep(&late->packet, packet);
	LIST_INSERT_HEAD(&noise->late, late, link);
	timer_start(model, &late->timer, 1 + model_random(model) % (noise->max_delay + 1));
}

static bool happens(struct noise *noise, unsigned int percent)
{
	return model_random(noise->port->node->model) % 100 < percent;
}

static bool spoil(struct link_filter *filter, struct port *port, enum link_direction direction,
		  const struct packet *packet)
{
	struct noise *noise = container_of(filter, struct noise, filter);
	unsigned int number = noise->seen;

	if (direction != LINK_OUT)
		return true;
	noise->seen++;
	noise->last = *packet;
	if ((number < 64 && noise->drop_mask & BIT(number)) || happens(noise, noise->loss))
		return false;
	if (happens(noise, noise->duplication))
		send_later(noise, packet);
	if (!happens(noise, noise->delay))
		return true;
	send_later(noise, packet);
	return false;
}

void noise_start(struct noise *noise, struct port *port)
{
	noise->filter.pass = spoil;
	noise->port = port;
	port->end->filter = &noise->filter;
}

void noise_stop(struct noise *noise)
{
	for (struct late_packet *late = LIST_FIRST(&noise->late), *next; late; late = next) {
		next = LIST_NEXT(late, link);
		forget(late);
	}
	noise->port->end->filter = NULL;
}
