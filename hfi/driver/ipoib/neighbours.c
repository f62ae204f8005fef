// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Neighbours: from an IP address to a link address, and from that to a path. */
#include <errno.h>

#include "hfi/driver/ipoib/state.h"

#define REACHABLE_TIME (30 * NS_PER_S)
#define PATH_TIMEOUT_MS 1000
#define NEIGHBOURS_MAX 16384

/*
 * The wait after each solicitation: 3 s in all, as in Linux. The first are short, since a manager
 * answers a join before it has programmed the switches.
 */
static const unsigned int solicit_ms[] = { 50, 200, 750, 1000, 1000 };

struct ipoib_neighbour {
	struct ip_address address;
	struct ipoib *ipoib;
	bool has_answered;
	bool used; /* since it last answered */
	uint8_t solicitations; /* since then */
	uint8_t link_address[link_address_size];
	struct destination destination;
	struct sa_query query;
	struct timer timer;
	LIST_HEAD(, ipoib_lookup) lookups;
	UT_hash_handle hh;
};

static const uint8_t *gid_of(const struct ipoib_neighbour *neighbour)
{
	return neighbour->link_address + link_address_gid_at;
}

static void forget_path(struct ipoib_neighbour *neighbour)
{
	sa_cancel(&neighbour->query);
	neighbour->destination.known = false;
}

static void solicit(struct ipoib_neighbour *neighbour)
{
	timer_start(ipoib_model(neighbour->ipoib), &neighbour->timer,
		    solicit_ms[neighbour->solicitations++] * NS_PER_MS);
	discovery_solicit(neighbour->ipoib, &neighbour->address);
}

/* One that a lookup waits for starts afresh instead. */
static void forget(struct ipoib_neighbour *neighbour)
{
	struct ipoib *ipoib = neighbour->ipoib;

	forget_path(neighbour);
	destination_flush(ipoib, &neighbour->destination);
	if (!LIST_EMPTY(&neighbour->lookups)) {
		neighbour->solicitations = 0;
		solicit(neighbour);
		return;
	}
	timer_stop(ipoib_model(ipoib), &neighbour->timer);
	HASH_DEL(ipoib->neighbours, neighbour);
	free(neighbour);
}

/* One that is in use is asked again, and meanwhile gets its packets as before. */
static void expire(struct timer *timer)
{
	struct ipoib_neighbour *neighbour = container_of(timer, struct ipoib_neighbour, timer);
	const struct datagram *datagram;

	if (neighbour->used && neighbour->solicitations < ARRAY_SIZE(solicit_ms)) {
		solicit(neighbour);
		return;
	}
	STAILQ_FOREACH(datagram, &neighbour->destination.waiting, link)
		discovery_report_failure(neighbour->ipoib, &neighbour->address, datagram);
	forget(neighbour);
}

/* After a failure, the next packet asks again. */
static void path_found(struct sa_query *query, int error, const uint8_t *record)
{
	struct ipoib_neighbour *neighbour = container_of(query, struct ipoib_neighbour, query);
	struct destination *to = &neighbour->destination;

	to->path = path_unpack(record);
	to->qpn = link_address_qpn(neighbour->link_address);
	to->known = !error && to->path.dlid && to->path.dlid < LID_MULTICAST_BASE;
	destination_flush(neighbour->ipoib, to);
}

static void ask_for_path(struct ipoib_neighbour *neighbour)
{
	struct ipoib *ipoib = neighbour->ipoib;
	struct path wanted = { .pkey = ipoib->pkey };
	uint8_t nothing[SA_RECORD_MAX] = {};
	int error = -ENETDOWN;

	if (!neighbour->has_answered || neighbour->destination.known || neighbour->query.port)
		return;
	memcpy(wanted.sgid, ipoib->address + link_address_gid_at, GID_SIZE);
	memcpy(wanted.dgid, gid_of(neighbour), GID_SIZE);
	if (ipoib->broadcast) {
		wanted.traffic_class = ipoib->broadcast->destination.path.traffic_class;
		error = path_resolve(&neighbour->query, ipoib->port, &wanted, PATH_FOR_DATAGRAMS,
				     PATH_TIMEOUT_MS);
	}
	if (error)
		sa_answer(&neighbour->query, ipoib->port, error, nothing);
}

static struct ipoib_neighbour *find(struct ipoib *ipoib, const struct ip_address *address,
				    bool create)
{
	struct ipoib_neighbour *neighbour;

	HASH_FIND(hh, ipoib->neighbours, address, sizeof(*address), neighbour);
	if (neighbour || !create || HASH_COUNT(ipoib->neighbours) >= NEIGHBOURS_MAX)
		return neighbour;
	neighbour = xmalloc(sizeof(*neighbour));
	*neighbour = (struct ipoib_neighbour){ *address, ipoib, .query.done = path_found,
					       .timer.fire = expire };
	destination_init(&neighbour->destination);
	HASH_ADD(hh, ipoib->neighbours, address, sizeof(*address), neighbour);
	return neighbour;
}

static struct ipoib_neighbour *use(struct ipoib *ipoib, const struct ip_address *address)
{
	struct ipoib_neighbour *neighbour = find(ipoib, address, true);

	if (!neighbour)
		return NULL;
	neighbour->used = true;
	if (!timer_running(&neighbour->timer))
		solicit(neighbour);
	return neighbour;
}

struct destination *neighbour_destination(struct ipoib *ipoib, const struct ip_address *address)
{
	struct ipoib_neighbour *neighbour = use(ipoib, address);

	if (!neighbour)
		return NULL;
	ask_for_path(neighbour);
	return &neighbour->destination;
}

/* If an answer counted as use, two idle hosts would keep asking each other for ever. */
struct destination *neighbour_to_answer(struct ipoib *ipoib, const struct ip_address *address)
{
	struct ipoib_neighbour *neighbour = find(ipoib, address, false);

	if (!neighbour || !neighbour->has_answered)
		return neighbour_destination(ipoib, address);
	ask_for_path(neighbour);
	return &neighbour->destination;
}

static void finish_lookups(struct ipoib_neighbour *neighbour, int error)
{
	for (struct ipoib_lookup *lookup; (lookup = LIST_FIRST(&neighbour->lookups));) {
		ipoib_cancel(lookup);
		lookup->done(lookup, error, gid_of(neighbour));
	}
}

void neighbour_learn(struct ipoib *ipoib, const struct ip_address *address,
		     const uint8_t *link_address, uint32_t lid, bool create)
{
	struct ipoib_neighbour *neighbour = find(ipoib, address, create);

	if (!neighbour)
		return;

	struct destination *to = &neighbour->destination;

	if (memcmp(neighbour->link_address, link_address, link_address_size) != 0 ||
	    (to->known && to->path.dlid >> ipoib->port->lmc != lid >> ipoib->port->lmc))
		forget_path(neighbour);
	memcpy(neighbour->link_address, link_address, link_address_size);
	neighbour->has_answered = true;
	neighbour->used = false;
	neighbour->solicitations = 0;
	timer_start(ipoib_model(ipoib), &neighbour->timer, REACHABLE_TIME);
	if (to->waiting_count)
		ask_for_path(neighbour);
	finish_lookups(neighbour, 0);
}

void neighbours_flush(struct ipoib *ipoib)
{
	struct ipoib_neighbour *neighbour, *next;

	HASH_ITER(hh, ipoib->neighbours, neighbour, next)
		forget(neighbour);
}

void neighbours_close(struct ipoib *ipoib)
{
	for (struct ipoib_neighbour *each = ipoib->neighbours; each; each = each->hh.next)
		finish_lookups(each, -ENODEV);
	neighbours_flush(ipoib);
}

static void give_up(struct timer *timer)
{
	struct ipoib_lookup *lookup = container_of(timer, struct ipoib_lookup, timeout);

	ipoib_cancel(lookup);
	lookup->done(lookup, -ETIMEDOUT, NULL);
}

void ipoib_look_up(struct ipoib *ipoib, struct ipoib_lookup *lookup, const struct ip_address *to,
		   uint32_t timeout_ms)
{
	struct ipoib_neighbour *neighbour;
	struct ip_address hop;

	ipoib_route(ipoib, to, &hop);
	if (ipoib_owns(ipoib, to)) {
		lookup->done(lookup, 0, ipoib->address + link_address_gid_at);
	} else if (!(neighbour = use(ipoib, &hop))) {
		lookup->done(lookup, -ENOBUFS, NULL);
	} else if (neighbour->has_answered) {
		lookup->done(lookup, 0, gid_of(neighbour));
	} else {
		lookup->neighbour = neighbour;
		lookup->timeout.fire = give_up;
		LIST_INSERT_HEAD(&neighbour->lookups, lookup, link);
		timer_start(ipoib_model(ipoib), &lookup->timeout, timeout_ms * NS_PER_MS);
	}
}

void ipoib_cancel(struct ipoib_lookup *lookup)
{
	if (!lookup->neighbour)
		return;
	timer_stop(ipoib_model(lookup->neighbour->ipoib), &lookup->timeout);
	LIST_REMOVE(lookup, link);
	lookup->neighbour = NULL;
}

void ipoib_visit_neighbours(const struct ipoib *ipoib, ipoib_visitor *visit, void *context)
{
	for (const struct ipoib_neighbour *each = ipoib->neighbours; each; each = each->hh.next) {
		const struct destination *to = &each->destination;
		const char *answered = each->solicitations ? "probe" : "reachable";

		visit(ipoib,
		      &(struct ipoib_peer){
			      each->address, each->has_answered ? answered : "incomplete",
			      each->has_answered ? gid_of(each) : NULL,
			      link_address_qpn(each->link_address), to->known ? to->path.dlid : 0 },
		      context);
	}
}
