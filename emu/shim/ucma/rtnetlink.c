// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * Shows ib0 over rtnetlink. A request for links, addresses or routes still goes to the kernel, so
 * the socket becomes readable as ever. Our messages are then read ahead of its answer, or in place
 * of it if only ib0 was asked for.
 */
#include <errno.h>
#include <net/if_arp.h>

#include "emu/shim/ucma/ib0.h"
#include "emu/shim/ucma/sockets.h"

/* These need libc's definitions first. */
#include <linux/if.h>
#include <linux/rtnetlink.h>

#define ANSWER_MAX 512
#define REQUEST_MAX 4096 /* ip(8) sends its whole buffer */

struct question {
	int fd;
	uint32_t sequence;
	uint32_t destination; /* of the one route that is wanted */
	uint16_t type; /* RTM_GETLINK, RTM_GETADDR, RTM_GETROUTE, or 0 while there is none */
	bool dump;
	bool only_ib0;
	bool acknowledge; /* the kernel's answer is an error, so it sends no acknowledgement */
};

struct answer {
	struct nlmsghdr *last;
	size_t size;
	_Alignas(struct nlmsghdr) uint8_t bytes[ANSWER_MAX];
};

static __thread struct question open_question;

bool is_rtnetlink(int fd)
{
	return socket_option(fd, SO_DOMAIN) == AF_NETLINK &&
	       socket_option(fd, SO_PROTOCOL) == NETLINK_ROUTE;
}

/* Copies the start of an attribute that follows a body of `body_size`, if there is one. */
static void get_attribute(const struct nlmsghdr *request, size_t body_size, uint16_t type,
			  void *value, size_t size)
{
	int left = (int)request->nlmsg_len - (int)NLMSG_SPACE(body_size);

	for (const struct rtattr *one =
		     (const void *)((const char *)request + NLMSG_SPACE(body_size));
	     RTA_OK(one, left); one = RTA_NEXT(one, left))
		if (one->rta_type == type)
			memcpy(value, RTA_DATA(one), MIN(size, RTA_PAYLOAD(one)));
}

/* Fills in what the request's type leaves open, and says whether ib0 belongs in the answer. */
static bool concerns_ib0(struct question *question, const struct nlmsghdr *request)
{
	/* Each body starts with the family, and that of an address has its index here too. */
	struct ifinfomsg subject = {};
	char name[sizeof(IB0_NAME)] = "";
	uint32_t interface = 0;

	memcpy(&subject, NLMSG_DATA(request),
	       MIN(sizeof(subject), request->nlmsg_len - NLMSG_HDRLEN));

	bool ipv4 = !subject.ifi_family || subject.ifi_family == AF_INET;

	if (question->type == RTM_GETROUTE) {
		get_attribute(request, sizeof(struct rtmsg), RTA_OIF, &interface,
			      sizeof(interface));
		get_attribute(request, sizeof(struct rtmsg), RTA_DST, &question->destination,
			      sizeof(question->destination));
		question->only_ib0 =
			question->dump ?
				interface == IB0_INDEX :
				ipv4 && (ntohl(question->destination) & IB0_NETMASK) == IB0_NETWORK;
		return ipv4 && (question->only_ib0 || (question->dump && !interface));
	}
	if (question->type == RTM_GETLINK)
		get_attribute(request, sizeof(subject), IFLA_IFNAME, name, sizeof(name));
	question->only_ib0 =
		subject.ifi_index == IB0_INDEX || !memcmp(name, IB0_NAME, sizeof(name));
	question->acknowledge = !question->dump && request->nlmsg_flags & NLM_F_ACK;
	return question->only_ib0 ||
	       (question->dump && !subject.ifi_index &&
		(question->type == RTM_GETLINK ? subject.ifi_family != AF_BRIDGE : ipv4));
}

/* Runs for every send and write, so it makes no system call unless the bytes look like a request. */
void rtnetlink_note(int fd, const void *buffer, ssize_t size)
{
	const struct nlmsghdr *request = buffer;

	if (size <= (ssize_t)NLMSG_HDRLEN || size > REQUEST_MAX || !buffer ||
	    (uintptr_t)buffer % NLMSG_ALIGNTO || request->nlmsg_len > size ||
	    request->nlmsg_len <= NLMSG_HDRLEN ||
	    (request->nlmsg_type != RTM_GETLINK && request->nlmsg_type != RTM_GETADDR &&
	     request->nlmsg_type != RTM_GETROUTE) ||
	    !shim_dir() || shim_in_cluster() || !is_rtnetlink(fd))
		return;
	open_question = (struct question){ fd, request->nlmsg_seq, .type = request->nlmsg_type,
					   .dump = request->nlmsg_flags & NLM_F_DUMP };
	if (!concerns_ib0(&open_question, request))
		open_question.type = 0;
}

static void append(struct answer *answer, const void *data, size_t size)
{
	memcpy(answer->bytes + answer->size, data, size);
	answer->size += NLMSG_ALIGN(size);
	answer->last->nlmsg_len = answer->bytes + answer->size - (uint8_t *)answer->last;
}

static void add_message(struct answer *answer, struct nlmsghdr header, uint16_t type,
			const void *body, size_t size)
{
	header.nlmsg_type = type;
	answer->last = (struct nlmsghdr *)(answer->bytes + answer->size);
	append(answer, &header, sizeof(header));
	append(answer, body, size);
}

static void add_attribute(struct answer *answer, uint16_t type, const void *value, size_t size)
{
	append(answer, &(struct rtattr){ RTA_LENGTH(size), type }, sizeof(struct rtattr));
	append(answer, value, size);
}

static void add_link(struct answer *answer, struct nlmsghdr header, const struct ib0 *ib0)
{
	static const struct rtnl_link_stats64 no_traffic;
	bool running = ib0->flags & IFF_RUNNING;
	struct ifinfomsg link = { .ifi_type = ARPHRD_INFINIBAND,
				  .ifi_index = IB0_INDEX,
				  .ifi_flags = ib0->flags };

	add_message(answer, header, RTM_NEWLINK, &link, sizeof(link));
	add_attribute(answer, IFLA_IFNAME, IB0_NAME, sizeof(IB0_NAME));
	add_attribute(answer, IFLA_MTU, &(uint32_t){ IB0_MTU }, sizeof(uint32_t));
	add_attribute(answer, IFLA_TXQLEN, &(uint32_t){ IB0_QUEUE_LENGTH }, sizeof(uint32_t));
	add_attribute(answer, IFLA_OPERSTATE, &(uint8_t){ running ? IF_OPER_UP : IF_OPER_DOWN }, 1);
	add_attribute(answer, IFLA_CARRIER, &running, 1);
	add_attribute(answer, IFLA_STATS64, &no_traffic, sizeof(no_traffic));
	add_attribute(answer, IFLA_ADDRESS, ib0->link_address, IB0_LINK_ADDRESS_SIZE);
	add_attribute(answer, IFLA_BROADCAST, ib0->link_broadcast, IB0_LINK_ADDRESS_SIZE);
}

static void add_address(struct answer *answer, struct nlmsghdr header, const struct ib0 *ib0)
{
	struct ifaddrmsg address = { AF_INET, IB0_PREFIX_BITS, IFA_F_PERMANENT, RT_SCOPE_UNIVERSE,
				     IB0_INDEX };

	add_message(answer, header, RTM_NEWADDR, &address, sizeof(address));
	add_attribute(answer, IFA_ADDRESS, &ib0->address, sizeof(ib0->address));
	add_attribute(answer, IFA_LOCAL, &ib0->address, sizeof(ib0->address));
	add_attribute(answer, IFA_BROADCAST, &ib0->broadcast, sizeof(ib0->broadcast));
	add_attribute(answer, IFA_LABEL, IB0_NAME, sizeof(IB0_NAME));
}

/* The route to one destination, or with 0 to the whole network. */
static void add_route(struct answer *answer, struct nlmsghdr header, const struct ib0 *ib0,
		      uint32_t destination)
{
	struct rtmsg route = { AF_INET, destination ? 32 : IB0_PREFIX_BITS,
			       .rtm_table = RT_TABLE_MAIN,
			       .rtm_type = destination == ib0->address.s_addr ? RTN_LOCAL :
										RTN_UNICAST };

	if (!destination) {
		destination = htonl(IB0_NETWORK);
		route.rtm_protocol = RTPROT_KERNEL;
		route.rtm_scope = RT_SCOPE_LINK;
		route.rtm_flags = ib0->flags & IFF_RUNNING ? 0 : RTNH_F_LINKDOWN;
	}
	add_message(answer, header, RTM_NEWROUTE, &route, sizeof(route));
	add_attribute(answer, RTA_TABLE, &(uint32_t){ RT_TABLE_MAIN }, sizeof(uint32_t));
	add_attribute(answer, RTA_DST, &destination, sizeof(destination));
	add_attribute(answer, RTA_OIF, &(uint32_t){ IB0_INDEX }, sizeof(uint32_t));
	add_attribute(answer, RTA_PREFSRC, &ib0->address, sizeof(ib0->address));
}

/* Fails unless the kernel's answer to the question is next, and there is an ib0 to add. */
static bool compose(struct answer *answer, const struct question *question, int flags)
{
	struct nlmsghdr header;
	struct ib0 ib0;
	int saved = errno;
	bool answered = is_rtnetlink(question->fd) &&
			REAL(recv)(question->fd, &header, sizeof(header),
				   MSG_PEEK | (flags & MSG_DONTWAIT)) == sizeof(header) &&
			header.nlmsg_seq == question->sequence;

	errno = saved;
	if (!answered || !ib0_read(&ib0))
		return false;
	header.nlmsg_flags = question->dump ? NLM_F_MULTI : 0;
	if (question->type == RTM_GETROUTE)
		add_route(answer, header, &ib0, question->dump ? 0 : question->destination);
	else
		(question->type == RTM_GETLINK ? add_link : add_address)(answer, header, &ib0);
	if (question->acknowledge)
		add_message(answer, header, NLMSG_ERROR, &(struct nlmsgerr){ 0, header },
			    sizeof(struct nlmsgerr));
	if (question->dump && question->only_ib0)
		add_message(answer, header, NLMSG_DONE, &(int){ 0 }, sizeof(int));
	return true;
}

static ssize_t deliver(const struct answer *answer, struct msghdr *message, int flags)
{
	struct sockaddr_nl kernel = { AF_NETLINK };
	size_t copied = 0;

	for (size_t i = 0; i < message->msg_iovlen; i++) {
		size_t size = MIN(message->msg_iov[i].iov_len, answer->size - copied);

		if (size)
			memcpy(message->msg_iov[i].iov_base, answer->bytes + copied, size);
		copied += size;
	}
	if (message->msg_name)
		memcpy(message->msg_name, &kernel, MIN(message->msg_namelen, sizeof(kernel)));
	message->msg_namelen = sizeof(kernel);
	message->msg_controllen = 0;
	message->msg_flags = copied < answer->size ? MSG_TRUNC : 0;
	return flags & MSG_TRUNC ? answer->size : copied;
}

ssize_t rtnetlink_receive(int fd, struct msghdr *message, int flags)
{
	struct question question = open_question;
	struct answer answer = {};

	/* Reading ib0's files may itself receive from a socket. */
	open_question.type = 0;
	if (!compose(&answer, &question, flags))
		return REAL(recvmsg)(fd, message, flags);
	if (flags & MSG_PEEK)
		open_question = question;
	else if (question.only_ib0)
		REAL(recv)(fd, NULL, 0, 0);
	return deliver(&answer, message, flags);
}

bool rtnetlink_awaits(int fd)
{
	return unlikely(open_question.type && open_question.fd == fd);
}
