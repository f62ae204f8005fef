/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#pragma once

#include "emu/model/fabric/fabric.h"

/*
 * A checksum of all that decides where packets go and how fast: links, addresses and what a manager
 * writes. A manager that writes the same again does not change it. It reads every table.
 */
uint32_t fabric_digest(const struct fabric *fabric);
