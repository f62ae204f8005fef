/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The kernel's ib_umad events. Every number is passed in host order. */
#pragma once

#include "trace/kernel.h"

/* "retires" is the kernel's spelling. */
#define UMAD_FIELDS(F)               \
	F(INT, u8, port_num)         \
	F(INT, u8, sl)               \
	F(INT, u8, path_bits)        \
	F(INT, u8, grh_present)      \
	F(INT, u32, id)              \
	F(INT, u32, status)          \
	F(INT, u32, timeout_ms)      \
	F(INT, u32, retires)         \
	F(INT, u32, length)          \
	F(BE32, u32, qpn)            \
	F(BE32, u32, qkey)           \
	F(INT, u8, gid_index)        \
	F(INT, u8, hop_limit)        \
	F(BE16, u16, lid)            \
	F(BE16, u16, attr_id)        \
	F(INT, u16, pkey_index)      \
	F(INT, u8, base_version)     \
	F(INT, u8, mgmt_class)       \
	F(INT, u8, class_version)    \
	F(INT, u8, method)           \
	F(BE32, u32, flow_label)     \
	F(BE16, u16, mad_status)     \
	F(BE16, u16, class_specific) \
	F(BE32, u32, attr_mod)       \
	F(BE64, u64, tid)            \
	F(ARRAY, u8, gid, 16)        \
	F(INT, u32, dev_index)       \
	F(INT, u8, traffic_class)
TRACE_CLASS(umad, UMAD_FIELDS,
	    "%d:%d umad_hdr: id 0x%08x status 0x%08x ms %u ret %u len %u QP%u qkey 0x%08x "
	    "lid 0x%04x sl %u path_bits 0x%x grh 0x%x gidi %u hop_lim %u traf_cl %u gid %pI6c "
	    "flow 0x%08x pkeyi %u  MAD: base_ver 0x%x class 0x%x class_ver 0x%x method 0x%x "
	    "status 0x%04x class_specific 0x%04x tid 0x%016llx attr_id 0x%04x attr_mod 0x%08x ",
	    REC->dev_index, REC->port_num, REC->id, REC->status, REC->timeout_ms, REC->retires,
	    REC->length, PRINT_BE32(REC->qpn), PRINT_BE32(REC->qkey), PRINT_BE16(REC->lid), REC->sl,
	    REC->path_bits, REC->grh_present, REC->gid_index, REC->hop_limit, REC->traffic_class,
	    REC->gid, PRINT_BE32(REC->flow_label), REC->pkey_index, REC->base_version,
	    REC->mgmt_class, REC->class_version, REC->method, PRINT_BE16(REC->mad_status),
	    PRINT_BE16(REC->class_specific), PRINT_BE64(REC->tid), PRINT_BE16(REC->attr_id),
	    PRINT_BE32(REC->attr_mod));
TRACE_EVENT(ib_umad, ib_umad_write, umad);
TRACE_EVENT(ib_umad, ib_umad_read_recv, umad);
TRACE_EVENT(ib_umad, ib_umad_read_send, umad);
