/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Directed-route rules (InfiniBand Architecture, volume 1, 14.2.2), for both dialects. They move
 * the SMP's hop pointer and return path, and say what to do with it.
 */
#pragma once

#include "mad/core/mad.h"

/* Packed, so that a verdict is returned in one register. */
enum __attribute__((packed)) smi_action {
	SMI_HERE, /* for this node's SMA or manager */
	SMI_EXIT, /* out by `port` */
	SMI_BY_LID, /* on to `dlid`; if that is 0, to the address that the sender gave */
	SMI_BAD_HOP_COUNT,
	SMI_BAD_HOP_POINTER,
	SMI_BAD_PORT,
	SMI_NOT_A_SWITCH,
	SMI_BAD_SOURCE_LID,
};

struct smi_verdict {
	enum smi_action action;
	uint8_t port;
	uint32_t dlid;
};

struct smi_place {
	bool is_switch;
	uint8_t port_count;
	uint16_t port; /* the port it arrived by, or the adapter's port it is sent from */
};

/* An SMP of either dialect, at least MAD_SIZE_IB bytes long. */
struct smi_view {
	uint8_t *smp;
	uint8_t *initial_path;
	uint8_t *return_path;
	uint32_t dr_slid;
	uint32_t dr_dlid;
	bool opa;
};

struct smi_view smi_view(uint8_t *smp, bool opa);

struct smi_verdict smi_send(const struct smi_view *view, struct smi_place place);
struct smi_verdict smi_receive(const struct smi_view *view, struct smi_place place);

static inline bool smi_discards(enum smi_action action)
{
	return action >= SMI_BAD_HOP_COUNT;
}
