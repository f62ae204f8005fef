/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#pragma once

#include "hfi/chip/memory.h"

/* For a client whose addresses are in this very process. */
extern const struct client_memory_ops own_memory_ops;
