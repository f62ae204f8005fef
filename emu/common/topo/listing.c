/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What the text formats share, above all lines that each tell of one end of a cable. */
#include <ctype.h>
#include <inttypes.h>

#include "emu/common/topo/reader.h"

#define GUID_DIGITS 16
#define MAX_LID 0xffffff
#define MAX_LMC 7

/* What the tools print on standard error, and the headings of ibnetdiscover -g. */
static const char *const asides[] = {
	"ibwarn:",	   "iberror:",		"src/",
	"./libibnetdisc/", "../libibnetdisc/",	"DR path",
	"Chassis",	   "Non-Chassis Nodes", "Hostname:",
};

void topo_listing_add(struct topo_listing *listing, const struct topo_half *half)
{
	APPEND(listing->halves, listing->count, *half);
}

void topo_listing_add_both(struct topo_listing *listing, const struct topo_half *half,
			   struct topo_end far)
{
	struct topo_half there = *half, back = *half;

	there.far_node = far.node;
	there.far_port = far.port;
	back.near = far;
	back.far_node = half->near.node;
	back.far_port = half->near.port;
	topo_listing_add(listing, &there);
	topo_listing_add(listing, &back);
}

void topo_listing_stray(struct topo_listing *listing, const char *line)
{
	if (!listing->has_begun || listing->stray.line)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(asides); i++)
		if (!strncasecmp(line, asides[i], strlen(asides[i])))
			return;
	listing->stray = listing->builder->at;
}

void topo_listing_understood(struct topo_listing *listing)
{
	listing->has_begun = true;
	if (listing->stray.line) {
		listing->builder->at = listing->stray;
		topo_fail(listing->builder,
			  "this line is no node, port or comment: mend or delete it");
	}
}

uint64_t topo_guid_in_name(const char *name, size_t length)
{
	if (length != 2 + GUID_DIGITS || (name[1] != '-' && strncasecmp(name, "0x", 2) != 0))
		return 0;

	char digits[GUID_DIGITS + 1] = { 0 };

	memcpy(digits, name + 2, GUID_DIGITS);
	return strspn(digits, "0123456789abcdefABCDEF") == GUID_DIGITS ?
		       strtoull(digits, NULL, 16) :
		       0;
}

int topo_listing_find(const struct topo_listing *listing, const char *name, size_t length)
{
	uint64_t guid = topo_guid_in_name(name, length);

	return guid ? topo_map_get_guid(listing->names, guid) :
		      topo_map_get(listing->names, name, length);
}

bool topo_listing_name(struct topo_listing *listing, const char *name, size_t length, int node)
{
	uint64_t guid = topo_guid_in_name(name, length);
	int other = topo_listing_find(listing, name, length);

	if (other >= 0 && other != node)
		return topo_fail(listing->builder, "duplicate %s \"%.*s\": line %u has it too",
				 guid ? "GUID" : "node", (int)length, name,
				 listing->builder->node_places[other].line);
	if (guid)
		topo_map_put_guid(&listing->names, guid, node);
	else
		topo_map_put(&listing->names, name, length, node);
	return true;
}

/* An adapter's ports share a description, and number their GUIDs. */
int topo_listing_node_of_port(struct topo_listing *listing, bool is_switch, uint64_t port_guid,
			      uint64_t number, const char *description)
{
	bool is_omni_path = port_guid >> 40 == TOPO_VENDOR_INTEL;
	uint64_t first_guid = port_guid;

	if (!is_switch)
		first_guid -= (number - 1) << (is_omni_path ? TOPO_PORT_GUID_SHIFT : 0);

	char *key = xasprintf("%d %" PRIx64 " %s", is_switch, first_guid, description);
	int index = topo_map_get_name(listing->owners, key);

	if (index < 0) {
		index = topo_add_node(listing->builder, is_switch, number, description);
		topo_map_put_name(&listing->owners, key, index);
	}
	free(key);
	if (index >= 0) {
		struct topo_node *node = topo_node(listing->builder, index);

		node->guid = first_guid;
		node->vendor_id = port_guid >> 40;
		node->device_id = is_omni_path ? node->device_id : 0;
	}
	return index;
}

/* What the two ends of one cable have said. */
struct account {
	bool heard[2];
	struct topo_rate rate;
};

static uint32_t lesser_known(uint32_t a, uint32_t b)
{
	return a && b ? MIN(a, b) : a | b;
}

static bool conflict(uint32_t a, uint32_t b)
{
	return a && b && a != b;
}

static bool join(struct topo_listing *listing, const struct topo_half *half,
		 struct account *accounts)
{
	struct topo_builder *builder = listing->builder;
	int node = half->far_name ?
			   topo_listing_find(listing, half->far_name, half->far_name_length) :
			   (int)half->far_node;

	builder->at = half->place;
	if (node < 0)
		return topo_fail(builder,
				 "dangling link: the file has no node \"%.*s\"; is it cut short?",
				 (int)half->far_name_length, half->far_name);

	struct topo_end far = { node, half->far_port };

	if (!topo_check_port(builder, node, half->far_port) ||
	    !topo_connect(builder, half->near, far, (struct topo_rate){ 0 }))
		return false;

	struct topo_port *port = &topo_node(builder, node)->ports[far.port];
	const struct topo_link *link = &builder->topology->links[port->link];
	struct account *account = &accounts[port->link];

	if (!topo_node(builder, node)->is_switch)
		port->guid = port->guid ?: half->far_port_guid;
	account->heard[topology_peer(builder->topology, far.node, far.port) - link->end] = true;
	if (conflict(account->rate.width, half->rate.width) ||
	    conflict(account->rate.lane_mbps, half->rate.lane_mbps))
		topo_warn(builder,
			  "the two ends of this cable differ in rate, and the lower holds");
	account->rate.width = lesser_known(account->rate.width, half->rate.width);
	account->rate.lane_mbps = lesser_known(account->rate.lane_mbps, half->rate.lane_mbps);
	return topo_connect(builder, half->near, far, account->rate);
}

static bool check_both_ends(struct topo_builder *builder, uint32_t link,
			    const struct account *account)
{
	const struct topo_end *far = &builder->topology->links[link].end[1];

	if (account->heard[1])
		return true;
	builder->at = builder->link_places[link];
	return topo_fail(builder, "one-sided link: \"%s\" (line %u) lists no cable in its port %u",
			 topo_node(builder, far->node)->description,
			 builder->node_places[far->node].line, far->port);
}

void topo_listing_lay(struct topo_listing *listing)
{
	struct topo_builder *builder = listing->builder;
	struct account *accounts = xcalloc(listing->count, sizeof(*accounts));
	bool fine = !builder->error;

	for (size_t i = 0; fine && i < listing->count; i++)
		fine = join(listing, &listing->halves[i], accounts);
	for (uint32_t i = 0; fine && i < builder->topology->link_count; i++)
		fine = check_both_ends(builder, i, &accounts[i]);
	free(accounts);
}

void topo_listing_free(struct topo_listing *listing)
{
	free(listing->halves);
	topo_map_free(listing->owners);
	topo_map_free(listing->names);
}

static bool take_unknown(const char **cursor)
{
	const char *start = skip_blanks(*cursor);

	if (*start != '?')
		return false;
	*cursor = start + strspn(start, "?");
	return true;
}

bool topo_take_width(const char **cursor, struct topo_rate *rate)
{
	const char *next = *cursor;
	uint64_t width;

	if (take_unknown(cursor))
		return true;
	if (!take_number(&next, 10, &width) || !take_char(&next, 'x') || !topo_width_exists(width))
		return false;
	rate->width = width;
	*cursor = next;
	return true;
}

bool topo_take_gbps(const char **cursor, struct topo_rate *rate)
{
	const char *start = skip_blanks(*cursor);
	size_t length = strcspn(start, " \t");

	if (take_unknown(cursor))
		return true;
	rate->lane_mbps =
		topo_speed_named(start, length) ?: topo_speed_signalling(strtod(start, NULL));
	*cursor = start + length;
	return rate->lane_mbps;
}

bool topo_take_guid(const char **cursor, uint64_t *guid)
{
	const char *start = skip_blanks(*cursor);

	if (strncasecmp(start, "0x", 2) != 0 ||
	    strspn(start + 2, "0123456789abcdefABCDEF") != GUID_DIGITS)
		return false;
	return take_number(cursor, 16, guid);
}

bool topo_take_rate(const char **cursor, struct topo_rate *rate)
{
	const char *next = *cursor;
	struct topo_rate said = { 0 };

	if (!topo_take_width(&next, &said))
		return false;
	if (!take_unknown(&next) && said.width) {
		next = skip_blanks(next);

		size_t length = strcspn(next, " \t");

		said.lane_mbps = topo_speed_named(next, length);
		if (!said.lane_mbps)
			return false;
		next += length;
	} else if (isalpha((unsigned char)*skip_blanks(next)) && !said.width) {
		next = skip_blanks(next);
		next += strcspn(next, " \t");
	}
	*rate = said;
	*cursor = next;
	return true;
}

bool topo_set_lid(struct topo_builder *builder, struct topo_port *port, uint64_t lid, uint64_t lmc)
{
	if (lid > MAX_LID || lmc > MAX_LMC)
		return topo_fail(builder, "LID %" PRIu64 " with LMC %" PRIu64 " is out of range",
				 lid, lmc);
	port->lid = lid;
	port->lmc = lmc;
	return true;
}
