/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* MAD headers. Classes, methods and statuses are rdma-core's UMAD_* names. */
#pragma once

#include <infiniband/umad_types.h>

#include "mad/node/address.h"

#define MAD_VERSION_IB 1
#define MAD_VERSION_OPA 0x80
#define MAD_SIZE_IB 256
#define MAD_SIZE_OPA 2048
#define MAD_QKEY_GSI 0x80010000U

#define MAD_HEADER(F, t)               \
	F(t, base_version, 0, 0, 8)    \
	F(t, class, 1, 0, 8)           \
	F(t, class_version, 2, 0, 8)   \
	F(t, method, 3, 0, 8)          \
	F(t, status, 4, 0, 16)         \
	F(t, class_specific, 6, 0, 16) \
	F(t, tid, 8, 0, 64)            \
	F(t, tid_agent, 8, 0, 32)      \
	F(t, attribute, 16, 0, 16)     \
	F(t, modifier, 20, 0, 32)
WIRE_LAYOUT(mad, 24, MAD_HEADER);

#define SMP_PATH_SIZE 64

/* The fields from `returning` to `hop_count` are those of a directed route. */
#define SMP_HEADER(F, t)           \
	F(t, returning, 4, 0, 1)   \
	F(t, hop_pointer, 6, 0, 8) \
	F(t, hop_count, 7, 0, 8)   \
	F(t, mkey, 24, 0, 64)
WIRE_LAYOUT(smp, 32, SMP_HEADER);

#define IB_SMP(F, t)                    \
	F(t, dr_slid, 32, 0, 16)        \
	F(t, dr_dlid, 34, 0, 16)        \
	F(t, data, 64, 0, 512)          \
	F(t, initial_path, 128, 0, 512) \
	F(t, return_path, 192, 0, 512)
WIRE_LAYOUT(ib_smp, MAD_SIZE_IB, IB_SMP);

/* A LID-routed Omni-Path SMP has its data right after the M_Key. */
#define OPA_DR_SMP(F, t)               \
	F(t, dr_slid, 32, 0, 32)       \
	F(t, dr_dlid, 36, 0, 32)       \
	F(t, initial_path, 40, 0, 512) \
	F(t, return_path, 104, 0, 512)
WIRE_LAYOUT(opa_dr_smp, 176, OPA_DR_SMP);

#define RMPP_HEADER(F, t)               \
	F(t, version, 24, 0, 8)         \
	F(t, type, 25, 0, 8)            \
	F(t, flags, 26, 5, 3)           \
	F(t, last, 26, 5, 1)            \
	F(t, first, 26, 6, 1)           \
	F(t, active, 26, 7, 1)          \
	F(t, status, 27, 0, 8)          \
	F(t, segment, 28, 0, 32)        \
	F(t, payload_length, 32, 0, 32) \
	F(t, new_window, 32, 0, 32)
WIRE_LAYOUT(rmpp, 36, RMPP_HEADER);

enum {
	RMPP_DATA = 1,
	RMPP_ACK,
	RMPP_STOP,
	RMPP_ABORT
};

#define VENDOR_HEADER(F, t) F(t, oui, 37, 0, 24)
WIRE_LAYOUT(vendor_mad, 40, VENDOR_HEADER);

static inline bool mad_is_opa(const void *mad)
{
	return mad_base_version(mad) == MAD_VERSION_OPA;
}

/* Of one packet. */
static inline size_t mad_max_size(const void *mad)
{
	return mad_is_opa(mad) ? MAD_SIZE_OPA : MAD_SIZE_IB;
}

static inline bool mad_is_directed(const void *mad)
{
	return mad_class(mad) == UMAD_CLASS_SUBN_DIRECTED_ROUTE;
}

static inline bool class_is_smp(uint8_t class)
{
	return class == UMAD_CLASS_SUBN_DIRECTED_ROUTE || class == UMAD_CLASS_SUBN_LID_ROUTED;
}

static inline bool class_has_oui(uint8_t class)
{
	return class >= UMAD_CLASS_VENDOR_RANGE2_START && class <= UMAD_CLASS_VENDOR_RANGE2_END;
}

/* The headers that every RMPP segment of the class repeats; 0 for a class without RMPP. */
static inline size_t class_rmpp_header_size(uint8_t class)
{
	switch (class) {
	case UMAD_CLASS_SUBN_ADM:
		return 56;
	case UMAD_CLASS_DEVICE_MGMT:
	case UMAD_CLASS_DEVICE_ADM:
	case UMAD_CLASS_BIS:
		return 64;
	default:
		return class_has_oui(class) ? vendor_mad_size : 0;
	}
}

static inline bool mad_is_response(const void *mad)
{
	return mad_method(mad) & UMAD_METHOD_RESP_MASK ||
	       mad_method(mad) == UMAD_METHOD_TRAP_REPRESS ||
	       (mad_class(mad) == UMAD_CLASS_BM && mad_modifier(mad) & 1);
}

static inline size_t smp_data_offset(const void *mad)
{
	if (!mad_is_opa(mad))
		return ib_smp_data_at;
	return mad_is_directed(mad) ? opa_dr_smp_size : smp_size;
}

/* Turns a request into its GetResp. */
static inline void mad_make_response(void *mad, uint16_t status)
{
	mad_set_method(mad, UMAD_METHOD_GET_RESP);
	mad_set_status(mad, status);
	if (mad_is_directed(mad))
		smp_set_returning(mad, true);
}
