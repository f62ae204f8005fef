/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What the kernel's events leave out of a MAD. Header fields are named and stored as in those. */
#pragma once

#include "trace/kernel.h"

/* A block of an attribute that a Set changed. One that cannot be read has nothing in `before`. */
#define MAD_CHANGE_FIELDS(F)      \
	F(BE64, u64, tid)         \
	F(BE32, u32, attr_mod)    \
	F(INT, u32, block)        \
	F(BE16, u16, attr_id)     \
	F(BE16, u16, status)      \
	F(INT, u8, mgmt_class)    \
	F(INT, u8, class_version) \
	F(INT, u8, method)        \
	F(INT, u8, port)          \
	F(DYNAMIC, u8, before)    \
	F(DYNAMIC, u8, after)
TRACE_CLASS(mad_change, MAD_CHANGE_FIELDS,
	    "tid 0x%llx class_ver 0x%x attr_id 0x%x attr_mod 0x%x status 0x%x port %u block %u "
	    "before %s after %s",
	    PRINT_BE64(REC->tid), REC->class_version, PRINT_BE16(REC->attr_id),
	    PRINT_BE32(REC->attr_mod), PRINT_BE16(REC->status), REC->port, REC->block,
	    __print_hex_str(__get_dynamic_array(before), __get_dynamic_array_len(before)),
	    __print_hex_str(__get_dynamic_array(after), __get_dynamic_array_len(after)));
TRACE_EVENT(softhfi_mad, mad_change, mad_change);

/* These two come just before the kernel's event for sending or receiving the MAD. */
#define MAD_RMPP_FIELDS(F)            \
	F(BE64, u64, tid)             \
	F(INT, u32, segment)          \
	F(INT, u32, length_or_window) \
	F(INT, u8, type)              \
	F(INT, u8, last)              \
	F(INT, u8, rmpp_status)
TRACE_CLASS(mad_rmpp, MAD_RMPP_FIELDS,
	    "tid 0x%llx type %u segment %u last %u length_or_window %u status %u",
	    PRINT_BE64(REC->tid), REC->type, REC->segment, REC->last, REC->length_or_window,
	    REC->rmpp_status);
TRACE_EVENT(softhfi_mad, mad_rmpp, mad_rmpp);

#define MAD_NOTICE_FIELDS(F) \
	F(BE64, u64, tid)    \
	F(INT, u32, issuer)  \
	F(INT, u16, number)
TRACE_CLASS(mad_notice, MAD_NOTICE_FIELDS, "tid 0x%llx trap %u issuer 0x%x", PRINT_BE64(REC->tid),
	    REC->number, REC->issuer);
TRACE_EVENT(softhfi_mad, mad_notice, mad_notice);
