// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * Shows ib0 to ip(8), which rdma-core's tests run to learn the address. A request for links or
 * addresses still goes to the kernel, so the socket becomes readable as ever. Our messages are then
 * read ahead of its answer, or in place of it if only ib0 was asked for.
 */
#include <errno.h>
#include <net/if.h>
#include <net/if_arp.h>

#include "emu/shim/core/descriptors.h"
#include "emu/shim/core/shim.h"
#include "emu/shim/ucma/ib0.h"

/* These need libc's definitions first. */
#include <linux/if.h>
#include <linux/rtnetlink.h>

#define ANSWER_MAX 256

struct question {
	int fd;
	uint32_t sequence;
	uint16_t type; /* RTM_GETLINK, RTM_GETADDR, or 0 while there is none */
	bool dump;
	bool only_ib0;
};

struct answer {
	struct nlmsghdr *last;
	size_t size;
	_Alignas(struct nlmsghdr) uint8_t bytes[ANSWER_MAX];
};

static __thread struct question open_question;

static bool socket_option_is(int fd, int option, int wanted)
{
	int value, saved = errno;
	bool same = !getsockopt(fd, SOL_SOCKET, option, &value, &(socklen_t){ sizeof(value) }) &&
		    value == wanted;

	errno = saved;
	return same;
}

static bool is_rtnetlink(int fd)
{
	return socket_option_is(fd, SO_DOMAIN, AF_NETLINK) &&
	       socket_option_is(fd, SO_PROTOCOL, NETLINK_ROUTE);
}

static bool names_ib0(const struct nlmsghdr *request)
{
	const struct ifinfomsg *link = NLMSG_DATA(request);
	int left = IFLA_PAYLOAD(request);

	for (const struct rtattr *one = IFLA_RTA(link); RTA_OK(one, left);
	     one = RTA_NEXT(one, left))
		if (one->rta_type == IFLA_IFNAME && RTA_PAYLOAD(one) == sizeof(IB0_NAME))
			return !memcmp(RTA_DATA(one), IB0_NAME, sizeof(IB0_NAME));
	return false;
}

/* Runs after every send, and so makes no system call unless the bytes look like a request. */
static void note_request(int fd, const void *buffer, ssize_t size)
{
	const struct nlmsghdr *request = buffer;
	/* A request for addresses has its family and index in the same places. */
	const struct ifinfomsg *subject = NLMSG_DATA(request);

	if (size < (ssize_t)NLMSG_LENGTH(sizeof(struct ifaddrmsg)) ||
	    (uintptr_t)buffer % NLMSG_ALIGNTO || request->nlmsg_len > size ||
	    (request->nlmsg_type != RTM_GETLINK && request->nlmsg_type != RTM_GETADDR) ||
	    !shim_dir() || !is_rtnetlink(fd))
		return;

	bool link = request->nlmsg_type == RTM_GETLINK;
	bool dump = request->nlmsg_flags & NLM_F_DUMP;
	bool only_ib0 = subject->ifi_index == IB0_INDEX || (link && names_ib0(request));
	bool family_fits = link ? subject->ifi_family != AF_BRIDGE :
				  !subject->ifi_family || subject->ifi_family == AF_INET;
	bool wanted = only_ib0 || (dump && !subject->ifi_index && family_fits);

	open_question = (struct question){ fd, request->nlmsg_seq, wanted ? request->nlmsg_type : 0,
					   dump, only_ib0 };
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
	bool running = ib0->flags & IFF_RUNNING;
	struct ifinfomsg link = { .ifi_type = ARPHRD_INFINIBAND,
				  .ifi_index = IB0_INDEX,
				  .ifi_flags = ib0->flags | (running ? IFF_LOWER_UP : 0) };

	add_message(answer, header, RTM_NEWLINK, &link, sizeof(link));
	add_attribute(answer, IFLA_IFNAME, IB0_NAME, sizeof(IB0_NAME));
	add_attribute(answer, IFLA_MTU, &(uint32_t){ IB0_MTU }, sizeof(uint32_t));
	add_attribute(answer, IFLA_TXQLEN, &(uint32_t){ 0 }, sizeof(uint32_t));
	add_attribute(answer, IFLA_OPERSTATE, &(uint8_t){ running ? IF_OPER_UP : IF_OPER_DOWN }, 1);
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

/* Fails unless the kernel's answer to the question is next, and there is an ib0 to add. */
static bool compose(struct answer *answer, const struct question *question, int flags)
{
	struct nlmsghdr header;
	struct ib0 ib0;
	int saved = errno;
	bool answered = is_rtnetlink(question->fd) &&
			recv(question->fd, &header, sizeof(header),
			     MSG_PEEK | (flags & MSG_DONTWAIT)) == sizeof(header) &&
			header.nlmsg_seq == question->sequence;

	errno = saved;
	if (!answered || !ib0_read(&ib0))
		return false;
	header.nlmsg_flags = question->dump ? NLM_F_MULTI : 0;
	(question->type == RTM_GETLINK ? add_link : add_address)(answer, header, &ib0);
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

static ssize_t receive_answer(int fd, struct msghdr *message, int flags)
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
		recv(fd, NULL, 0, 0);
	return deliver(&answer, message, flags);
}

SHIM_EXPORT ssize_t recvmsg(int fd, struct msghdr *message, int flags)
{
	if (unlikely(open_question.type && open_question.fd == fd))
		return receive_answer(fd, message, flags);

	ssize_t size = REAL(recvmsg)(fd, message, flags);

	if (size >= 0)
		shim_adopt_received(message);
	return size;
}

SHIM_EXPORT ssize_t send(int fd, const void *buffer, size_t size, int flags)
{
	ssize_t sent = REAL(send)(fd, buffer, size, flags);

	note_request(fd, buffer, sent);
	return sent;
}

SHIM_EXPORT ssize_t sendmsg(int fd, const struct msghdr *message, int flags)
{
	ssize_t sent = REAL(sendmsg)(fd, message, flags);

	if (sent > 0 && message->msg_iovlen == 1)
		note_request(fd, message->msg_iov->iov_base, sent);
	return sent;
}
