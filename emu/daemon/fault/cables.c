/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Damage to cables: `softhfi link move`, and the keys of `softhfi set` that belong to a link. */
#include <ctype.h>

#include "emu/common/text.h"
#include "emu/common/topo/rate.h"
#include "emu/daemon/control/control.h"
#include "emu/daemon/daemon.h"
#include "emu/model/fabric/fabric.h"
#include "mad/sma/cable.h"

#define MAX_CABLE_METERS 255

static const struct cable_text {
	const char *key;
	unsigned int offset, size;
} cable_texts[] = {
	{ "cable_vendor", cable_vendor_at, 16 },
	{ "cable_part", cable_part_at, 16 },
	{ "cable_serial", cable_serial_at, 16 },
};

static void set_width(const struct setting *setting)
{
	const char *value = setting->value;
	struct port *port = setting->port;
	char *end;
	unsigned long lanes = strtoul(value, &end, 10);

	if (!request_needs_cable(setting->request, port))
		return;
	if (!isdigit((unsigned char)*value) || (*end && strcasecmp(end, "x") != 0) ||
	    !topo_width_exists(lanes) || lanes > port->supported.lanes) {
		request_invalid(setting->request, "width takes 1x to %ux on this link, not '%s'",
				port->supported.lanes, value);
		return;
	}
	port_limit_lanes(port, lanes);
	port_limit_lanes(port->end->peer, lanes);
}

REGISTER(control_keys, struct control_key,
	 width) = { "width", "1x|2x|3x|4x", "the lanes that still work; the link stays up", true,
		    .set = set_width };

static void set_speed(const struct setting *setting)
{
	uint32_t speed = topo_speed_named(setting->value, strlen(setting->value));
	struct port *port = setting->port;

	if (!speed)
		request_invalid(setting->request, "speed takes 25G, 12.5G, or SDR to XDR, not '%s'",
				setting->value);
	if (!speed || !request_needs_cable(setting->request, port))
		return;
	port->supported.lane_mbps = port->end->peer->supported.lane_mbps = speed;
	if (port->state != PORT_DOWN)
		link_request(port, LINK_POLL);
}

REGISTER(control_keys, struct control_key, speed) = { "speed", "25G|12.5G|SDR|...|XDR",
						      "the speed of a lane; the link trains again",
						      true, .set = set_speed };

static void set_quality(const struct setting *setting)
{
	uint64_t quality;

	if (setting_number(setting, LINK_QUALITY_BEST, &quality) &&
	    request_needs_cable(setting->request, setting->port))
		setting->port->link_quality = quality;
}

REGISTER(control_keys, struct control_key,
	 quality) = { "quality", "0 to 5", "this port's LinkQualityIndicator; 5 is the best", true,
		      .set = set_quality };

/* Both ends read the same. Whole pages are taken as they are; a changed field mends the sums. */
static void write_cable(const struct setting *setting, unsigned int offset, const void *bytes,
			size_t size)
{
	if (!request_needs_cable(setting->request, setting->port))
		return;

	uint8_t *page = port_own_cable_info(setting->port);

	memcpy(page + offset, bytes, size);
	if (size < TOPO_CABLE_INFO_SIZE)
		cable_mend_checksums(page);
	memcpy(port_own_cable_info(setting->port->end->peer), page, TOPO_CABLE_INFO_SIZE);
}

static const struct cable_text *cable_text_of(const char *key)
{
	for (size_t i = 0; i < ARRAY_SIZE(cable_texts); i++)
		if (!strcmp(cable_texts[i].key, key))
			return &cable_texts[i];
	return NULL;
}

static bool is_cable_text(const char *key)
{
	return cable_text_of(key);
}

static void set_cable_text(const struct setting *setting)
{
	const struct cable_text *field = cable_text_of(setting->key);
	char padded[TOPO_CABLE_INFO_SIZE];
	bool fits = snprintf(padded, sizeof(padded), "%-*s", field->size, setting->value) ==
		    (int)field->size;

	for (unsigned int i = 0; fits && i < field->size; i++)
		fits = padded[i] >= ' ' && padded[i] <= '~';
	if (fits)
		write_cable(setting, field->offset, padded, field->size);
	else
		request_invalid(setting->request, "%s takes up to %u characters of ASCII",
				field->key, field->size);
}

REGISTER(control_keys, struct control_key, cable_text) = { "cable_vendor|cable_part|cable_serial",
							   "TEXT",
							   "a field of the cable's CableInfo",
							   true,
							   is_cable_text,
							   set_cable_text };

static void set_cable_length(const struct setting *setting)
{
	uint64_t meters;

	if (setting_number(setting, MAX_CABLE_METERS, &meters))
		write_cable(setting, cable_metres_at, &(uint8_t){ meters }, 1);
}

REGISTER(control_keys, struct control_key, cable_length) = { "cable_length", "METERS",
							     "the length in the cable's CableInfo",
							     true, .set = set_cable_length };

static void set_cable_info(const struct setting *setting)
{
	uint8_t page[TOPO_CABLE_INFO_SIZE];
	const char *hex = setting->value;

	if (strlen(hex) != 2 * sizeof(page) || hex[strspn(hex, "0123456789abcdefABCDEF")]) {
		request_invalid(setting->request, "cable_info takes %zu hexadecimal digits",
				2 * sizeof(page));
		return;
	}
	for (size_t i = 0; i < sizeof(page); i++)
		page[i] = strtoul((char[]){ hex[2 * i], hex[2 * i + 1], '\0' }, NULL, 16);
	write_cable(setting, 0, page, sizeof(page));
}

REGISTER(control_keys, struct control_key,
	 cable_info) = { "cable_info", "HEX",
			 "all of CableInfo: bytes 128 to 255 of the cable's memory", true,
			 .set = set_cable_info };

static bool can_move(struct request *request, const struct port *from, const struct port *to)
{
	const struct port *other = to->end->peer;

	if (!request_needs_cable(request, from))
		return false;
	if (!to->number || to == from || to == from->end->peer)
		return request_invalid(request, "the cable cannot go into %s/%u", to->node->name,
				       to->number);
	if (from->end->carrier || to->end->carrier)
		return request_refuse(request, "a cable to another daemon cannot be moved");
	if (other && !request_flag(request, "swap"))
		return request_refuse(request,
				      "%s/%u is cabled to %s/%u; --swap exchanges the two plugs",
				      to->node->name, to->number, other->node->name, other->number);
	return true;
}

/* What belongs to the cable goes with it. Its far end has it too. */
static void plug_in(struct port *port, struct port *far)
{
	memcpy(port_own_cable_info(port), port_own_cable_info(far), TOPO_CABLE_INFO_SIZE);
	port->supported = far->supported;
	port_limit_lanes(port, far->lane_limit);
	link_release(far, HOLD_UNPLUGGED);
	link_connect(port, far);
}

static void unplug(struct port *port)
{
	if (port->end->peer)
		port_own_cable_info(port->end->peer);
	link_disconnect(port);
	link_release(port, HOLD_UNPLUGGED);
}

static void handle_move(struct request *request)
{
	struct port *from = request_port(request, "from"), *to = request_port(request, "to");

	if (!from || !to || !can_move(request, from, to))
		return;

	struct port *far = from->end->peer, *displaced = to->end->peer;

	unplug(from);
	unplug(to);
	plug_in(to, far);
	if (displaced)
		plug_in(from, displaced);
}

REGISTER(control_commands, struct control_command, link_move) = { "link move", handle_move };
