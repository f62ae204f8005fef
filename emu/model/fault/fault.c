/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#include "emu/model/fault/fault.h"

#include "emu/common/topo/saved/format.h"
#include "emu/common/words.h"
#include "emu/model/fault/chip.h"

static const struct {
	void (*start)(struct fault *fault);
	void (*stop)(struct fault *fault);
} actions[FAULT_KIND_COUNT] = {
	[FAULT_DROP... FAULT_REORDER] = { packet_fault_start, packet_fault_stop },
	[FAULT_SILENT... FAULT_BUSY] = { agent_fault_update, agent_fault_update },
	[FAULT_FLAP] = { outage_start, outage_stop },
	[FAULT_REBOOT] = { outage_start, outage_stop },
	[FAULT_RAMP] = { ramp_start },
};

static void hear_node(struct node_listener *listener, struct node *node, enum node_event event)
{
	struct faults *faults = container_of(listener, struct faults, listener);

	if (event != NODE_REMOVED)
		return;
	TAILQ_FOREACH_SAFE(fault, &faults->all, link)
		if (fault->node == node)
			fault_delete(fault);
}

struct faults *faults_new(struct fabric *fabric)
{
	struct faults *faults = xcalloc(1, sizeof(*faults));

	faults->fabric = fabric;
	fabric->faults = faults;
	TAILQ_INIT(&faults->all);
	faults->listener.notify = hear_node;
	LIST_INSERT_HEAD(&fabric->node_listeners, &faults->listener, link);
	return faults;
}

void faults_free(struct faults *faults)
{
	LIST_REMOVE(&faults->listener, link);
	faults_clear(faults);
	faults->fabric->faults = NULL;
	free(faults);
}

static char *find_port(struct fault *fault, const char *name)
{
	const struct fabric *fabric = fault->faults->fabric;
	struct topo_end end;
	char *error;

	if (!topology_find_port(fabric->topology, name, &end, &error))
		return error;
	fault->node = fabric->nodes[end.node];
	fault->port = &fault->node->ports[end.port];
	return NULL;
}

static char *find_node(struct fault *fault, const char *name)
{
	const struct fabric *fabric = fault->faults->fabric;
	char *error;
	int index = topology_find_node(fabric->topology, name, &error);

	if (index < 0)
		return error;
	fault->node = fabric->nodes[index];
	if (fault->spec.kind == FAULT_REBOOT && !node_is_switch(fault->node))
		return xasprintf("%s is not a switch", name);
	if (fault->spec.kind == FAULT_ERRNO && node_is_switch(fault->node))
		return xasprintf("%s is a switch, and no program runs there", name);
	return NULL;
}

/* Each fault draws from a stream of its own, so that other traffic does not change what it hits. */
static void seed(struct fault *fault)
{
	fault->random_state = fault_model(fault)->options.seed;
	fault->random_state = random_next(&fault->random_state) ^ fault->id;
}

/* All but its start. One that is resumed may have outlived its cable. */
static struct fault *enter(struct faults *faults, int count, const char *const *words,
			   bool is_resumed, char **error)
{
	struct fault *fault = xcalloc(1, sizeof(*fault));

	fault->faults = faults;
	*error = fault_parse(&fault->spec, count, words);
	if (!*error)
		*error = (fault_is_of_port(fault->spec.kind) ? find_port : find_node)(fault,
										      words[1]);
	if (!*error && fault->port && !fault->port->end->peer && fault->spec.kind != FAULT_RAMP &&
	    !(is_resumed && fault->port->number))
		*error = xasprintf("%s has no cable: 'softhfi show links' lists the ports that do",
				   words[1]);
	if (!*error && faults->count == FAULTS_MAX)
		*error = xasprintf("there are %d faults already: delete some", FAULTS_MAX);
	if (!*error)
		*error = chip_fault_admit(fault);
	if (*error) {
		free(fault);
		return NULL;
	}
	fault->id = ++faults->last_id;
	fault->text = words_join(count - 2, words + 2);
	fault->started = fault_model(fault)->now;
	seed(fault);
	faults->count++;
	TAILQ_INSERT_TAIL(&faults->all, fault, link);
	return fault;
}

static void start(struct fault *fault)
{
	if (actions[fault->spec.kind].start)
		actions[fault->spec.kind].start(fault);
}

struct fault *fault_add(struct faults *faults, int count, const char *const *words, char **error)
{
	struct fault *fault = enter(faults, count, words, false, error);

	if (fault)
		start(fault);
	return fault;
}

char *fault_resume(struct faults *faults, const struct saved_fault *saved)
{
	char target[32], *settings = xstrdup(saved->settings), *rest, *error;
	const char *words[FAULT_MAX_WORDS + 1] = { saved->kind, target };
	int count = 2, length = sprintf(target, "0x%016jx",
					(uintmax_t)faults->fabric->nodes[saved->node]->guid);

	if (saved->port)
		sprintf(target + length, "/%u", saved->port);
	for (char *word = strtok_r(settings, " ", &rest); word && count <= FAULT_MAX_WORDS;
	     word = strtok_r(NULL, " ", &rest))
		words[count++] = word;
	faults->last_id = saved->id - 1;

	struct fault *fault = enter(faults, count, words, true, &error);

	free(settings);
	if (!fault)
		return error;
	fault->seen = saved->seen;
	fault->hits = saved->hits;
	fault->random_state = saved->random;
	fault->started -= saved->age;
	fault->is_down = saved->is_down && fault_is_outage(fault);
	if (fault_is_outage(fault))
		outage_resume(fault, saved->due);
	else if (fault->spec.kind != FAULT_RAMP || !fault_is_spent(fault))
		start(fault);
	return NULL;
}

struct fault *fault_find(const struct faults *faults, uint64_t id)
{
	struct fault *fault;

	TAILQ_FOREACH(fault, &faults->all, link)
		if (fault->id == id)
			break;
	return fault;
}

void fault_delete(struct fault *fault)
{
	TAILQ_REMOVE(&fault->faults->all, fault, link);
	fault->faults->count--;
	if (actions[fault->spec.kind].stop)
		actions[fault->spec.kind].stop(fault);
	timer_stop(fault_model(fault), &fault->timer);
	free(fault->text);
	free(fault);
}

void faults_clear(struct faults *faults)
{
	TAILQ_FOREACH_SAFE(fault, &faults->all, link)
		fault_delete(fault);
}

bool fault_strikes(struct fault *fault)
{
	const uint64_t *value = fault->spec.value;

	if (fault->seen++ < value[KEY_SKIP] || fault_is_spent(fault) ||
	    random_next(&fault->random_state) % CERTAIN >= value[KEY_PROBABILITY])
		return false;
	fault->hits++;
	return true;
}

int faults_errno(struct faults *faults, uint32_t host, const char *device, const char *call)
{
	struct fault *fault;

	TAILQ_FOREACH(fault, &faults->all, link) {
		const struct fault_spec *spec = &fault->spec;

		if (spec->kind == FAULT_ERRNO && node_plan(fault->node)->host == host &&
		    !strcmp(spec->call, call) &&
		    (!fault_has(spec, KEY_DEVICE) || !strcmp(spec->device, device)) &&
		    fault_strikes(fault))
			return spec->value[KEY_ERROR];
	}
	return 0;
}
