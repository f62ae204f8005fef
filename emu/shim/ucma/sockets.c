// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The ways to send and receive on a socket, brought to one form where they concern ib0. */
#undef _FORTIFY_SOURCE
#include "emu/shim/ucma/sockets.h"

#include <unistd.h>

#include "emu/shim/core/descriptors.h"
#include "emu/shim/netlink/netlink.h"

/* libc's headers declare them only sometimes. */
ssize_t __recv_chk(int fd, void *buffer, size_t size, size_t room, int flags);
ssize_t __recvfrom_chk(int fd, void *buffer, size_t size, size_t room, int flags,
		       __SOCKADDR_ARG source, socklen_t *source_size);

SHIM_EXPORT ssize_t sendmsg(int fd, const struct msghdr *message, int flags)
{
	ssize_t sent = message && ip_may_cross(message->msg_name, message->msg_namelen) ?
			       ip_send(fd, message, flags) :
			       REAL(sendmsg)(fd, message, flags);

	if (sent > 0 && message->msg_iovlen == 1)
		rtnetlink_note(fd, message->msg_iov->iov_base, sent);
	return sent;
}

SHIM_EXPORT ssize_t sendto(int fd, const void *buffer, size_t size, int flags,
			   __CONST_SOCKADDR_ARG destination, socklen_t destination_size)
{
	struct iovec data = { (void *)buffer, size };
	struct msghdr message = { (void *)destination.__sockaddr__, destination_size, &data, 1 };
	ssize_t sent = ip_may_cross(message.msg_name, destination_size) ?
			       ip_send(fd, &message, flags) :
			       REAL(sendto)(fd, buffer, size, flags, destination, destination_size);

	rtnetlink_note(fd, buffer, sent);
	return sent;
}

SHIM_EXPORT ssize_t send(int fd, const void *buffer, size_t size, int flags)
{
	if (ip_may_cross(NULL, 0))
		return sendto(fd, buffer, size, flags, NULL, 0);

	ssize_t sent = REAL(send)(fd, buffer, size, flags);

	rtnetlink_note(fd, buffer, sent);
	return sent;
}

SHIM_EXPORT int sendmmsg(int fd, struct mmsghdr *messages, unsigned int count, int flags)
{
	bool may_cross = false;

	for (unsigned int i = 0; messages && i < count; i++)
		may_cross |=
			ip_may_cross(messages[i].msg_hdr.msg_name, messages[i].msg_hdr.msg_namelen);
	if (!may_cross)
		return REAL(sendmmsg)(fd, messages, count, flags);
	for (unsigned int i = 0; i < count; i++) {
		ssize_t sent = sendmsg(fd, &messages[i].msg_hdr, flags);

		if (sent < 0)
			return i ? (int)i : -1;
		messages[i].msg_len = sent;
	}
	return count;
}

SHIM_EXPORT ssize_t recvmsg(int fd, struct msghdr *message, int flags)
{
	if (rtnetlink_awaits(fd))
		return rtnetlink_receive(fd, message, flags);

	socklen_t room = message ? message->msg_namelen : 0;
	ssize_t size = REAL(recvmsg)(fd, message, flags);

	if (size >= 0 && message) {
		shim_adopt_received(message);
		netlink_translate(message->msg_name, message->msg_namelen, room);
		if (message->msg_iovlen)
			links_amend(fd, message->msg_iov->iov_base, message->msg_iov->iov_len,
				    size);
	}
	return size;
}

SHIM_EXPORT ssize_t recvfrom(int fd, void *buffer, size_t size, int flags, __SOCKADDR_ARG source,
			     socklen_t *source_size)
{
	if (!rtnetlink_awaits(fd)) {
		socklen_t room = source.__sockaddr__ && source_size ? *source_size : 0;
		ssize_t received = REAL(recvfrom)(fd, buffer, size, flags, source, source_size);

		if (received >= 0 && room)
			netlink_translate(source.__sockaddr__, *source_size, room);
		links_amend(fd, buffer, size, received);
		return received;
	}

	struct iovec data = { buffer, size };
	struct msghdr message = { source.__sockaddr__, source_size ? *source_size : 0, &data, 1 };
	ssize_t received = rtnetlink_receive(fd, &message, flags);

	if (received >= 0 && message.msg_name && source_size)
		*source_size = message.msg_namelen;
	return received;
}

SHIM_EXPORT ssize_t recv(int fd, void *buffer, size_t size, int flags)
{
	if (rtnetlink_awaits(fd))
		return recvfrom(fd, buffer, size, flags, NULL, NULL);

	ssize_t received = REAL(recv)(fd, buffer, size, flags);

	links_amend(fd, buffer, size, received);
	return received;
}

SHIM_EXPORT ssize_t __recv_chk(int fd, void *buffer, size_t size, size_t room, int flags)
{
	return recv(fd, buffer, fortified(size, room), flags);
}

SHIM_EXPORT ssize_t __recvfrom_chk(int fd, void *buffer, size_t size, size_t room, int flags,
				   __SOCKADDR_ARG source, socklen_t *source_size)
{
	return recvfrom(fd, buffer, fortified(size, room), flags, source, source_size);
}

static ssize_t read_answer(int fd, void *buffer, size_t size)
{
	return rtnetlink_awaits(fd) && size ? recv(fd, buffer, size, 0) : FILTER_DECLINED;
}

static ssize_t write_noted(int fd, const void *buffer, size_t size)
{
	ssize_t written = REAL(write)(fd, buffer, size);

	rtnetlink_note(fd, buffer, written);
	return written;
}

SHIM_FILTER(sockets) = { .read = read_answer, .write = write_noted };
