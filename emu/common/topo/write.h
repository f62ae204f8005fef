/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Writes a topology in the formats that topology_load() reads, with its nodes in their order. */
#pragma once

#include "emu/common/topo/topology.h"

void topo_write_ibnetdiscover(FILE *out, const struct topology *topology);
void topo_write_ports_report(FILE *out, const struct topology *topology);
void topo_write_xml(FILE *out, const struct topology *topology);
