// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Paths and groups, from a static fabric and from a scripted SA. */
#include <arpa/inet.h>
#include <infiniband/sa.h>
#include <infiniband/umad_sa_mcm.h>

#include "tests/unit/emu/model/rdma_cm/program.h"

#define GROUP "239.1.2.3"
#define GROUP_MGID "\xff\x12\x40\x01\x80\x01\x00\x00\x00\x00\x00\x00\x0f\x01\x02\x03"

static struct scene scene;
static struct program *const server = &scene.server, *const client = &scene.client;

/* It reads and writes records through rdma-core's structures, and not our layouts. */
static struct {
	struct router *set_aside;
	struct umad_sa_packet last;
	unsigned int questions, ignore;
	uint16_t status;
} sa;

static void answer(struct mad_agent *agent, const struct mad_message *question)
{
	struct umad_sa_packet packet;
	struct ibv_path_record *path = (void *)packet.data;
	struct umad_sa_mcmember_record *member = (void *)packet.data;

	memcpy(&sa.last, question->data, sizeof(sa.last));
	if (sa.questions++ < sa.ignore)
		return;
	packet = sa.last;
	packet.mad_hdr.method = packet.mad_hdr.method == UMAD_SA_METHOD_DELETE ?
					UMAD_SA_METHOD_DELETE_RESP :
					UMAD_METHOD_GET_RESP;
	packet.mad_hdr.status = htobe16(sa.status);
	if (be16toh(packet.mad_hdr.attr_id) == UMAD_SA_ATTR_PATH_REC) {
		path->dlid = htobe16(1);
		path->slid = htobe16(question->address.lid);
		path->qosclass_sl = htobe16(3);
		path->mtu = 0x80 | IBV_MTU_2048;
		path->rate = 0x80 | IBV_RATE_100_GBPS;
		path->packetlifetime = 0x80 | 18;
	} else {
		member->mlid = htobe16(0xc005);
		member->sl_flow_hop = umad_sa_mcm_set_sl_flow_hop(2, 0, 255);
	}
	mad_send(agent, &(struct mad_message){ question->address, (void *)&packet, MAD_SIZE_IB });
}

static void open_managed(void)
{
	struct mad_agent_params params = {
		.receive = answer,
		.qpn = 1,
		.class = UMAD_CLASS_SUBN_ADM,
		.class_version = UMAD_SA_CLASS_VERSION,
		.methods = { BIT(UMAD_METHOD_GET) | BIT(UMAD_METHOD_SET) |
			     BIT(UMAD_SA_METHOD_DELETE) },
	};
	struct mad_agent *agent;

	scene_open(&scene, 1);
	memset(&sa, 0, sizeof(sa));
	sa.set_aside = scene.rig->fabric->router;
	scene.rig->fabric->router = NULL;
	ck_assert_int_eq(mad_agent_register(rig_port(scene.rig, "host0", 1), &params, &agent), 0);
}

static void close_managed(void)
{
	program_close(client);
	scene.rig->fabric->router = sa.set_aside;
	scene_close(&scene);
}

TEST(the_path_is_what_the_sa_says)
{
	const struct ibv_path_record *asked = (void *)sa.last.data;

	open_managed();
	listen_on(server, RDMA_PS_TCP, "0.0.0.0", 0);

	uint32_t id = resolve_address(client, RDMA_PS_TCP, "127.77.0.1");

	ck_assert_int_eq(set_option(client, id, RDMA_OPTION_ID_TOS, 0x60, 1), 0);
	MUST(client, RESOLVE_ROUTE, resolve_route, id, 2000);
	expect_event(client, EVENT_ROUTE_RESOLVED, 0);
	ck_assert_uint_eq(be64toh(sa.last.comp_mask), 0x780f);
	ck_assert_uint_eq(be64toh(asked->service_id), 0x01060000 + SERVER_PORT);
	ck_assert_uint_eq(be64toh(asked->dgid.global.interface_id),
			  rig_port(scene.rig, "host0", 1)->guid);
	ck_assert(be16toh(asked->qosclass_sl) == 0x600 && asked->reversible_numpath == 0x81);

	MUST(client, CONNECT, connect, .id = id, .conn_param.valid = true);
	id = expect_event(server, EVENT_CONNECT_REQUEST, 0).id;

	struct ib_uverbs_qp_attr qp = qp_attributes(server, id, IBV_QPS_RTR);

	ck_assert(qp.path_mtu == IBV_MTU_2048 && qp.ah_attr.sl == 3);
	ck_assert_uint_eq(qp.ah_attr.static_rate, IBV_RATE_100_GBPS);
	ck_assert_uint_eq(qp_attributes(server, id, IBV_QPS_RTS).timeout, 19);
	close_managed();
}

TEST(a_silent_or_refusing_sa_is_a_route_error)
{
	open_managed();

	uint32_t id = resolve_address(client, RDMA_PS_TCP, "127.77.0.1");

	sa.ignore = 11;
	MUST(client, RESOLVE_ROUTE, resolve_route, id, 2000);
	fabric_advance(scene.rig->fabric, 3 * NS_PER_S);
	expect_event(client, EVENT_ROUTE_ERROR, -ETIMEDOUT);
	ck_assert_uint_eq(sa.questions, 11);

	sa.status = UMAD_SA_STATUS_NO_RECORDS << 8;
	MUST(client, RESOLVE_ROUTE, resolve_route, id, 2000);
	expect_event(client, EVENT_ROUTE_ERROR, -EINVAL);

	sa.ignore = UINT_MAX;
	MUST(client, RESOLVE_ROUTE, resolve_route, id, 2000);
	MUST(client, DESTROY_ID, destroy_id, 1, id);
	ck_assert_uint_eq(model_next_deadline(&scene.rig->fabric->model), TIME_NEVER);
	close_managed();
}

TEST(a_port_without_a_manager_cannot_ask)
{
	scene_open_on(&scene, rig_new(NULL, 1));

	uint32_t id = resolve_address(client, RDMA_PS_TCP, "127.77.0.1");

	ck_assert_int_eq(COMMAND(client, RESOLVE_ROUTE, resolve_route, id, 2000), -EAGAIN);
	id = resolve_address(client, RDMA_PS_UDP, GROUP);
	MUST(client, JOIN_IP_MCAST, join_ip_mcast, 1, UID, ip(GROUP, 0), id);
	expect_event(client, EVENT_MULTICAST_ERROR, -EAGAIN);
	scene_close(&scene);
}

static uint32_t join(struct program *program, const char *group)
{
	uint32_t id = resolve_address(program, RDMA_PS_UDP, GROUP);

	MUST(program, JOIN_IP_MCAST, join_ip_mcast, 1, UID + 1, ip(group, 0), id);
	return program->response.number;
}

static struct ib_uverbs_ah_attr joined(struct program *program)
{
	struct rdma_ucm_event_resp event = expect_event(program, EVENT_MULTICAST_JOIN, 0);

	ck_assert(event.uid == UID + 1 && event.param.ud.qp_num == 0xffffff);
	ck_assert(event.param.ud.qkey == 0x01234567 && event.param.ud.ah_attr.is_global);
	return event.param.ud.ah_attr;
}

static void leave(struct program *program, uint32_t group)
{
	MUST(program, LEAVE_MCAST, destroy_id, 1, group);
}

TEST(the_sa_hears_of_the_last_member_leaving)
{
	const struct umad_sa_mcmember_record *asked = (void *)sa.last.data;

	open_managed();

	uint32_t first = join(client, GROUP);
	struct ib_uverbs_ah_attr address = joined(client);
	uint32_t second = join(client, GROUP);

	ck_assert(address.dlid == 0xc005 && address.sl == 2 && address.grh.hop_limit == 255);
	ck_assert_mem_eq(address.grh.dgid, GROUP_MGID, GID_SIZE);
	ck_assert_mem_eq(asked->mgid, GROUP_MGID, GID_SIZE);
	ck_assert(be32toh(asked->qkey) == 0x01234567 && be16toh(asked->pkey) == PKEY_DEFAULT);
	ck_assert_uint_eq(asked->scope_state, UMAD_SA_MCM_JOIN_STATE_FULL_MEMBER);

	leave(client, second);
	ck_assert_uint_eq(client->response.number, 0);
	expect_no_event(client);
	ck_assert_uint_eq(sa.questions, 2);
	leave(client, first);
	ck_assert_uint_eq(client->response.number, 1);
	ck_assert(sa.questions == 3 && sa.last.mad_hdr.method == UMAD_SA_METHOD_DELETE);
	ck_assert_int_eq(COMMAND(client, LEAVE_MCAST, destroy_id, 1, first), -ENOENT);
	close_managed();
}

TEST(a_sender_joins_and_leaves_apart_from_full_members)
{
	const struct umad_sa_mcmember_record *asked = (void *)sa.last.data;
	struct rdma_ucm_join_mcast command = { 1, UID + 1, .addr_size = sizeof(struct sockaddr_in),
					       RDMA_MC_JOIN_FLAG_SENDONLY_FULLMEMBER };
	struct sockaddr_in6 group = ip(GROUP, 0);

	open_managed();
	join(client, GROUP);
	joined(client);
	command.id = resolve_address(client, RDMA_PS_UDP, GROUP);
	memcpy(&command.addr, &group, sizeof(group));
	ck_assert_int_eq(program_write(client, RDMA_USER_CM_CMD_JOIN_MCAST, &command,
				       sizeof(command), NULL, 0),
			 0);
	leave(client, client->response.number);
	ck_assert_uint_eq(sa.last.mad_hdr.method, UMAD_SA_METHOD_DELETE);
	ck_assert_uint_eq(asked->scope_state, UMAD_SA_MCM_JOIN_STATE_SEND_ONLY_FULL_MEMBER);
	close_managed();
}

TEST(a_repeated_leave_does_not_undo_the_next_join)
{
	open_managed();

	uint32_t group = join(client, GROUP);

	sa.ignore = 2;
	leave(client, group);
	join(client, GROUP);
	joined(client);
	fabric_advance(scene.rig->fabric, 5 * NS_PER_S);
	ck_assert_uint_eq(sa.last.mad_hdr.method, UMAD_METHOD_SET);

	/* This leave is still under way when the fabric ends. */
	sa.ignore = UINT_MAX;
	close_managed();
}

TEST(a_refused_join_and_a_new_manager_are_reported)
{
	open_managed();
	sa.status = UMAD_SA_STATUS_REQ_INVALID << 8;
	join(client, GROUP);
	expect_event(client, EVENT_MULTICAST_ERROR, -EINVAL);
	sa.status = 0;
	join(client, GROUP);
	joined(client);
	port_announce(rig_port(scene.rig, "host2", 1), PORT_EVENT_REREGISTER);
	expect_event(client, EVENT_MULTICAST_ERROR, -ENETRESET);
	expect_no_event(client);
	close_managed();
}

static bool switch_forwards(uint16_t mlid, unsigned int port)
{
	const struct switch_state *sw = rig_node(scene.rig, "sw1")->sw;
	uint32_t row = mlid - LID16_MULTICAST_BASE;

	return row < sw->mft_size && sw->mft[row][0] & BIT(port);
}

TEST(a_static_fabric_forwards_to_a_port_until_its_last_member_leaves)
{
	scene_open(&scene, 1);
	join(server, GROUP);

	uint16_t mlid = joined(server).dlid;
	uint32_t first = join(client, GROUP);

	ck_assert_uint_eq(joined(client).dlid, mlid);

	uint32_t second = join(client, GROUP);

	leave(client, first);
	ck_assert(switch_forwards(mlid, 1));
	leave(client, second);
	ck_assert(!switch_forwards(mlid, 1));
	scene_close(&scene);
}

TEST(a_new_group_can_be_joined_by_its_mgid)
{
	char text[INET6_ADDRSTRLEN];

	scene_open(&scene, 1);
	join(server, "0.0.0.0");

	struct ib_uverbs_ah_attr created = joined(server);

	join(client, inet_ntop(AF_INET6, created.grh.dgid, text, sizeof(text)));
	ck_assert_uint_eq(joined(client).dlid, created.dlid);
	link_hold(rig_port(scene.rig, "host2", 1), HOLD_UNPLUGGED);
	expect_event(client, EVENT_MULTICAST_ERROR, -ENETRESET);
	scene_close(&scene);
}
