// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* A library whose data pincheck registers before it unloads it. */
__attribute__((visibility("default"), aligned(4096))) char plugin_buffer[512 * 1024];
