/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* KDETH: the header that follows the BTH in packets for PSM2, OPX and TID RDMA. */
#pragma once

#include "hfi/chip/packet.h"

#define KDETH_VERSION 1
#define KDETH_OPCODE_MIN 0xc0
#define KDETH_HEADER_SIZE 36 /* as Linux sets RcvHdrSize */

/* The part that hardware reads. Software's own words follow. */
#define KDETH_FIELDS(F, t)              \
	F(t, offset, 0, 0, 15)          \
	F(t, large_offset, 0, 15, 1)    \
	F(t, pair, 0, 16, 10)           \
	F(t, control, 0, 26, 2)         \
	F(t, interrupt, 0, 28, 1)       \
	F(t, suppress_header, 0, 29, 1) \
	F(t, version, 0, 30, 2)         \
	F(t, job_key, 4, 0, 16)
WIRE_LAYOUT_LE(kdeth, 8, KDETH_FIELDS);

/* How a KDETH packet uses the BTH. */
#define KDETH_BTH_FIELDS(F, t) \
	F(t, flow, 6, 0, 5)    \
	F(t, sequence, 10, 5, 11)
WIRE_LAYOUT(kdeth_bth, bth_size, KDETH_BTH_FIELDS);

/* Which entries of a pair are meant. */
enum tid_control {
	TID_EAGER,
	TID_EVEN,
	TID_ODD,
	TID_BOTH
};

#define TID_PAGE 4096

/* How software names receive array entries. */
#define TID_WORD_FIELDS(F, t)   \
	F(t, pages, 0, 0, 11)   \
	F(t, control, 0, 20, 2) \
	F(t, pair, 0, 22, 10)
WIRE_LAYOUT_LE(tid_word, 4, TID_WORD_FIELDS);

static inline uint32_t tid_word_make(unsigned int entry, unsigned int pages)
{
	uint32_t word = 0;

	tid_word_set_pages(&word, pages);
	tid_word_set_control(&word, TID_EVEN + entry % 2);
	tid_word_set_pair(&word, entry / 2);
	return word;
}

/* The first entry that a pair and a control other than TID_EAGER name. */
static inline unsigned int tid_first_entry(unsigned int pair, enum tid_control control)
{
	return 2 * pair + (control == TID_ODD);
}

static inline uint32_t tid_word_bytes(uint32_t word)
{
	return tid_word_pages(&word) * TID_PAGE;
}

static inline const uint8_t *packet_kdeth(const struct packet *packet)
{
	return packet_bth(packet) + bth_size;
}

static inline uint32_t kdeth_offset_unit(const uint8_t *kdeth)
{
	return kdeth_large_offset(kdeth) ? 64 : 4;
}

static inline uint32_t kdeth_byte_offset(const uint8_t *kdeth)
{
	return kdeth_offset(kdeth) * kdeth_offset_unit(kdeth);
}

/* Aims a packet `offset` bytes into a TID word's buffer. Small units reach only 128 KiB. */
static inline void kdeth_aim(uint8_t *kdeth, uint32_t word, uint32_t offset)
{
	kdeth_set_pair(kdeth, tid_word_pair(&word));
	kdeth_set_control(kdeth, tid_word_control(&word));
	kdeth_set_large_offset(kdeth, tid_word_bytes(word) >= 128 * 1024);
	kdeth_set_offset(kdeth, offset / kdeth_offset_unit(kdeth));
}
