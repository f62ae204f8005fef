// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/daemon/udp/socket.h"

#include <errno.h>
#include <unistd.h>

#define BUFFER_WANTED (4 << 20) /* the kernel caps it at net.core.rmem_max and wmem_max */
#define KERNEL_OVERHEAD 3 /* it charges a small datagram up to this many times its size */
#define BATCH_BYTES (100 << 10) /* stays in the cache until it is delivered */
#define WINDOW_MIN (16 << 10)
#define ETHERNET_MTU 1500
#define UDP_HEADER_SIZE 8

static struct udp_socket *socket_of(struct network *network)
{
	return container_of(network, struct udp_socket, network);
}

static socklen_t address_size(const union udp_address *address)
{
	return address->any.sa_family == AF_INET ? sizeof(address->v4) : sizeof(address->v6);
}

static int get_option(int fd, int level, int name, int fallback)
{
	getsockopt(fd, level, name, &fallback, &(socklen_t){ sizeof(fallback) });
	return fallback;
}

/* Runs the prepared requests, which never wait, and returns how many succeeded before a failure. */
static unsigned int run_ring(struct udp_socket *socket, struct mmsghdr *messages)
{
	unsigned int count = io_uring_sq_ready(&socket->ring), good = count;

	while (io_uring_cq_ready(&socket->ring) < count)
		io_uring_submit_and_wait(&socket->ring, count);
	for (unsigned int i = 0; i < count; i++) {
		struct io_uring_cqe *cqe;

		io_uring_peek_cqe(&socket->ring, &cqe);
		if (cqe->res < 0)
			good = MIN(good, cqe->user_data);
		else
			messages[cqe->user_data].msg_len = cqe->res;
		io_uring_cqe_seen(&socket->ring, cqe);
	}
	return good;
}

/* For a single datagram, a plain system call is quicker. */
static bool takes_ring(const struct udp_socket *socket, const struct message_batch *batch)
{
	return socket->has_ring && batch->count > 1;
}

/* The kernel takes one piece sooner than a vector. */
static void send_small(const struct udp_socket *socket)
{
	const struct iovec *header = socket->out.vectors[0], *data = header + 1;
	uint8_t whole[data_frame_size + DATAGRAM_MIN];

	memcpy(whole, header->iov_base, header->iov_len);
	if (data->iov_len)
		memcpy(whole + header->iov_len, data->iov_base, data->iov_len);
	sendto(socket->fd, whole, header->iov_len + data->iov_len, MSG_DONTWAIT,
	       &socket->out.addresses->any, address_size(socket->out.addresses));
}

/* A datagram that the kernel refuses is lost like any other, and replayed. */
static void flush(struct network *network)
{
	struct udp_socket *socket = socket_of(network);
	struct message_batch *out = &socket->out;

	if (!out->count)
		return;
	for (unsigned int i = 0; takes_ring(socket, out) && i < out->count; i++) {
		struct io_uring_sqe *sqe = io_uring_get_sqe(&socket->ring);

		io_uring_prep_sendmsg(sqe, socket->fd, &out->messages[i].msg_hdr, MSG_DONTWAIT);
		io_uring_sqe_set_data64(sqe, i);
	}
	if (takes_ring(socket, out))
		run_ring(socket, out->messages);
	else if (out->count == 1 && out->vectors[0][1].iov_len <= DATAGRAM_MIN)
		send_small(socket);
	else
		sendmmsg(socket->fd, out->messages, out->count, MSG_DONTWAIT);
	out->count = 0;
}

static void describe(struct message_batch *batch, unsigned int i, socklen_t address_size)
{
	batch->messages[i].msg_hdr = (struct msghdr){
		.msg_name = &batch->addresses[i],
		.msg_namelen = address_size,
		.msg_iov = batch->vectors[i],
		.msg_iovlen = batch->vectors[i][1].iov_len ? 2 : 1,
	};
}

static void queue(struct network *network, uint32_t part, const uint8_t *header, size_t header_size,
		  const uint8_t *data, size_t size)
{
	struct udp_socket *socket = socket_of(network);
	struct message_batch *out = &socket->out;
	unsigned int i = out->count++;

	out->addresses[i] = socket->placement->parts[part].address;
	out->vectors[i][0] =
		(struct iovec){ memcpy(socket->headers[i], header, header_size), header_size };
	out->vectors[i][1] = (struct iovec){ (void *)data, size };
	describe(out, i, address_size(&out->addresses[i]));
	if (out->count == SEND_BATCH)
		flush(network);
}

static unsigned int receive_one(struct udp_socket *socket, int flags)
{
	struct message_batch *in = &socket->in;
	ssize_t size = recvfrom(socket->fd, socket->buffers[0], DATAGRAM_MAX, flags,
				&in->addresses->any, &in->messages->msg_hdr.msg_namelen);

	in->messages->msg_len = size;
	return size >= 0;
}

static unsigned int receive_batch(struct udp_socket *socket)
{
	struct message_batch *in = &socket->in;
	int flags = MSG_DONTWAIT | MSG_TRUNC, count;

	for (unsigned int i = 0; i < in->count; i++) {
		in->vectors[i][0] = (struct iovec){ socket->buffers[i], DATAGRAM_MAX };
		describe(in, i, sizeof(in->addresses[i]));
	}
	if (in->count == 1)
		return receive_one(socket, flags);
	if (!socket->has_ring) {
		count = recvmmsg(socket->fd, in->messages, in->count, flags, NULL);
		return MAX(count, 0);
	}
	for (unsigned int i = 0; i < in->count; i++) {
		struct io_uring_sqe *sqe = io_uring_get_sqe(&socket->ring);

		io_uring_prep_recvmsg(sqe, socket->fd, &in->messages[i].msg_hdr, flags);
		io_uring_sqe_set_data64(sqe, i);
		io_uring_sqe_set_flags(sqe, i + 1 < in->count ? IOSQE_IO_LINK : 0);
	}
	return run_ring(socket, in->messages);
}

size_t udp_socket_receive(struct udp_socket *socket, struct cables *cables)
{
	struct message_batch *in = &socket->in;
	unsigned int count = receive_batch(socket);
	size_t bytes = 0;

	for (unsigned int i = 0; i < count; i++) {
		cables_receive(cables, placement_find_address(socket->placement, &in->addresses[i]),
			       socket->buffers[i], in->messages[i].msg_len);
		bytes += in->messages[i].msg_len;
	}
	/* Asking for more than is there costs time, when a single packet is awaited. */
	in->count = count == in->count && bytes >= DATAGRAM_MIN && bytes < BATCH_BYTES ?
			    MIN(2 * count, RECEIVE_BATCH) :
			    MAX(count, 1);
	return bytes + count;
}

/* Connecting a datagram socket sends nothing, but finds the route. */
static uint32_t datagram_size(struct network *network, uint32_t part)
{
	const union udp_address *address = &socket_of(network)->placement->parts[part].address;
	bool is_v4 = address->any.sa_family == AF_INET;
	int fd = socket(address->any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0), mtu = ETHERNET_MTU;

	if (fd >= 0) {
		if (!connect(fd, &address->any, address_size(address)))
			mtu = get_option(fd, is_v4 ? IPPROTO_IP : IPPROTO_IPV6,
					 is_v4 ? IP_MTU : IPV6_MTU, mtu);
		close(fd);
	}
	return MIN(mtu - (is_v4 ? 20 : 40) - UDP_HEADER_SIZE, DATAGRAM_MAX);
}

/* No more credit is granted than the socket can hold, so that it loses nothing. */
static uint32_t choose_window(int fd, uint32_t peers)
{
	int wanted = BUFFER_WANTED, room;

	setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &wanted, sizeof(wanted));
	setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &wanted, sizeof(wanted));
	room = MIN(get_option(fd, SOL_SOCKET, SO_RCVBUF, 0),
		   get_option(fd, SOL_SOCKET, SO_SNDBUF, 0));
	return MAX(MIN(room / KERNEL_OVERHEAD / MAX(peers, 1), STREAM_IN_SIZE / 2), WINDOW_MIN);
}

int udp_socket_open(struct udp_socket *self, const struct placement_file *placement, uint32_t own,
		    bool use_uring)
{
	const union udp_address *address = &placement->parts[own].address;
	int fd = socket(address->any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0),
	    error;

	if (fd < 0)
		return -errno;
	if (bind(fd, &address->any, address_size(address))) {
		error = errno;
		close(fd);
		return -error;
	}
	self->network = (struct network){ queue, flush, datagram_size,
					  .window = choose_window(fd, placement->part_count - 1) };
	self->placement = placement;
	self->fd = fd;
	self->has_ring = use_uring && !io_uring_queue_init(SEND_BATCH, &self->ring, 0);
	self->out.count = 0;
	self->in.count = 1;
	return 0;
}

void udp_socket_close(struct udp_socket *socket)
{
	if (socket->has_ring)
		io_uring_queue_exit(&socket->ring);
	close(socket->fd);
}
