/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Whether a MAD that timed out was really left waiting. opafm gives a timeout to all that it sends,
 * so the kernel also reports one for each response, acknowledgement and segment that went well.
 */
#pragma once

#include "mad/events/compact.h"

#define EXCHANGES_MAX 16384

struct rmpp_summary {
	uint8_t type; /* 0 without RMPP */
	uint8_t status;
	bool last;
	uint32_t segment, window;
};

/* One node's part in a transaction. */
struct exchange {
	int32_t pid;
	uint32_t tid; /* the kernel changes the upper half */
	uint8_t class;
	bool waits;
	bool responds; /* with segments of its own */
	uint32_t last_segment; /* of the response; 0 until seen */
};

/* A newer exchange may take an older one's place. */
struct exchanges {
	struct exchange by_hash[EXCHANGES_MAX];
};

void exchange_sent(struct exchanges *all, const struct mad_summary *mad,
		   const struct rmpp_summary *rmpp);
void exchange_received(struct exchanges *all, const struct mad_summary *mad,
		       const struct rmpp_summary *rmpp);

/* For a MAD whose timeout has expired. */
bool exchange_failed(struct exchanges *all, const struct mad_summary *mad);
