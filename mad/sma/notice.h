/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What a trap says, and its Notice attribute in either dialect. */
#pragma once

#include "mad/sma/trap.h"

#define NOTICE_PATH_SIZE 30

enum notice_type {
	NOTICE_URGENT = 1,
	NOTICE_SECURITY = 2,
	NOTICE_INFORMATIONAL = 4
};

struct bad_mkey {
	uint64_t key;
	uint32_t modifier;
	uint32_t dr_slid;
	uint16_t attribute;
	uint8_t method;
	bool directed;
	uint8_t hop_count;
	uint8_t return_path[NOTICE_PATH_SIZE];
};

struct notice {
	enum notice_type type;
	uint16_t number;
	union {
		struct bad_mkey mkey;
		struct bad_key packet;
		bool description_changed;
	};
};

/* Fills in the data of a zeroed trap whose header is complete, and returns the MAD's length. */
size_t notice_write(const struct port *port, const struct notice *notice, uint8_t *mad);
