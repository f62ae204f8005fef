/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What the two forms of PortInfo have in common. */
#pragma once

#include "mad/node/rate.h"
#include "mad/sma/attribute.h"

#define RESPONSE_TIME 3 /* 4.096 us times 2 to this power, as hfi1 says */
#define START_CONFIG_BIT 9 /* of the modifier */

/* The fields that only an end port has, in neutral units. */
struct end_port_info {
	uint64_t mkey;
	uint64_t gid_prefix;
	uint32_t lid;
	uint32_t sm_lid;
	uint16_t mkey_lease_period;
	uint16_t violations[VIOLATION_KINDS];
	uint8_t mkey_protection;
	uint8_t lmc;
	uint8_t sm_sl;
	uint8_t subnet_timeout;
	bool reregister;
};

/* Both layouts give these fields the same names. */
#define END_PORT_FIELDS(X, ...)                                     \
	X(__VA_ARGS__, mkey, mkey)                                  \
	X(__VA_ARGS__, gid_prefix, gid_prefix)                      \
	X(__VA_ARGS__, lid, lid)                                    \
	X(__VA_ARGS__, sm_lid, sm_lid)                              \
	X(__VA_ARGS__, mkey_lease_period, mkey_lease_period)        \
	X(__VA_ARGS__, mkey_violations, violations[VIOLATION_MKEY]) \
	X(__VA_ARGS__, pkey_violations, violations[VIOLATION_PKEY]) \
	X(__VA_ARGS__, qkey_violations, violations[VIOLATION_QKEY]) \
	X(__VA_ARGS__, mkey_protection, mkey_protection)            \
	X(__VA_ARGS__, lmc, lmc)                                    \
	X(__VA_ARGS__, sm_sl, sm_sl)                                \
	X(__VA_ARGS__, subnet_timeout, subnet_timeout)              \
	X(__VA_ARGS__, reregister, reregister)

struct end_port_info end_port_info_get(const struct smp *smp);
/* Like hfi1, this applies the valid fields even if it refuses others. */
uint16_t end_port_info_set(struct smp *smp, const struct end_port_info *info);

/* The request for a new logical and physical state, by each dialect's rules; 0 keeps one. */
uint16_t opa_change_state(const struct smp *smp, unsigned int state, unsigned int phys_state);
uint16_t ib_change_state(struct port *port, unsigned int state, unsigned int phys_state);

void ib_get_port_info(const struct smp *smp, uint8_t *data);
uint16_t ib_set_port_info(struct smp *smp, const uint8_t *data);

uint32_t ib_capabilities(const struct port *port);
uint16_t ib_capabilities2(const struct port *port);
uint16_t opa_capabilities3(const struct port *port);
/* A mask of the data VLs that BufferControl gives credits. */
unsigned int opa_credited_vls(const struct port *port);

static inline bool port_is_external(const struct port *port)
{
	return node_is_switch(port->node) && port->number;
}

/* InfiniBand has no name for a port without a cable. */
static inline enum phys_state opa_phys_state(const struct port *port)
{
	return port->phys_state == PHYS_POLLING && !port->cable_serial ? PHYS_OFFLINE :
									 port->phys_state;
}

static inline uint16_t status_of(bool valid)
{
	return valid ? MAD_OK : MAD_INVALID;
}
