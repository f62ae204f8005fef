// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Assigning, mapping, sharing and closing contexts, and what they hear of the link. */
#include <errno.h>
#include <sys/mman.h>

#include "tests/unit/hfi/driver/user/process.h"

static int call(struct endpoint *endpoint, unsigned long request, void *argument)
{
	return endpoint->ioctl(endpoint, request, argument);
}

TEST(only_two_ioctls_work_without_a_context)
{
	struct cluster *cluster = cluster_new();
	struct endpoint *c = cluster_spawn(cluster, "host1");
	int version = 0;

	ck_assert_int_eq(call(c, HFI1_IOCTL_GET_VERS, &version), 0);
	ck_assert_int_eq(version, 0x00060003);
	ck_assert_int_eq(call(c, HFI1_IOCTL_CTXT_INFO, &c->context), -EINVAL);
	ck_assert_int_eq(call(c, HFI1_IOCTL_CREDIT_UPD, NULL), -EINVAL);
	ck_assert_int_eq(
		user_mmap(&process_of(c)->file, cluster->a->base.user_regbase, PAGE, true, true),
		-EINVAL);
	ck_assert_int_eq(user_poll(&process_of(c)->file), -EINVAL);
	cluster_free(cluster);
}

TEST(assignment_is_checked)
{
	struct cluster *cluster = cluster_new();
	struct endpoint *c = cluster_spawn(cluster, "host1");

	ck_assert_int_eq(endpoint_open(c, &(struct hfi1_user_info){ 5 << 16 }), -ENODEV);
	ck_assert_int_eq(endpoint_open(c, &(struct hfi1_user_info){ VERSION, .subctxt_cnt = 9 }),
			 -EINVAL);
	ck_assert_int_eq(call(c, HFI1_IOCTL_ASSIGN_CTXT, NULL), -EFAULT);
	ck_assert_int_eq(endpoint_open(c, NULL), 0);
	ck_assert_int_eq(endpoint_open(c, NULL), -EINVAL);
	ck_assert_int_eq(call(c, HFI1_IOCTL_USER_INFO, NULL), -EFAULT);
	ck_assert_int_eq(call(c, HFI1_IOCTL_GET_VERS + 1, NULL), -EINVAL);
	ck_assert_int_eq(call(c, HFI1_IOCTL_CTXT_RESET, NULL), -ENOLCK);
	cluster_free(cluster);
}

TEST(contexts_run_out_and_come_back)
{
	struct cluster *cluster = cluster_new();
	struct endpoint *c = cluster_spawn(cluster, "host0"), *d = cluster_spawn(cluster, "host0");

	cluster_adapter(cluster, "host0")->context_limit = 2;
	ck_assert_int_eq(endpoint_open(c, NULL), 0);
	ck_assert_int_eq(cluster->a->context.ctxt, 3);
	ck_assert_int_eq(c->context.ctxt, 4);
	ck_assert_int_eq(endpoint_open(d, NULL), -EBUSY);
	user_close(&process_of(cluster->a)->file);
	ck_assert_int_eq(endpoint_open(d, NULL), 0);
	ck_assert_int_eq(d->context.ctxt, 3);
	cluster_free(cluster);
}

TEST(mappings_are_checked)
{
	struct cluster *cluster = cluster_new();
	struct user_file *file = &process_of(cluster->a)->file;
	const struct hfi1_base_info *base = &cluster->a->base;
	uint64_t registers = base->user_regbase;

	ck_assert_uint_eq(registers, 0xdabbad0006030000);
	ck_assert_uint_eq(base->rcvhdrtail_base | base->subctxt_uregbase, 0);
	ck_assert_int_ge(user_mmap(file, registers, PAGE, true, true), 0);
	ck_assert_int_eq(user_mmap(file, registers, PAGE, false, true), -EINVAL);
	ck_assert_int_eq(user_mmap(file, registers, 2 * PAGE, true, true), -EINVAL);
	ck_assert_int_eq(user_mmap(file, base->sc_credits_addr, PAGE, true, true), -EPERM);
	ck_assert_int_eq(user_mmap(file, base->status_bufbase, PAGE, true, true), -EPERM);
	ck_assert_int_eq(user_mmap(file, base->rcvegr_bufbase, 1 << 20, true, true), -EPERM);
	ck_assert_int_eq(user_mmap(file, base->rcvegr_bufbase, PAGE, true, true), -EINVAL);
	ck_assert_int_eq(user_mmap(file, base->status_bufbase, 2 * PAGE, true, true), -EPERM);
	/* Another subcontext, context, and magic; then the tail's copy and a sharer's registers. */
	for (int bit = 12; bit <= 32; bit += bit == 12 ? 4 : 16)
		ck_assert_int_eq(user_mmap(file, registers ^ BIT(bit), PAGE, true, false), -EINVAL);
	ck_assert_int_eq(user_mmap(file, 0xdabbad0009030000, PAGE, true, false), -EINVAL);
	ck_assert_int_eq(user_mmap(file, 0xdabbad000a030000, PAGE, true, false), -EINVAL);
	cluster_free(cluster);
}

TEST(pkey_must_be_in_the_table_and_not_for_management)
{
	struct cluster *cluster = cluster_new();

	ck_assert_int_eq(call(cluster->a, HFI1_IOCTL_SET_PKEY, &(uint16_t){ 0x8002 }), -ENOENT);
	ck_assert_int_eq(call(cluster->a, HFI1_IOCTL_SET_PKEY, &(uint16_t){ 0x7fff }), -EINVAL);
	ck_assert_int_eq(call(cluster->a, HFI1_IOCTL_SET_PKEY, &(uint16_t){ 0xffff }), -EINVAL);
	cluster_free(cluster);
}

TEST(sharers_have_one_context_and_equal_tids)
{
	struct hfi1_user_info user = { VERSION, .subctxt_cnt = 3, .subctxt_id = 7, .uuid = "job" };
	struct cluster *cluster = cluster_new();
	struct endpoint *sharers[3], *late = cluster_spawn(cluster, "host1");
	uint32_t tid;

	for (int i = 0; i < 3; i++) {
		struct endpoint *sharer = sharers[i] = cluster_spawn(cluster, "host1");
		int count = 0;

		ck_assert_int_eq(endpoint_open(sharer, &user), 0);
		ck_assert_int_eq(sharer->context.ctxt, 3);
		ck_assert_int_eq(sharer->context.subctxt, i);
		ck_assert_ptr_eq((void *)sharer->events, (void *)(sharers[0]->events + i));
		ck_assert(!i || sharer->completions != sharers[0]->completions);
		ck_assert_ptr_nonnull(
			sharer->map(sharer, sharer->base.subctxt_rcvegrbuf, 3 << 20, PROT_WRITE));
		while (endpoint_register(sharer, heap_of(sharer), PAGE, &tid) == 1)
			count++;
		ck_assert_int_eq(count, i < 2 ? 683 : 682);
	}
	ck_assert_int_eq(endpoint_free(sharers[0], &tid, 1), -EBADF);
	ck_assert_int_eq(endpoint_open(late, &user), -EBUSY);

	/* The context outlives the one that made it. */
	user_close(&process_of(sharers[0])->file);
	user.userversion++;
	ck_assert_int_eq(endpoint_open(late, &user), -EINVAL);
	user.userversion--;
	ck_assert_int_eq(endpoint_open(late, &user), 0);
	ck_assert_int_eq(late->context.ctxt << 4 | late->context.subctxt, 0x30);

	user.subctxt_id++;
	late = cluster_spawn(cluster, "host1");
	ck_assert_int_eq(endpoint_open(late, &user), 0);
	ck_assert_int_eq(late->context.ctxt, 4);
	cluster_free(cluster);
}

TEST(link_loss_freezes_until_reset)
{
	struct cluster *cluster = cluster_new();
	struct endpoint *a = cluster->a, *b = cluster->b;
	struct port *port = rig_port(cluster->rig, "host0", 1);
	struct hfi1_pkt_header there = header_to(a, b, 0), back = header_to(b, a, 0);
	unsigned long events = HFI1_EVENT_FROZEN | HFI1_EVENT_LINKDOWN;
	struct arrival arrival;
	struct sdma sdma;

	ck_assert_uint_eq(a->status->dev, 0x21);
	ck_assert_uint_eq(a->status->port, 0xe1);
	endpoint_send(b, &back, NULL, 0);
	cluster_serve(cluster);
	ck_assert(endpoint_receive(a, &arrival));
	sdma_prepare(&sdma, a, b, heap_of(a), 100 * 64, 64);
	ck_assert_int_eq(sdma_submit(a, &sdma), 1);

	link_hold(port, HOLD_UNPLUGGED);
	ck_assert_uint_eq(a->status->port, 0x21);
	ck_assert_uint_eq(*a->events, events);
	ck_assert_uint_eq(*b->events, 0);
	ck_assert_int_eq(a->completions[0].status, ERROR);
	ck_assert_int_eq((int)a->completions[0].errcode, -2);
	ck_assert_int_eq(sdma_submit(a, &sdma), -ECOMM);
	while (endpoint_receive(b, &arrival))
		;

	link_release(port, HOLD_UNPLUGGED);
	cluster_serve(cluster);
	ck_assert_uint_eq(a->status->port, 0xe1);
	endpoint_send(a, &there, NULL, 0);
	endpoint_send(b, &back, NULL, 0);
	cluster_serve(cluster);
	ck_assert(!endpoint_receive(a, &arrival) && !endpoint_receive(b, &arrival));
	ck_assert_uint_eq(cluster_drops(cluster, "context_closed"), 1);

	ck_assert_int_eq(endpoint_reset(a), 0);
	ck_assert_int_eq(call(a, HFI1_IOCTL_ACK_EVENT, &events), 0);
	ck_assert_uint_eq(*a->events | *a->credits, 0);
	ck_assert(!endpoint_receive(a, &arrival));
	endpoint_send(a, &there, NULL, 0);
	endpoint_send(b, &back, NULL, 0);
	cluster_serve(cluster);
	ck_assert(endpoint_receive(a, &arrival) && endpoint_receive(b, &arrival));
	cluster_free(cluster);
}

TEST(new_lid_and_lmc_raise_their_events)
{
	struct cluster *cluster = cluster_new();
	struct port *port = rig_port(cluster->rig, "host0", 1);

	port->lid = 64;
	port_announce(port, PORT_EVENT_LID);
	ck_assert_uint_eq(*cluster->a->events, HFI1_EVENT_LID_CHANGE);
	port->lmc = 1;
	port_announce(port, PORT_EVENT_LID);
	ck_assert_int_eq(
		call(cluster->a, HFI1_IOCTL_ACK_EVENT, &(unsigned long){ HFI1_EVENT_LID_CHANGE }),
		0);
	ck_assert_uint_eq(*cluster->a->events, HFI1_EVENT_LMC_CHANGE);
	cluster_free(cluster);
}

TEST(a_context_leaves_its_events)
{
	static const char *const lines[] = {
		"hfi1_ctxt_info: [0000:18:00.0] ctxt 3:0 egrtids:16, egr_size:65536, hdrq_cnt:2048",
		"hfi1_uctxtdata: [0000:18:00.0] ctxt 3:0 cred:1024",
		"IOCTL recv: 0xc01c1be1",
		"setting up context 3",
		"pid 100 keeps its own CPUs",
		"Send context 3 user credits 1024",
		"ctxt 3 enabled",
		"closing ctxt 3:0",
		"SDMA [3:0] Freeing user SDMA queues",
	};
	struct cluster *cluster = cluster_new();
	struct endpoint *c = cluster_spawn(cluster, "host1");

	rig_trace_enable(cluster->rig, "all");
	ck_assert_int_eq(endpoint_open(c, NULL), 0);
	user_close(&process_of(c)->file);
	for (size_t i = 0; i < ARRAY_SIZE(lines); i++)
		ck_assert_msg(rig_trace_count(cluster->rig, lines[i]) == 1, "%s", lines[i]);
	cluster_free(cluster);
}

/* As manage_rcvq() in hfi1. */
LOOP_TEST(only_the_first_sharer_can_stop_receiving, 2)
{
	struct hfi1_user_info user = { VERSION, .subctxt_cnt = 2, .subctxt_id = 7, .uuid = "job" };
	struct cluster *cluster = cluster_new();
	struct endpoint *sharers[2];
	struct arrival arrival;

	for (int i = 0; i < 2; i++) {
		sharers[i] = cluster_spawn(cluster, "host1");
		ck_assert_int_eq(endpoint_open(sharers[i], &user), 0);
	}

	struct hfi1_pkt_header header = header_to(cluster->a, sharers[0], 0);

	ck_assert_int_eq(call(sharers[_i], HFI1_IOCTL_RECV_CTRL, &(int){ 0 }), 0);
	endpoint_send(cluster->a, &header, NULL, 0);
	cluster_serve(cluster);
	ck_assert_int_eq(endpoint_receive(sharers[0], &arrival), _i);
	cluster_free(cluster);
}
