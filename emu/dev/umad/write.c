// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* From the client's write() to the MAD layer. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "emu/dev/umad/umad.h"
#include "mad/events/ib_umad.h"

/* So that one client takes turns with the others. */
#define WRITES_PER_TURN 16
#define GID_TABLE_SIZE 5

/* Without a GRH there is no multicast, so hfi1 reads such a LID as an extended unicast one. */
static uint32_t lid_of(const struct ib_user_mad_hdr *header)
{
	uint16_t lid = be16toh(header->lid);

	return header->grh_present || lid == UINT16_MAX ? lid_from_16(lid) : lid;
}

static struct mad_address address_of(const struct ib_user_mad_hdr *header)
{
	struct mad_address address = {
		.lid = lid_of(header),
		.qpn = be32toh(header->qpn),
		.qkey = MAD_QKEY_GSI, /* the kernel sends the QP's own, whatever the header says */
		.pkey_index = header->pkey_index,
		.sl = header->sl,
		.path_bits = header->path_bits,
		.global = header->grh_present,
		.hop_limit = header->hop_limit,
		.traffic_class = header->traffic_class,
		.flow_label = be32toh(header->flow_label),
	};

	memcpy(address.gid, header->gid, sizeof(address.gid));
	return address;
}

static int send_mad(struct umad *umad, const struct ib_user_mad_hdr *header, uint8_t *mad,
		    size_t length)
{
	struct mad_agent *agent;
	int error;

	if (length < rmpp_size || header->id >= UMAD_AGENTS)
		return -EINVAL;
	umad_trace(umad, ib_umad_write, header, mad);
	agent = umad->agents[header->id].agent;
	if (!agent)
		return -EIO;
	if (length < class_rmpp_header_size(mad_class(mad)) || header->sl >= UMAD_SLS ||
	    (header->grh_present && header->gid_index >= GID_TABLE_SIZE))
		return -EINVAL;
	if (agent->pending_count >= UMAD_PENDING_MAX ||
	    agent->pending_count * length >= UMAD_PENDING_MAX_BYTES)
		return -ENOMEM;
	if (!mad_is_response(mad))
		mad_set_tid_agent(mad, agent->number);
	error = mad_send(agent, &(struct mad_message){
					.address = address_of(header),
					.data = mad,
					.length = length,
					.timeout_ms = header->timeout_ms,
					.retries = header->retries,
					.context = umad_context(header),
				});
	umad_publish_agent(umad, header->id);
	return error;
}

static bool has_pending_sends(const struct umad *umad)
{
	for (size_t id = 0; id < UMAD_AGENTS; id++)
		if (umad->agents[id].agent && umad->agents[id].agent->pending_count)
			return true;
	return false;
}

static void serve_write(struct umad *umad, const struct umad_slot *slot)
{
	struct ib_user_mad_hdr header = slot->header;
	size_t length = *(const volatile uint32_t *)&slot->length;
	uint8_t mad[MAD_SIZE_OPA];

	length = MIN(length, sizeof(mad));
	memcpy(mad, slot->mad, MAD_SIZE_IB); /* a fixed size is quicker */
	if (length > MAD_SIZE_IB)
		memcpy(mad + MAD_SIZE_IB, slot->mad + MAD_SIZE_IB, length - MAD_SIZE_IB);
	else if (length < MAD_SIZE_IB)
		memset(mad + length, 0, MAD_SIZE_IB - length);
	if (!slot->wants_verdict) {
		send_mad(umad, &header, mad, length);
		return;
	}
	umad->shared->verdict_alone = !has_pending_sends(umad);
	umad->shared->verdict =
		reads_too_little(umad) ? -ENOMEM : send_mad(umad, &header, mad, length);
}

bool umad_serve_writes(struct umad *umad)
{
	const struct umad_slot *slots = umad->shared->write_slots;
	uint32_t first = umad->write_tail, count = 0;

	for (; count < WRITES_PER_TURN &&
	       slots[(first + count) % UMAD_SLOTS].end == first + count + 1;
	     count++)
		umad_prefetch(&slots[(first + count) % UMAD_SLOTS], 0);
	if (!count)
		return false;
	while (count--)
		serve_write(umad, &slots[umad->write_tail++ % UMAD_SLOTS]);
	atomic_store_explicit(&umad->shared->writes_served, umad->write_tail, memory_order_release);
	return true;
}

int umad_write_long(struct umad *umad, struct device_call *call)
{
	struct stat status;
	uint8_t *mad;
	int error;

	/* Only a memfd has seals to ask about, and reading one cannot block. */
	if (call->size != sizeof(struct ib_user_mad_hdr) || !call->fd_count ||
	    fcntl(call->fds[0], F_GET_SEALS) < 0 || fstat(call->fds[0], &status) ||
	    status.st_size <= MAD_SIZE_OPA)
		return -EINVAL;
	if (reads_too_little(umad))
		return -ENOMEM;
	mad = status.st_size <= MAD_MESSAGE_MAX ? malloc(status.st_size) : NULL;
	if (!mad)
		return -ENOMEM;
	error = pread(call->fds[0], mad, status.st_size, 0) == status.st_size ?
			send_mad(umad, call->data, mad, status.st_size) :
			-EFAULT;
	free(mad);
	return error;
}
