// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "mad/core/pkey.h"

int pkey_find(const struct port *port, uint16_t pkey)
{
	unsigned int count = port_pkey_count(port);

	for (unsigned int index = 0; index < count; index++)
		if (port->tables->pkeys[index] == pkey)
			return index;
	return -1;
}

uint16_t pkey_at(const struct port *port, unsigned int index)
{
	return index < port_pkey_count(port) ? port->tables->pkeys[index] : 0;
}

/* Whether the table has the key's partition in an entry with all the bits of `membership`. */
static bool is_member(const struct port *port, uint16_t pkey, uint16_t membership)
{
	unsigned int count = port_pkey_count(port);

	for (unsigned int index = 0; index < count; index++) {
		uint16_t entry = port->tables->pkeys[index];

		if (pkey_same_partition(pkey, entry) && (entry & membership) == membership)
			return true;
	}
	return false;
}

bool pkey_admits(const struct port *port, uint16_t pkey)
{
	return is_member(port, pkey, ~pkey & PKEY_FULL_MEMBER);
}

bool pkey_permits(const struct port *port, uint16_t pkey)
{
	return is_member(port, pkey, pkey & PKEY_FULL_MEMBER);
}
