// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The header events, from bytes written out by hand. */
#include "hfi/events/ibhdrs.h"
#include "tests/unit/trace/memory.h"
#include "tests/unit/unit.h"

#define BYTES(text) text, sizeof(text) - 1
#define LRH "\x31\x52\x00\x07\x00\x10\x00\x09"
#define LRH_TEXT "len:16 sc:19 dlid:0x0007 slid:0x0009 lnh:2,LRH_BTH lver:1 sl:5"
#define BTH(opcode) opcode "\xe3\x80\x01\x40\x00\x12\x34\x80\x00\x00\x2a"
#define BTH_TEXT "se:1 m:1 pad:2 tver:3 pkey:0x8001 f:0 b:1 qpn:0x001234 a:1 psn:0x0000002a"
#define LRH16(l4) "\x45\x23\x51\x80\x02\x00\xf0\xca" l4 "\x21\xff\xff\x34\x12\x06\x00"
#define LRH16_TEXT(l4)                                                       \
	"len:5 sc:15 dlid:0x200002 slid:0x112345 age:6 becn:1 fecn:0 l4:" l4 \
	" rc:5 sc:15 pkey:0xffff entropy:0x1234"
#define GRH "0123456789012345678901234567890123456789"

static const struct {
	bool is_16b;
	const char *bytes;
	size_t length;
	const char *text;
} packets[] = {
	{ false, BYTES(LRH BTH("\x04")), LRH_TEXT " op:0x04,RC_SEND_ONLY " BTH_TEXT " hlen:0 " },
	{ false, BYTES(LRH BTH("\x11") "\x21\x00\x01\x02"),
	  LRH_TEXT " op:0x11,RC_ACKNOWLEDGE " BTH_TEXT
		   " hlen:4 aeth syn:0x21 RNRNAK msn:0x00000102" },
	{ false, BYTES("\x31\x53\x00\x07\x00\x10\x00\x09" GRH BTH("\x23") "\xff\xff\xff\xfe"),
	  "len:16 sc:19 dlid:0x0007 slid:0x0009 lnh:3,LRH_GRH lver:1 sl:5 "
	  "op:0x23,UC_SEND_LAST_WITH_IMMEDIATE " BTH_TEXT " hlen:4 imm:-2" },
	/* Cut short: the rest reads as zero. */
	{ false, BYTES(LRH BTH("\xe2") "\x10\x80\x05\x6c\x77"),
	  LRH_TEXT " op:0xe2,TID_RDMA_WRITE_DATA " BTH_TEXT
		   " hlen:36 kdeth0 0x6c058010: kver 1 sh 1 "
		   "intr 0 tidctrl 3 tid 5 offset 10 kdeth1 0x77: jkey 77 verbs_qp 0x0" },
	{ false, BYTES(LRH BTH("\x99")), LRH_TEXT " op:0x99,0x99 " BTH_TEXT " hlen:0 " },
	{ true, BYTES(LRH16("\x09") BTH("\x64") "\x80\x01\x00\x00\x07\x00\x00\x01"),
	  LRH16_TEXT("9") " op:0x64,UD_SEND_ONLY se:1 m:1 pad:2 tver:3 qpn:0x001234 a:1 "
			  "psn:0x0000002a hlen:8 deth qkey:0x80010000 sqpn:0x000001 entropy:0x07" },
	{ true, BYTES(LRH16("\x0a") GRH BTH("\x17") "\x00\x00\xab\xcd"),
	  LRH16_TEXT("10") " op:0x17,RC_SEND_ONLY_WITH_INVALIDATE se:1 m:1 pad:2 tver:3 "
			   "qpn:0x001234 a:1 psn:0x0000002a hlen:4 ieth rkey:0x0000abcd" },
	{ true, BYTES(LRH16("\x08") "\x00\x00\x00\x01\x00\x00\x00\x02"),
	  LRH16_TEXT(
		  "8") " op:0x64,UD_SEND_ONLY dest_qpn:0x000001 src_qpn:0x000002 hlen:16 mgmt pkt" },
};

LOOP_TEST(headers_decode, ARRAY_SIZE(packets))
{
	struct trace_task task = { trace_memory_new(0), 1 };
	bool is_16b = packets[_i].is_16b;
	char *expected = xasprintf("1 input_ibhdr: [d] (%s) %s\n1 ack_output_ibhdr: [d] (%s) %s\n",
				   is_16b ? "16B" : "IB", packets[_i].text, is_16b ? "16B" : "9B",
				   packets[_i].text);

	trace_input_ibhdr(&task, "d", packets[_i].bytes, packets[_i].length,
			  is_16b ? 0x4000 : 0x8002000);
	trace_output_ibhdr(&task, ack_output_ibhdr, "d", packets[_i].bytes, packets[_i].length,
			   is_16b, 16);
	ck_assert_str_eq(trace_memory_text(task.writer, "all"), expected);
	free(expected);
	trace_memory_free(task.writer);
}
