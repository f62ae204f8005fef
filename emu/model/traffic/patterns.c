// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* From specs to flows: who sends to whom. */
#include "emu/model/traffic/flow.h"

static bool is_on_host_of(const struct port *a, const struct port *b)
{
	return node_plan(a->node)->host == node_plan(b->node)->host;
}

/* How many hosts send in a pattern. The slowest of their ports goes to `slowest`. */
static size_t count_senders(const struct fabric *fabric, const struct flow_spec *spec,
			    const struct port **slowest)
{
	size_t count = 0;

	*slowest = spec->pattern == PATTERN_PAIR ? spec->from : NULL;
	if (*slowest)
		return 1;
	for (uint32_t host = 0; host < fabric->topology->host_count; host++) {
		const struct port *port = host_cabled_port(fabric, host);

		if (!port || (spec->pattern == PATTERN_INCAST && is_on_host_of(port, spec->to)))
			continue;
		count++;
		if (!*slowest || port_data_mbps(port) < port_data_mbps(*slowest))
			*slowest = port;
	}
	return count;
}

size_t flow_spec_count(const struct fabric *fabric, const struct flow_spec *spec)
{
	const struct port *slowest;

	return count_senders(fabric, spec, &slowest);
}

static char *ends_problem(const struct flow_spec *spec)
{
	const struct port *ends[] = { spec->pattern == PATTERN_PAIR ? spec->from : spec->to,
				      spec->to };

	for (size_t i = 0; i < ARRAY_SIZE(ends); i++)
		if (node_is_switch(ends[i]->node))
			return xasprintf("%s is a switch, and flows run between hosts",
					 ends[i]->node->name);
	if (spec->pattern == PATTERN_PAIR && spec->from == spec->to)
		return xasprintf("a flow from %s to itself would cross no link",
				 spec->from->node->name);
	return NULL;
}

/* Whatever the links' rates are. */
static char *shape_problem(const struct fabric *fabric, const struct flow_spec *spec)
{
	bool names_ends = spec->pattern == PATTERN_PAIR || spec->pattern == PATTERN_INCAST;
	char *problem = names_ends ? ends_problem(spec) : NULL;

	if (problem)
		return problem;

	size_t count = flow_spec_count(fabric, spec);

	if (count < (names_ends ? 1 : 2))
		return xstrdup("a pattern needs at least two hosts that have a cable");
	if (spec->pattern == PATTERN_SHIFT && spec->shift % count == 0)
		return xasprintf("among %zu hosts, a shift by %u has each send to itself", count,
				 spec->shift);
	if (spec->size > MTU_MAX)
		return xasprintf("a packet holds at most %d bytes, not %u", MTU_MAX, spec->size);
	if (spec->sl >= SC_COUNT)
		return xasprintf("the highest SL is %d, not %u", SC_COUNT - 1, spec->sl);
	return NULL;
}

char *flow_spec_problem(const struct fabric *fabric, const struct flow_spec *spec)
{
	char *problem = shape_problem(fabric, spec);
	const struct port *slowest;

	if (problem)
		return problem;
	count_senders(fabric, spec, &slowest);
	if (spec->rate > port_data_mbps(slowest) * UINT64_C(1000000))
		return xasprintf("%g Gb/s is above the rate of %s's link, %g Gb/s",
				 (double)spec->rate / 1e9, slowest->node->name,
				 port_data_mbps(slowest) / 1e3);
	return NULL;
}

/* One cycle through all, so that none is its own image (Sattolo). */
static uint32_t *draw_permutation(uint32_t count, uint64_t *random_state)
{
	uint32_t *image = xcalloc(count, sizeof(*image));

	for (uint32_t i = 1; i < count; i++) {
		uint32_t earlier = random_next(random_state) % i;

		image[i] = image[earlier];
		image[earlier] = i;
	}
	return image;
}

static struct flow *add(struct flows *flows, const struct flow_spec *specs, size_t index,
			struct port *from, struct port *to)
{
	struct flow *flow = &flows->all[flows->count++];

	*flow = (struct flow){ .flows = flows,
			       .from = from,
			       .to = to,
			       .spec = index,
			       .size = specs[index].size,
			       .pkey = specs[index].pkey,
			       .sl = specs[index].sl };
	return flow;
}

static void add_pattern(struct flows *flows, const struct flow_spec *specs, size_t index)
{
	const struct flow_spec *spec = &specs[index];
	uint32_t count = flows->host_count;
	uint32_t *image = spec->pattern == PATTERN_PERMUTATION ?
				  draw_permutation(count, &flows->random_state) :
				  NULL;
	uint64_t shift = spec->pattern == PATTERN_SHIFT ? spec->shift : 1;

	for (uint32_t i = 0; i < count; i++) {
		struct port *from = flows->hosts[i];
		uint32_t target = image ? image[i] : (i + shift) % count;

		if (spec->pattern != PATTERN_INCAST) {
			struct flow *flow = add(flows, specs, index, from, flows->hosts[target]);

			flow->goes_round = spec->pattern == PATTERN_ALLTOALL;
			flow->host = i;
			flow->next_host = target;
		} else if (!is_on_host_of(from, spec->to)) {
			add(flows, specs, index, from, spec->to);
		}
	}
	free(image);
}

void flows_lay_out(struct flows *flows, const struct flow_spec *specs, size_t count)
{
	const struct fabric *fabric = flows->wire->fabric;
	size_t room = 0;

	flows->hosts = xcalloc(fabric->topology->host_count, sizeof(struct port *));
	for (uint32_t host = 0; host < fabric->topology->host_count; host++)
		if ((flows->hosts[flows->host_count] = host_cabled_port(fabric, host)))
			flows->host_count++;
	for (size_t i = 0; i < count; i++)
		room += specs[i].pattern == PATTERN_PAIR ? 1 : flows->host_count;
	flows->all = xcalloc(room, sizeof(*flows->all));
	for (size_t i = 0; i < count; i++) {
		char *problem = shape_problem(fabric, &specs[i]);

		if (problem)
			free(problem);
		else if (specs[i].pattern == PATTERN_PAIR)
			add(flows, specs, i, specs[i].from, specs[i].to);
		else
			add_pattern(flows, specs, i);
	}
}
