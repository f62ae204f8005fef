/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#include "emu/common/topo/rate.h"

static const struct {
	const char *name;
	uint32_t lane_mbps;
} speeds[] = {
	{ "SDR", TOPO_SDR },	 { "DDR", TOPO_DDR },	    { "QDR", TOPO_QDR },
	{ "FDR10", TOPO_FDR10 }, { "12.5G", TOPO_OPA_12G }, { "FDR", TOPO_FDR },
	{ "EDR", TOPO_EDR },	 { "25G", TOPO_EDR },	    { "HDR", TOPO_HDR },
	{ "NDR", TOPO_NDR },	 { "XDR", TOPO_XDR },
};

/* Omni-Path reuses InfiniBand's codes for 14, 40, 56 and 80 Gb/s. */
static const struct topo_static_rate static_rates[] = {
	{ "100g", 16, { 4, TOPO_EDR } },     { "75g", 9, { 3, TOPO_EDR } },
	{ "50g", 12, { 2, TOPO_EDR } },	     { "25g", 15, { 1, TOPO_EDR } },
	{ "37.5g", 7, { 3, TOPO_OPA_12G } }, { "12.5g", 11, { 1, TOPO_OPA_12G } },
	{ "2.5g", 2, { 1, TOPO_SDR } },	     { "5g", 5, { 1, TOPO_DDR } },
	{ "10g", 3, { 4, TOPO_SDR } },	     { "20g", 6, { 4, TOPO_DDR } },
	{ "30g", 4, { 12, TOPO_SDR } },	     { "60g", 8, { 12, TOPO_DDR } },
	{ "112g", 13, { 8, TOPO_FDR } },     { "120g", 10, { 12, TOPO_QDR } },
	{ "168g", 14, { 12, TOPO_FDR } },    { "200g", 17, { 4, TOPO_HDR } },
	{ "300g", 18, { 12, TOPO_EDR } },
};

const char *topo_speed_name(uint32_t lane_mbps)
{
	for (size_t i = 0; i < ARRAY_SIZE(speeds); i++)
		if (speeds[i].lane_mbps == lane_mbps)
			return speeds[i].name;
	return "???";
}

const char *topo_speed_text(uint32_t lane_mbps)
{
	return lane_mbps == TOPO_EDR ? "25G" : topo_speed_name(lane_mbps);
}

uint32_t topo_speed_named(const char *name, size_t length)
{
	for (size_t i = 0; i < ARRAY_SIZE(speeds); i++)
		if (strlen(speeds[i].name) == length && !strncasecmp(speeds[i].name, name, length))
			return speeds[i].lane_mbps;
	return 0;
}

/* Encoding adds up to a sixteenth to the nominal rate. */
uint32_t topo_speed_signalling(double gbps)
{
	for (size_t i = ARRAY_SIZE(speeds); i--;)
		if (gbps * 1000 >= speeds[i].lane_mbps && gbps * 1000 < speeds[i].lane_mbps * 1.07)
			return speeds[i].lane_mbps;
	return 0;
}

bool topo_width_exists(unsigned long lanes)
{
	return (lanes >= 1 && lanes <= 4) || lanes == 8 || lanes == 12;
}

const struct topo_static_rate *topo_static_rate_named(const char *name, size_t length)
{
	for (size_t i = 0; i < ARRAY_SIZE(static_rates); i++) {
		size_t whole = strlen(static_rates[i].name);

		if ((length == whole || length == whole - 1) &&
		    !strncasecmp(static_rates[i].name, name, length))
			return &static_rates[i];
	}
	return NULL;
}

const struct topo_static_rate *topo_static_rate_coded(uint64_t code)
{
	for (size_t i = 0; i < ARRAY_SIZE(static_rates); i++)
		if (static_rates[i].code == code)
			return &static_rates[i];
	return NULL;
}

const struct topo_static_rate *topo_static_rate_of(const struct topo_port *port)
{
	for (size_t i = 0; i < ARRAY_SIZE(static_rates); i++)
		if (static_rates[i].rate.width == port->width &&
		    static_rates[i].rate.lane_mbps == port->lane_mbps)
			return &static_rates[i];
	return NULL;
}
