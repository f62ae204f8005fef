// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/model/udp/placement.h"

#include <fnmatch.h>
#include <netdb.h>
#include <stdarg.h>

#include "emu/common/text.h"

#define BLANKS " \t"

struct parser {
	const char *name;
	unsigned int line;
	const struct topology *topology;
	struct placement_file *placement;
	bool *is_placed; /* by node */
	char **error;
};

PRINTF_LIKE(2, 3) static bool refuse(struct parser *parser, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	*parser->error = text_placed(parser->name, parser->line, xvasprintf(format, arguments));
	va_end(arguments);
	return false;
}

int placement_find(const struct placement_file *placement, const char *name)
{
	for (uint32_t i = 0; i < placement->part_count; i++)
		if (!strcmp(placement->parts[i].name, name))
			return i;
	return -1;
}

static bool same_address(const union udp_address *a, const union udp_address *b)
{
	if (a->any.sa_family != b->any.sa_family)
		return false;
	if (a->any.sa_family == AF_INET)
		return a->v4.sin_port == b->v4.sin_port &&
		       a->v4.sin_addr.s_addr == b->v4.sin_addr.s_addr;
	return a->v6.sin6_port == b->v6.sin6_port &&
	       IN6_ARE_ADDR_EQUAL(&a->v6.sin6_addr, &b->v6.sin6_addr);
}

int placement_find_address(const struct placement_file *placement, const union udp_address *address)
{
	for (uint32_t i = 0; i < placement->part_count; i++)
		if (same_address(&placement->parts[i].address, address))
			return i;
	return -1;
}

static bool names_one_interface(const union udp_address *address)
{
	const struct in6_addr *v6 = &address->v6.sin6_addr;
	uint32_t v4 = ntohl(address->v4.sin_addr.s_addr);

	if (address->any.sa_family == AF_INET)
		return v4 != INADDR_ANY && v4 != INADDR_BROADCAST && !IN_MULTICAST(v4);
	return !IN6_IS_ADDR_UNSPECIFIED(v6) && !IN6_IS_ADDR_MULTICAST(v6) &&
	       !IN6_IS_ADDR_V4MAPPED(v6);
}

/*
 * Names are not looked up: a machine's own often gives a loopback address there and another one
 * elsewhere, and the parts would not recognise each other.
 */
static bool resolve(const char *text, union udp_address *address)
{
	const char *colon = strrchr(text, ':');
	bool bracketed = colon && text[0] == '[' && colon[-1] == ']';
	struct addrinfo *found, hints = { .ai_flags = AI_NUMERICHOST,
					  .ai_family = bracketed ? AF_INET6 : AF_INET,
					  .ai_socktype = SOCK_DGRAM };
	uint64_t port;
	char *host;
	int error;

	if (!colon || !number_from_text(colon + 1, UINT16_MAX, &port) || !port)
		return false;
	host = must_have(strndup(text + bracketed, colon - text - 2 * bracketed));
	error = getaddrinfo(host, NULL, &hints, &found);
	free(host);
	if (error)
		return false;
	memcpy(address, found->ai_addr, found->ai_addrlen);
	freeaddrinfo(found);
	*(bracketed ? &address->v6.sin6_port : &address->v4.sin_port) = htons(port);
	return true;
}

static bool add_part(struct parser *parser, const char *name, const char *address_text)
{
	struct placement_file *placement = parser->placement;
	union udp_address address = { .v6 = { 0 } };
	int other = placement_find(placement, name);

	if (other >= 0)
		return refuse(parser, "part '%s' is already on line %u; put all its patterns there",
			      name, placement->parts[other].line);
	if (placement->part_count == PLACEMENT_MAX_PARTS)
		return refuse(parser, "there are more than %d parts", PLACEMENT_MAX_PARTS);
	if (!resolve(address_text, &address))
		return refuse(
			parser,
			"'%s' is not a numeric ADDRESS:PORT, like 10.0.0.1:4790 or [fd00::1]:4790",
			address_text);
	if (!names_one_interface(&address))
		return refuse(
			parser,
			"'%s' is not the address of one interface; give the one at which the other parts reach this one",
			address_text);
	other = placement_find_address(placement, &address);
	if (other >= 0)
		return refuse(parser, "part '%s' already has the address %s",
			      placement->parts[other].name, address_text);
	if (placement->part_count &&
	    placement->parts[0].address.any.sa_family != address.any.sa_family)
		return refuse(parser, "IPv4 and IPv6 addresses cannot be mixed");
	placement->parts[placement->part_count++] =
		(struct part){ xstrdup(name), xstrdup(address_text), address, parser->line };
	return true;
}

/* An adapter goes by its host's name, so that a host is never split. */
static const char *placed_name(const struct topology *topology, uint32_t node)
{
	const struct topo_node *plan = &topology->nodes[node];

	return !topo_is_of_host(plan) ? topology_node_name(topology, node) :
					topology->hosts[plan->host].name;
}

static bool place(struct parser *parser, uint32_t node)
{
	uint8_t part = parser->placement->part_count - 1, before = parser->placement->part_of[node];

	if (parser->is_placed[node] && before != part)
		return refuse(parser, "%s is placed twice: part '%s' on line %u has it too",
			      placed_name(parser->topology, node),
			      parser->placement->parts[before].name,
			      parser->placement->parts[before].line);
	parser->placement->part_of[node] = part;
	parser->is_placed[node] = true;
	return true;
}

/* A file may list every node by name, which must not take a pass over all nodes for each. */
static bool place_exactly(struct parser *parser, uint32_t node)
{
	const struct topo_node *plan = &parser->topology->nodes[node];

	if (!topo_is_of_host(plan))
		return place(parser, node);
	for (uint32_t unit = 0; unit < parser->topology->hosts[plan->host].adapter_count; unit++)
		if (!place(parser, parser->topology->hosts[plan->host].adapters[unit]))
			return false;
	return true;
}

static bool place_matches(struct parser *parser, const char *pattern)
{
	int exact = topology_find_node(parser->topology, pattern, NULL);
	bool found = false;

	if (exact >= 0)
		return place_exactly(parser, exact);
	for (uint32_t node = 0; node < parser->topology->node_count; node++) {
		if (fnmatch(pattern, placed_name(parser->topology, node), 0) != 0)
			continue;
		if (!place(parser, node))
			return false;
		found = true;
	}
	return found ||
	       refuse(parser, "no node matches '%s'; `softhfi topo show` lists their names",
		      pattern);
}

static bool parse_line(struct parser *parser, char *line)
{
	char *rest, *name = strtok_r(line, BLANKS, &rest), *address, *pattern;

	address = strtok_r(NULL, BLANKS, &rest);
	pattern = address ? strtok_r(NULL, BLANKS, &rest) : NULL;
	if (!pattern || *pattern == '#')
		return refuse(parser, "a line is NAME ADDRESS:PORT PATTERN...");
	if (!add_part(parser, name, address))
		return false;
	for (; pattern && *pattern != '#'; pattern = strtok_r(NULL, BLANKS, &rest))
		if (!place_matches(parser, pattern))
			return false;
	return true;
}

static bool parse_text(struct parser *parser, struct text *text)
{
	for (char *line; (line = text_next_line(text));) {
		parser->line = text->line;
		if (!parse_line(parser, line))
			return false;
	}
	parser->line = 0;
	return true;
}

static bool check_all_placed(struct parser *parser)
{
	for (uint32_t node = 0; node < parser->topology->node_count; node++)
		if (!parser->is_placed[node])
			return refuse(parser, "%s is placed nowhere; add it to a part's patterns",
				      placed_name(parser->topology, node));
	return true;
}

struct placement_file *placement_parse(const char *name, struct text *text,
				       const struct topology *topology, char **error)
{
	struct placement_file *placement = xcalloc(1, sizeof(*placement));
	bool *is_placed = xcalloc(topology->node_count, sizeof(*is_placed));
	struct parser parser = { name, 0, topology, placement, is_placed, error };

	placement->part_of = xcalloc(topology->node_count, sizeof(*placement->part_of));
	if (!parse_text(&parser, text) || !check_all_placed(&parser)) {
		placement_free(placement);
		placement = NULL;
	}
	free(is_placed);
	return placement;
}

void placement_free(struct placement_file *placement)
{
	if (!placement)
		return;
	for (uint32_t i = 0; i < placement->part_count; i++) {
		free(placement->parts[i].name);
		free(placement->parts[i].address_text);
	}
	free(placement->part_of);
	free(placement);
}
