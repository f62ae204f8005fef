// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Congestion control: switches mark packets, and adapters that hear of it pause between theirs. */
#include "mad/sma/congestion.h"
#include "emu/model/timing/internal.h"

#define THRESHOLD_STEPS 16U
#define TIMER_UNIT (1024 * PS_PER_NS)

/* An index into the congestion table for each SL. It falls by one each period of the SL's timer. */
struct throttle {
	uint32_t raised; /* bits */
	struct {
		uint64_t since;
		uint16_t index;
	} sls[SC_COUNT];
};

/* Threshold 15 is a sixteenth of a port's buffer, and 1 is fifteen sixteenths. */
static bool is_congested(const struct lane *lane, const struct marking *marking)
{
	return marking->threshold && lane->bytes > (THRESHOLD_STEPS - marking->threshold) *
							   (BUFFER_SPACE * BUFFER_UNIT) /
							   THRESHOLD_STEPS;
}

bool congestion_marks(struct wire *wire, struct lane *lane, const struct flight *flight)
{
	struct port *port = lane->port->port;
	const struct packet_label *label = &flight->walk.label;
	uint64_t now = agenda_time(&wire->agenda);

	if (!node_is_switch(port->node) || flight->lane == LANE_MANAGEMENT)
		return false;

	struct marking marking = congestion_marking(port);
	bool congested = is_congested(lane, &marking);

	if (lane->congested_since)
		counters_add(wire_counters(wire, lane->port), COUNTER_xmit_time_congestion,
			     flight->lane, flits_between(port, lane->congested_since, now));
	lane->congested_since = congested ? now : 0;
	/* A port that lacked credits is a victim of congestion further on, and not its root. */
	if (!congested || (lane->was_starved && !marking.marks_as_victim) ||
	    flight->entry.size < marking.least_bytes || lane->unmarked++ < marking.rate)
		return false;
	lane->unmarked = 0;
	counters_add(wire_counters(wire, lane->port), COUNTER_mark_fecn, flight->lane, 1);
	congestion_log_mark(port, label->slid, label->dlid, label->sc);
	return true;
}

/* As hfi1's cca_timer_fn() would have by now. */
static void decay(struct throttle *throttle, const struct reaction *reaction, uint8_t sl,
		  uint64_t now)
{
	uint64_t period = reaction->timer * TIMER_UNIT;
	uint64_t steps = period ? (now - throttle->sls[sl].since) / period : UINT16_MAX;
	uint16_t *index = &throttle->sls[sl].index;

	*index -= MIN(steps, (uint16_t)(*index - MIN(*index, reaction->least_index)));
	throttle->sls[sl].since += steps * period;
	if (*index <= reaction->least_index)
		throttle->sls[sl].since = now;
	if (!*index)
		throttle->raised &= ~BIT(sl);
}

/* As hfi1's process_becn(). */
void wire_slow_down(struct wire *wire, struct port *port, uint8_t sc, uint32_t remote_lid)
{
	struct timed_port *timed = wire_port(wire, port);
	uint8_t sl = port->tables->sc_to_sl[sc] % SC_COUNT;
	struct reaction reaction = congestion_reaction(port, sl);

	counters_add(wire_counters(wire, timed), COUNTER_rcv_becn, port_vl_from(port, 0, sc), 1);
	if (!timed->throttle)
		timed->throttle = xcalloc(1, sizeof(*timed->throttle));
	decay(timed->throttle, &reaction, sl, agenda_time(&wire->agenda));

	uint16_t *index = &timed->throttle->sls[sl].index;

	*index = MIN(*index + reaction.increase, reaction.greatest_index);
	timed->throttle->raised |= BIT(sl);
	if (reaction.log_index && *index >= reaction.log_index)
		congestion_log_throttle(port, sl, remote_lid);
}

/* hfi1 has one gap for the whole port: that of the SL with the highest index. */
uint64_t congestion_gap(struct wire *wire, struct timed_port *port, uint64_t duration)
{
	struct throttle *throttle = port->throttle;
	uint16_t highest = 0;

	for (uint32_t sls = throttle->raised; sls; sls &= sls - 1) {
		uint8_t sl = __builtin_ctz(sls);
		struct reaction reaction = congestion_reaction(port->port, sl);

		decay(throttle, &reaction, sl, agenda_time(&wire->agenda));
		highest = MAX(highest, throttle->sls[sl].index);
	}
	return congestion_delay(port->port, highest, duration);
}
