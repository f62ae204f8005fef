/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The calls that the shim makes on /dev/hfi1_N. Sending needs none: see hfi/driver/user/layout.h. */
#pragma once

#include <stdint.h>

/* Linux picks a free one. */
#define HFI1_DEVICE_MAJOR 243

enum hfi1_op {
	HFI1_OP_IOCTL, /* hfi1_ioctl */
	HFI1_OP_MMAP, /* hfi1_mmap -> hfi1_mapping, memfd */
	HFI1_OP_MEMORY, /* -> hfi1_mapping of all the context's memory, memfd; gives the subcontext */
	HFI1_OP_POLL, /* the file becomes readable if poll() should return */
	HFI1_OP_CHANGE_MEMORY, /* memory_change */
	HFI1_OP_STAGE, /* see stage.h */
};

struct hfi1_ioctl {
	uint64_t argument;
	uint32_t request;
	uint32_t writable_pages; /* TID_UPDATE: at the start of its range */
};

struct hfi1_mmap {
	uint64_t token;
	uint64_t size;
	uint32_t shared;
	uint32_t writable;
};

struct hfi1_mapping {
	uint64_t offset;
	uint64_t size;
};
