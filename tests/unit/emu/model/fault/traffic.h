/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Numbered packets between the hosts of a rig, and what arrives of them. */
#pragma once

#include "emu/model/fault/fault.h"
#include "tests/unit/rig.h"

#define ARRIVALS_MAX 2048

struct traffic {
	struct rig *rig;
	struct faults *faults;
	struct hfi_client sink; /* of every adapter */
	uint32_t sent;
	unsigned int count;
	uint32_t numbers[ARRIVALS_MAX];
	const struct port *last_port;
	uint16_t pkey;
	uint32_t size;
};

/* Takes over the rig. */
struct traffic *traffic_new(struct rig *rig);
void traffic_free(struct traffic *traffic);

void traffic_send_to_lid(struct traffic *traffic, struct port *from, uint32_t dlid);
void traffic_send(struct traffic *traffic, const char *from, const char *to, unsigned int count);

/* Takes the words of `softhfi fault add` in one string. */
struct fault *traffic_try_fault(struct traffic *traffic, const char *line, char **error);
struct fault *traffic_fault(struct traffic *traffic, const char *line);
