/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The names of MAD classes, methods and attributes, in both dialects. NULL where there is none. */
#pragma once

#include <stdint.h>

const char *mad_class_name(uint8_t class);
const char *mad_method_name(uint8_t method);
const char *mad_attribute_name(uint8_t class, uint8_t class_version, uint16_t attribute);
const char *mad_trap_name(uint16_t number);
