// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#define TRACE_DEFINE
#include "emu/model/udp/events.h"
