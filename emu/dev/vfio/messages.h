/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* vfio-user's messages: a header, and a body that depends on the command. */
#pragma once

#include "mad/wire.h"

enum vfio_command {
	VFIO_VERSION = 1,
	VFIO_DMA_MAP,
	VFIO_DMA_UNMAP,
	VFIO_GET_INFO,
	VFIO_GET_REGION_INFO,
	VFIO_GET_IRQ_INFO = 7,
	VFIO_SET_IRQS,
	VFIO_REGION_READ,
	VFIO_REGION_WRITE,
	VFIO_RESET = 13,
	VFIO_REGION_WRITE_MULTI = 15,
};

#define VFIO_REPLY 1
#define VFIO_NO_REPLY BIT(4)
#define VFIO_ERROR BIT(5)

#define VFIO_HEADER(F, t)       \
	F(t, id, 0, 0, 16)      \
	F(t, command, 2, 0, 16) \
	F(t, bytes, 4, 0, 32)   \
	F(t, flags, 8, 0, 32)   \
	F(t, error, 12, 0, 32)
WIRE_LAYOUT_LE(vfio_header, 16, VFIO_HEADER);

/* JSON follows. */
#define VFIO_VERSION_BODY(F, t) F(t, major, 0, 0, 16) F(t, minor, 2, 0, 16)
WIRE_LAYOUT_LE(vfio_version, 4, VFIO_VERSION_BODY);

#define VFIO_MAP_BODY(F, t)      \
	F(t, flags, 4, 0, 32)    \
	F(t, offset, 8, 0, 64)   \
	F(t, address, 16, 0, 64) \
	F(t, bytes, 24, 0, 64)
WIRE_LAYOUT_LE(vfio_map, 32, VFIO_MAP_BODY);

#define VFIO_UNMAP_BODY(F, t)   \
	F(t, flags, 4, 0, 32)   \
	F(t, address, 8, 0, 64) \
	F(t, bytes, 16, 0, 64)
WIRE_LAYOUT_LE(vfio_unmap, 24, VFIO_UNMAP_BODY);

#define VFIO_DEVICE_BODY(F, t)  \
	F(t, room, 0, 0, 32)    \
	F(t, flags, 4, 0, 32)   \
	F(t, regions, 8, 0, 32) \
	F(t, interrupts, 12, 0, 32)
WIRE_LAYOUT_LE(vfio_device, 16, VFIO_DEVICE_BODY);

#define VFIO_REGION_BODY(F, t) \
	F(t, room, 0, 0, 32)   \
	F(t, flags, 4, 0, 32)  \
	F(t, index, 8, 0, 32)  \
	F(t, bytes, 16, 0, 64)
WIRE_LAYOUT_LE(vfio_region, 32, VFIO_REGION_BODY);

#define VFIO_IRQ_BODY(F, t)   \
	F(t, room, 0, 0, 32)  \
	F(t, flags, 4, 0, 32) \
	F(t, index, 8, 0, 32) \
	F(t, count, 12, 0, 32)
WIRE_LAYOUT_LE(vfio_irq, 16, VFIO_IRQ_BODY);

#define VFIO_IRQS_BODY(F, t)   \
	F(t, flags, 4, 0, 32)  \
	F(t, index, 8, 0, 32)  \
	F(t, first, 12, 0, 32) \
	F(t, count, 16, 0, 32)
WIRE_LAYOUT_LE(vfio_irqs, 20, VFIO_IRQS_BODY);

/* The data follows. */
#define VFIO_ACCESS_BODY(F, t) \
	F(t, offset, 0, 0, 64) \
	F(t, region, 8, 0, 32) \
	F(t, count, 12, 0, 32)
WIRE_LAYOUT_LE(vfio_access, 16, VFIO_ACCESS_BODY);

#define VFIO_MANY_BODY(F, t) F(t, count, 0, 0, 64)
WIRE_LAYOUT_LE(vfio_many, 8, VFIO_MANY_BODY);
