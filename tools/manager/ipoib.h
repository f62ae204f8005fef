/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#pragma once

/* The MTU that the running fabric wants for its broadcast groups, with IPoIB's header: 2048. */
unsigned int broadcast_mtu(void);
