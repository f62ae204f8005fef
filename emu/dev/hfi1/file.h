/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* An open /dev/hfi1_N. */
#pragma once

#include "emu/daemon/device.h"
#include "hfi/driver/user/context.h"

struct hfi1_file {
	struct user_file user;
	struct device_file *device;
	uint64_t tick; /* its period */
	uint64_t last_busy;
	uint32_t writable_pages; /* as the ioctl in progress says */
};

static inline struct hfi1_file *hfi1_file_of(struct user_file *user)
{
	return container_of(user, struct hfi1_file, user);
}

struct user_adapter *hfi1_adapter(struct node *node);

/* The `serve` of the device type. */
bool pacing_serve(struct device_file *device);
