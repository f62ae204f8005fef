/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What a trap says, and its Notice attribute in either dialect. */
#pragma once

#include "mad/core/mad.h"
#include "mad/sma/trap.h"

enum notice_type {
	NOTICE_URGENT = 1,
	NOTICE_SECURITY = 2,
	NOTICE_INFORMATIONAL = 4
};

struct notice {
	enum notice_type type;
	uint16_t number;
	union {
		uint8_t smp[MAD_SIZE_IB]; /* the start of one with a bad M_Key */
		struct bad_key packet;
		bool description_changed;
	};
};

/* Fills in the data of a zeroed trap whose header is complete, and returns the MAD's length. */
size_t notice_write(const struct port *port, struct notice *notice, uint8_t *mad);
