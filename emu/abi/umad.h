/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * What the two halves of a umad device share: a queue each way. read() and write() make no system
 * call while the daemon is awake. Calls carry ioctls, and messages too long for a slot.
 */
#pragma once

#include <pthread.h>

/* libibumad has a structure of the same name. */
#define ib_user_mad kernel_user_mad
#include <rdma/ib_user_mad.h>
#undef ib_user_mad

#include "emu/abi/protocol.h"
#include "mad/core/mad.h"

#define UMAD_MAJOR 231
#define ISSM_FIRST_MINOR 64

#define UMAD_SLS 32
#define UMAD_AGENTS 32
#define UMAD_SLOTS 128

enum umad_op {
	UMAD_ATTACH, /* -> the queues' memfd */
	UMAD_CATCH_UP, /* returns once the daemon has served the queues */
	UMAD_WRITE_LONG, /* ib_user_mad_hdr, and a memfd with the message */
	UMAD_READ_LONG, /* -> a memfd with the next message to be read */
	UMAD_REGISTER, /* these carry the ioctl's argument, there and back */
	UMAD_REGISTER2,
	UMAD_UNREGISTER,
	UMAD_ENABLE_PKEY,
};

enum issm_op {
	ISSM_ACQUIRE
};

/* Positions only grow. A slot holds its own, so that a reader needs no other cache line. */
struct umad_slot {
	_Alignas(64) _Atomic uint32_t end; /* its position plus one, stored last */
	uint32_t length; /* of the whole message, of which the slot holds the start */
	uint32_t wants_verdict;
	struct ib_user_mad_hdr header;
	uint8_t mad[MAD_SIZE_OPA];
};

struct umad_shared {
	/* The daemon's. */
	_Atomic uint32_t header_size; /* grows when P_Key indices are enabled */
	_Atomic uint32_t routine_agents; /* a bit for each that cannot refuse a routine request */
	_Atomic bool will_look; /* for reads soon, even if nobody rings */
	uint8_t port;
	_Alignas(64) _Atomic uint32_t writes_served;
	int32_t verdict; /* on the last write that wanted one */
	bool verdict_alone; /* the file's agents had nothing else pending then */

	/* The clients', among threads and processes. */
	_Alignas(64) pthread_mutex_t write_lock;
	uint32_t writes;
	uint32_t known_served;
	uint32_t highest_tid; /* no pending request has a higher one, in the lower half */
	_Alignas(64) pthread_mutex_t read_lock;
	_Alignas(64) _Atomic uint32_t reads;

	struct umad_slot write_slots[UMAD_SLOTS], read_slots[UMAD_SLOTS];
};

/* Fetches the lines of a slot that an InfiniBand MAD fills, which the other core has. */
#define umad_prefetch(slot, writing)                                                         \
	for (size_t at_ = 0; at_ < offsetof(struct umad_slot, mad) + MAD_SIZE_IB; at_ += 64) \
	__builtin_prefetch((const char *)(slot) + at_, writing)

static inline bool umad_route_is_routine(const uint8_t *mad, size_t length, uint8_t port)
{
	bool opa = mad_is_opa(mad);

	if (mad_class_version(mad) != mad_base_version(mad) ||
	    length < (opa ? opa_dr_smp_size : ib_smp_size) || smp_returning(mad) ||
	    smp_hop_pointer(mad) || !smp_hop_count(mad) || smp_hop_count(mad) >= SMP_PATH_SIZE)
		return false;
	if (opa)
		return opa_dr_smp_dr_slid(mad) == LID_PERMISSIVE &&
		       mad[opa_dr_smp_initial_path_at + 1] == port;
	return lid_from_16(ib_smp_dr_slid(mad)) == LID_PERMISSIVE &&
	       mad[ib_smp_initial_path_at + 1] == port;
}

/*
 * write() has to return the kernel's errno, which only the daemon knows. It need not wait to hear
 * it for the requests of which a sweep consists, since nothing about them can be refused.
 */
static inline bool umad_is_routine(const struct umad_shared *shared,
				   const struct ib_user_mad_hdr *header, const uint8_t *mad,
				   size_t length)
{
	if (header->id >= UMAD_AGENTS || !(shared->routine_agents & BIT(header->id)) ||
	    header->grh_present || header->sl >= UMAD_SLS)
		return false;
	if (length > mad_max_size(mad) || (uint32_t)mad_tid(mad) <= shared->highest_tid ||
	    (mad_method(mad) != UMAD_METHOD_GET && mad_method(mad) != UMAD_METHOD_SET))
		return false;
	if (mad_is_directed(mad))
		return umad_route_is_routine(mad, length, shared->port);
	return mad_class(mad) == UMAD_CLASS_SUBN_LID_ROUTED ||
	       mad_class(mad) == UMAD_CLASS_PERF_MGMT;
}
