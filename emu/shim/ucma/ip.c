// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * IP sockets towards the fabric's addresses. Their bytes go through the machine's loopback, but
 * only where the fabric would carry them, and from the host's own address.
 */
#include <errno.h>

#include "emu/shim/core/pages.h"
#include "emu/shim/core/syscall.h"
#include "emu/shim/paths/paths.h"
#include "emu/shim/ucma/ib0.h"
#include "emu/shim/ucma/sockets.h"

union ip_address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

/* Until a datagram socket may be connected to another host, no send without an address is ours. */
static atomic_bool datagrams_connected;

/* Where the IPv4 address is, also within a mapped or unspecified IPv6 one; or NULL. */
static uint32_t *ipv4_in(union ip_address *address)
{
	struct in6_addr *v6 = &address->v6.sin6_addr;

	if (address->any.sa_family == AF_INET)
		return &address->v4.sin_addr.s_addr;
	if (address->any.sa_family == AF_INET6 &&
	    (IN6_IS_ADDR_V4MAPPED(v6) || IN6_IS_ADDR_UNSPECIFIED(v6)))
		return &v6->s6_addr32[3];
	return NULL;
}

/* The number of the host that would have this address, or -1 if it is not on ib0's network. */
static int host_at(const void *bytes, socklen_t size)
{
	union ip_address address = {};

	if (!bytes || size < sizeof(address.v4))
		return -1;
	memcpy(&address, bytes, MIN(size, sizeof(address)));

	const uint32_t *ipv4 = ipv4_in(&address);
	uint32_t host = ipv4 ? ntohl(*ipv4) - ib0_address(0) : UINT32_MAX;

	return host < IB0_HOSTS_MAX && shim_dir() && !shim_in_cluster() ? (int)host : -1;
}

/* Asks the kernel: librspreload's getpeername() crashes before its first socket(). */
static int peer_of(int fd)
{
	union ip_address peer;
	socklen_t size = sizeof(peer);
	int saved = errno;
	int host = REAL(syscall)(SYS_getpeername, fd, &peer, &size) ? -1 : host_at(&peer, size);

	errno = saved;
	return host;
}

static bool reaches(int host)
{
	char request[80], reply[48];

	snprintf(request, sizeof(request), "{\"command\":\"ib0-reaches\",\"host\":%u,\"peer\":%d}",
		 shim_host(), host);
	return (uint32_t)host == shim_host() ||
	       (shim_control(request, reply, sizeof(reply)) && strstr(reply, "true"));
}

/* Whether the socket leaves its source address to the kernel, which would take 127.0.0.1. */
static bool lacks_source(int fd, union ip_address *own)
{
	*own = (union ip_address){};
	return !getsockname(fd, &own->any, &(socklen_t){ sizeof(*own) }) && ipv4_in(own) &&
	       !*ipv4_in(own);
}

static void set_ipv4(union ip_address *address, uint32_t ipv4)
{
	*ipv4_in(address) = htonl(ipv4);
	if (address->any.sa_family == AF_INET6)
		address->v6.sin6_addr.s6_addr16[5] = UINT16_MAX;
}

/*
 * A datagram socket cannot be bound twice, but it keeps the source of its first connect(). Towards
 * a group, that source is the one of IP_MULTICAST_IF.
 */
static void source_datagrams(int fd, union ip_address *own)
{
	struct in_addr source = { *ipv4_in(own) }, before = {};

	getsockopt(fd, SOL_IP, IP_MULTICAST_IF, &before, &(socklen_t){ sizeof(before) });
	REAL(setsockopt)(fd, SOL_IP, IP_MULTICAST_IF, &source, sizeof(source));
	set_ipv4(own, INADDR_ALLHOSTS_GROUP);
	REAL(connect)(fd, &own->any, sizeof(*own));
	REAL(setsockopt)(fd, SOL_IP, IP_MULTICAST_IF, &before, sizeof(before));
}

/* The port is left to connect(), which can give one port to many connections. */
static void bind_without_port(int fd, const union ip_address *own)
{
	int defers = 0;

	getsockopt(fd, SOL_IP, IP_BIND_ADDRESS_NO_PORT, &defers, &(socklen_t){ sizeof(defers) });
	REAL(setsockopt)(fd, SOL_IP, IP_BIND_ADDRESS_NO_PORT, &(int){ 1 }, sizeof(int));
	REAL(bind)(fd, &own->any, sizeof(*own));
	REAL(setsockopt)(fd, SOL_IP, IP_BIND_ADDRESS_NO_PORT, &defers, sizeof(defers));
}

static void choose_source(int fd, int type)
{
	union ip_address own;

	if (!lacks_source(fd, &own))
		return;
	set_ipv4(&own, ib0_address(shim_host()));
	if (type == SOCK_DGRAM)
		source_datagrams(fd, &own);
	else if (type != SOCK_STREAM || !own.v4.sin_port)
		bind_without_port(fd, &own);
	else if (!socket_option(fd, SO_ACCEPTCONN))
		stream_rebind(fd, &own.any, sizeof(own));
}

/* Fails as Linux does when ARP gets no answer. Connecting a datagram socket sends nothing. */
static bool prepare_connection(int fd, int host)
{
	int saved = errno, type = socket_option(fd, SO_TYPE);

	if (type == SOCK_STREAM && peer_of(fd) < 0 && !reaches(host)) {
		errno = EHOSTUNREACH;
		return false;
	}
	if (type == SOCK_DGRAM && (uint32_t)host != shim_host())
		datagrams_connected = true;
	choose_source(fd, type);
	errno = saved;
	return true;
}

static int connect_to_host(int fd, const struct sockaddr *address, socklen_t size)
{
	int host = host_at(address, size);

	return host < 0 || prepare_connection(fd, host) ? FILTER_DECLINED : -1;
}

static int bind_to_host(int fd, const struct sockaddr *address, socklen_t size)
{
	int host = host_at(address, size);

	if (host < 0 || (uint32_t)host == shim_host())
		return FILTER_DECLINED;
	return shim_fail(EADDRNOTAVAIL);
}

bool ip_may_cross(const void *destination, socklen_t size)
{
	return destination && size ? host_at(destination, size) >= 0 : datagrams_connected;
}

/* The program's own control messages come after ours, so a source that it names there wins. */
static ssize_t send_from_host(int fd, const struct msghdr *message, int flags)
{
	struct {
		_Alignas(struct cmsghdr) uint8_t ours[CMSG_SPACE(sizeof(struct in_pktinfo))];
		uint8_t programs[256];
	} control = {};
	struct in_pktinfo source = { .ipi_spec_dst = { htonl(ib0_address(shim_host())) } };
	struct cmsghdr *header = (struct cmsghdr *)control.ours;
	struct msghdr sourced = *message;
	union ip_address own;

	if (!lacks_source(fd, &own) || message->msg_controllen > sizeof(control.programs))
		return REAL(sendmsg)(fd, message, flags);
	*header = (struct cmsghdr){ CMSG_LEN(sizeof(source)), SOL_IP, IP_PKTINFO };
	memcpy(CMSG_DATA(header), &source, sizeof(source));
	if (message->msg_control)
		memcpy(control.programs, message->msg_control, message->msg_controllen);
	sourced.msg_control = &control;
	sourced.msg_controllen += sizeof(control.ours);
	return REAL(sendmsg)(fd, &sourced, flags);
}

static bool is_lost(int fd, int host)
{
	return host >= 0 && socket_option(fd, SO_TYPE) == SOCK_DGRAM && !reaches(host);
}

ssize_t ip_send(int fd, const struct msghdr *message, int flags)
{
	bool addressed = message->msg_name && message->msg_namelen;
	int host = addressed ? host_at(message->msg_name, message->msg_namelen) : peer_of(fd);

	if (host < 0)
		return REAL(sendmsg)(fd, message, flags);
	if (flags & MSG_FASTOPEN && !prepare_connection(fd, host))
		return -1;
	if (is_lost(fd, host))
		return vector_size(message->msg_iov, message->msg_iovlen);
	return send_from_host(fd, message, flags);
}

static bool loses_writes(int fd)
{
	return datagrams_connected && is_lost(fd, peer_of(fd));
}

static bool names_host(long address, socklen_t size)
{
	return is_readable((void *)address, size) && host_at((void *)address, size) >= 0;
}

static bool is_for_host(int fd, const struct msghdr *message)
{
	return is_readable(message, sizeof(*message)) &&
	       (message->msg_name ? names_host((long)message->msg_name, message->msg_namelen) :
				    loses_writes(fd));
}

static void note_connection(int fd)
{
	if (peer_of(fd) >= 0)
		datagrams_connected = true;
}

SHIM_FILTER(ip) = { .bind = bind_to_host,
		    .connect = connect_to_host,
		    .loses_writes = loses_writes,
		    .adopt = note_connection };

SYSCALL_AS(bind, names_host(word[1], word[2]), bind(word[0], (struct sockaddr *)word[1], word[2]));
SYSCALL_AS(connect, names_host(word[1], word[2]),
	   connect(word[0], (struct sockaddr *)word[1], word[2]));
SYSCALL_AS(sendto, word[4] ? names_host(word[4], word[5]) : loses_writes(word[0]),
	   sendto(word[0], (void *)word[1], word[2], word[3], (struct sockaddr *)word[4], word[5]));
SYSCALL_AS(sendmsg, is_for_host(word[0], (void *)word[1]),
	   sendmsg(word[0], (void *)word[1], word[2]));
SYSCALL_AS(sendmmsg, word[2] && is_for_host(word[0], (void *)word[1]),
	   sendmmsg(word[0], (void *)word[1], word[2], word[3]));
