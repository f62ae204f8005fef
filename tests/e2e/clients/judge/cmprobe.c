// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* cmprobe OWN_ADDRESS PEER_ADDRESS: the errors and events of librdmacm. Nothing listens at the peer. */
#include <arpa/inet.h>
#include <rdma/rdma_cma.h>

#include "tests/e2e/clients/judge/probe.h"

#define PATIENCE_MS 60000

static struct rdma_event_channel *clients, *servers;
static const char *own, *peer;
static char text[256] = "private";

static struct sockaddr *at(const char *address, uint16_t port)
{
	static struct sockaddr_in result;

	result = (struct sockaddr_in){ AF_INET, htons(port), { inet_addr(address) } };
	return (struct sockaddr *)&result;
}

static struct rdma_cm_id *new_id(struct rdma_event_channel *channel, enum rdma_port_space space)
{
	struct rdma_cm_id *id;

	NEED(!rdma_create_id(channel, &id, NULL, space));
	return id;
}

static struct rdma_cm_id *show_event(struct rdma_event_channel *channel, const char *story,
				     const char *step)
{
	struct rdma_cm_event *event;

	NEED(!rdma_get_cm_event(channel, &event));

	struct rdma_conn_param *param = &event->param.conn;
	struct rdma_cm_id *id = event->id;

	printf("%s: %s\t%s status %d data %d '%.7s'", story, step, rdma_event_str(event->event),
	       event->status, param->private_data_len, (const char *)param->private_data ?: "");
	if (id->ps == RDMA_PS_TCP)
		printf(" reads %d/%d flow %d retries %d/%d srq %d", param->responder_resources,
		       param->initiator_depth, param->flow_control, param->retry_count,
		       param->rnr_retry_count, param->srq);
	else
		printf(" qkey %x", event->param.ud.qkey);
	puts("");
	rdma_ack_cm_event(event);
	return id;
}

static void give_qp(struct rdma_cm_id *id)
{
	NEED(!rdma_create_qp(
		id, NULL,
		&(struct ibv_qp_init_attr){ .cap = { 1, 1, 1, 1 }, .qp_type = id->qp_type }));
}

static struct rdma_cm_id *routed(const char *story, enum rdma_port_space space, const char *address,
				 uint16_t port)
{
	struct rdma_cm_id *id = new_id(clients, space);

	NEED(!rdma_resolve_addr(id, NULL, at(address, port), PATIENCE_MS));
	show_event(clients, story, "address");
	NEED(!rdma_resolve_route(id, PATIENCE_MS));
	show_event(clients, story, "route");

	const struct ibv_sa_path_rec *path = id->route.path_rec;

	printf("%s: path\t%d paths pkey %x sl %d mtu %d rate %d life %d hops %d reversible %d\n",
	       story, id->route.num_paths, ntohs(path->pkey), path->sl, path->mtu, path->rate,
	       path->packet_life_time, path->hop_limit, path->reversible);
	give_qp(id);
	return id;
}

static struct rdma_conn_param *offer(uint8_t length)
{
	static struct rdma_conn_param param;

	param = (struct rdma_conn_param){ text, length, 2, 3, 1, 5, 6 };
	return &param;
}

static void show_qp(const char *question, struct rdma_cm_id *id)
{
	struct ibv_qp_attr attr;

	NEED(!ibv_query_qp(id->qp, &attr, IBV_QP_DEST_QPN * 2 - 1,
			   &(struct ibv_qp_init_attr){ 0 }));
	printf("%s\tstate %d mtu %d access %x reads %d/%d rnr %d/%d timeout %d retry %d\n",
	       question, attr.qp_state, attr.path_mtu, attr.qp_access_flags, attr.max_rd_atomic,
	       attr.max_dest_rd_atomic, attr.min_rnr_timer, attr.rnr_retry, attr.timeout,
	       attr.retry_cnt);
}

static int set_option(struct rdma_cm_id *id, int name, size_t size)
{
	return rdma_set_option(id, RDMA_OPTION_ID, name, &(int){ 1 }, size);
}

static void probe_calls(void)
{
	struct rdma_cm_id *idle = new_id(servers, RDMA_PS_TCP),
			  *bound = new_id(servers, RDMA_PS_TCP);
	struct rdma_cm_id *datagram = new_id(servers, RDMA_PS_UDP), *unused;

	SHOW_ERRNO(rdma_create_id(servers, &unused, NULL, 0x999));
	SHOW_ERRNO(rdma_reject(idle, NULL, 0));
	SHOW_ERRNO(rdma_notify(idle, IBV_EVENT_COMM_EST));
	SHOW_ERRNO(rdma_join_multicast(idle, at("239.1.1.1", 0), NULL));
	SHOW_ERRNO(rdma_join_multicast(datagram, at("239.1.1.1", 0), NULL));
	SHOW_ERRNO(rdma_bind_addr(idle, at(peer, 7600)));
	SHOW_ERRNO(rdma_bind_addr(idle, &(struct sockaddr){ AF_UNIX }));
	SHOW_ERRNO(rdma_bind_addr(bound, at(own, 7600)));
	SHOW_ERRNO(rdma_bind_addr(bound, at(own, 7601)));
	SHOW_ERRNO(rdma_bind_addr(idle, at(own, 7600)));
	SHOW_ERRNO(rdma_bind_addr(idle, at("0.0.0.0", 7600)));
	SHOW_ERRNO(rdma_bind_addr(datagram, at(own, 7600)));
	SHOW_ERRNO(rdma_resolve_route(bound, 1));
	SHOW_ERRNO(rdma_connect(bound, offer(0)));
	SHOW_ERRNO(rdma_accept(bound, offer(0)));
	SHOW_ERRNO(rdma_reject(bound, NULL, 0));
	SHOW_ERRNO(rdma_disconnect(bound));
	SHOW_ERRNO(rdma_leave_multicast(datagram, at("239.1.1.1", 0)));
	for (int name = 0; name <= 4; name++) {
		for (size_t size = 1; size <= 4; size *= 4) {
			printf("option %d of %zu bytes\t", name, size);
			printf("%s", error_name(set_option(idle, name, size) ? errno : 0));
			printf(" %s", error_name(set_option(bound, name, size) ? errno : 0));
			printf(" %s\n", error_name(set_option(datagram, name, size) ? errno : 0));
		}
	}
	SHOW_ERRNO(rdma_listen(bound, 1));
	SHOW_ERRNO(rdma_listen(bound, 2));
	SHOW_ERRNO(rdma_resolve_addr(bound, NULL, at(peer, 1), 1));
}

static void probe_connections(void)
{
	struct rdma_cm_id *listener = new_id(servers, RDMA_PS_TCP), *client, *server;

	NEED(!rdma_bind_addr(listener, at(own, 7602)) && !rdma_listen(listener, 4));
	NEED(!rdma_connect(routed("no listener", RDMA_PS_TCP, peer, 7602), offer(8)));
	show_event(clients, "no listener", "answer");

	client = routed("rejected", RDMA_PS_TCP, own, 7602);
	NEED(!rdma_connect(client, offer(56)));
	server = show_event(servers, "rejected", "request");
	SHOW_ERRNO(rdma_reject(server, text, 149));
	SHOW_ERRNO(rdma_reject(server, text, 148));
	show_event(clients, "rejected", "answer");
	SHOW_ERRNO(rdma_connect(client, offer(1)));
	SHOW_ERRNO(rdma_connect(routed("long", RDMA_PS_TCP, own, 7602), offer(57)));

	NEED(!rdma_connect(routed("abandoned", RDMA_PS_TCP, own, 7602), offer(8)));
	NEED(!rdma_destroy_id(show_event(servers, "abandoned", "request")));
	show_event(clients, "abandoned", "answer");

	client = routed("accepted", RDMA_PS_TCP, own, 7602);
	NEED(!rdma_connect(client, offer(8)));
	give_qp(server = show_event(servers, "accepted", "request"));
	SHOW_ERRNO(rdma_accept(server, offer(196)));
	show_event(clients, "accepted", "answer");
	show_event(servers, "accepted", "confirmation");
	show_qp("accepted: client's QP", client);
	show_qp("accepted: server's QP", server);
	SHOW_ERRNO(rdma_notify(server, IBV_EVENT_COMM_EST));
	SHOW_ERRNO(rdma_reject(server, NULL, 0));
	SHOW_ERRNO(rdma_disconnect(client));
	show_event(servers, "accepted", "server's end");
	SHOW_ERRNO(rdma_disconnect(server));
	show_event(clients, "accepted", "client's end");
	rdma_destroy_qp(client);
	rdma_destroy_qp(server);
	NEED(!rdma_destroy_id(client) && !rdma_destroy_id(server));
}

static void probe_lookups(void)
{
	struct rdma_cm_id *listener = new_id(servers, RDMA_PS_UDP), *server;

	NEED(!rdma_bind_addr(listener, at(own, 7603)) && !rdma_listen(listener, 4));
	NEED(!rdma_connect(routed("no service", RDMA_PS_UDP, peer, 7603), offer(8)));
	show_event(clients, "no service", "answer");
	NEED(!rdma_connect(routed("refused", RDMA_PS_UDP, own, 7603), offer(8)));
	NEED(!rdma_reject(show_event(servers, "refused", "request"), text, 8));
	show_event(clients, "refused", "answer");
	NEED(!rdma_connect(routed("found", RDMA_PS_UDP, own, 7603), offer(8)));
	give_qp(server = show_event(servers, "found", "request"));
	NEED(!rdma_accept(server, offer(8)));
	show_event(clients, "found", "answer");
}

int main(int argc, char **argv)
{
	NEED(argc == 3 && (clients = rdma_create_event_channel()) &&
	     (servers = rdma_create_event_channel()));
	own = argv[1];
	peer = argv[2];
	setlinebuf(stdout);
	probe_calls();
	probe_connections();
	probe_lookups();
}
