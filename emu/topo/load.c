/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#include "emu/topo/builder.h"

struct topology *topology_load(const char *source, char **error)
{
	struct topo_builder builder;

	topo_begin(&builder, source ?: "default");
	if (!topo_generate(&builder, builder.source))
		topo_fail(&builder, "no such generator");
	return topo_finish(&builder, error);
}
