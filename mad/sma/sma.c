// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The subnet management agent: finds the attribute and runs it over the selected blocks. */
#include <infiniband/umad_sm.h>

#include "mad/core/drop.h"
#include "mad/events/softhfi_mad.h"
#include "mad/sma/attribute.h"
#include "mad/sma/trap.h"

#define ATTRIBUTE_AGGREGATE 0x80
#define AGGREGATE_SEGMENTS_MAX 117
#define IB_DATA_SIZE 64

#define SEGMENT(F, t)             \
	F(t, attribute, 0, 0, 16) \
	F(t, error, 2, 0, 1)      \
	F(t, words, 3, 1, 7)      \
	F(t, modifier, 4, 0, 32)
WIRE_LAYOUT(segment, 8, SEGMENT);

DROP_REASON(reply_by_disabled_port, COUNT, "a Set disabled the port that its reply would leave by");

/* Where an attribute's request lies and its reply goes. */
struct room {
	uint8_t *data;
	size_t capacity;
	size_t used;
	bool refused; /* by the M_Key of another port than the one it arrived at */
};

bool select_any(struct smp *smp)
{
	return true;
}

bool select_port_number(struct smp *smp, uint32_t number)
{
	struct node *node = smp_node(smp);

	if (!node_is_switch(node) && (smp_is_opa(smp) || !number))
		return true;
	if (number > node->port_count)
		return false;
	smp->port = &node->ports[number];
	return true;
}

bool select_range(struct smp *smp, uint32_t first, uint32_t count, uint32_t limit, bool all)
{
	if (!count || first >= limit || count > limit - first ||
	    (all && (!smp->is_set || count > 1)))
		return false;
	smp->block = first;
	smp->count = count;
	smp->repeat = all ? limit - first : 0;
	return true;
}

bool select_opa_ports(struct smp *smp)
{
	const struct node *node = smp_node(smp);
	uint32_t first = modifier_bits(smp, 0, 8);

	if (!node_is_switch(node))
		return modifier_count(smp) == 1;
	smp->by_port = true;
	return select_port_number(smp, first) &&
	       select_range(smp, first, modifier_count(smp), node->port_count + 1,
			    modifier_bits(smp, 8, 1));
}

bool select_ib_port(struct smp *smp)
{
	/* The top bit only says that the manager knows extended speeds. */
	return select_port_number(smp, modifier_bits(smp, 0, 31));
}

static bool in_scope(const struct node *node, enum sma_scope scope)
{
	if (scope == ADAPTERS_AND_ENHANCED_PORT0)
		return !node_is_switch(node) || node->enhanced_port0;
	return scope == ANY_NODE || node_is_switch(node);
}

static const struct sma_form *find_form(const struct smp *smp, uint16_t id)
{
	const struct node *node = smp_node(smp);

	if (!smp_is_opa(smp) && node->model->options.strict && id != UMAD_SM_ATTR_NODE_INFO)
		return NULL;
	FOR_EACH_REGISTERED(sma_attributes, struct sma_attribute, attribute) {
		if (attribute->id != id)
			continue;

		const struct sma_form *form = smp_is_opa(smp) ? &attribute->opa : &attribute->ib;
		bool has_method = smp->is_set ? form->set != NULL : form->get != NULL;

		return has_method && in_scope(node, attribute->scope) ? form : NULL;
	}
	return NULL;
}

static void move_by(struct smp *smp, int blocks)
{
	smp->block += blocks;
	if (smp->by_port)
		smp->port += blocks;
}

static void look(struct smp smp, const struct sma_form *form, uint8_t *data)
{
	smp.only_looks = true;
	memset(data, 0, smp.size);
	if (form->get)
		form->get(&smp, data);
}

/* The trace gets the block as a Get reads it before and after, so it shows what the node took. */
static uint16_t set_block(struct smp *smp, const struct sma_form *form, const uint8_t *data)
{
	const struct trace_task *task = &smp_node(smp)->task;
	const uint8_t *mad = smp->query->mad;
	uint8_t before[MAD_SIZE_OPA], after[MAD_SIZE_OPA];

	if (!trace_enabled(task, mad_change))
		return form->set(smp, data);
	look(*smp, form, before);

	uint16_t status = form->set(smp, data);

	look(*smp, form, after);
	if (!form->get || memcmp(before, after, smp->size) != 0)
		trace(task, mad_change, .tid = mad_tid(mad), .attr_mod = smp->modifier,
		      .block = smp->block, .attr_id = smp->attribute, .status = status,
		      .mgmt_class = mad_class(mad), .class_version = mad_class_version(mad),
		      .method = mad_method(mad), .port = smp->port->number, .before = before,
		      .before_count = form->get ? smp->size : 0, .after = form->get ? after : data,
		      .after_count = smp->size);
	return status;
}

static uint16_t set_blocks(struct smp *smp, const struct sma_form *form, const uint8_t *data,
			   size_t stride)
{
	int count = smp->repeat ? smp->repeat : smp->count;
	uint16_t status = MAD_OK;

	for (int i = 0; i < count; i++, move_by(smp, 1))
		status |= set_block(smp, form, smp->repeat ? data : data + i * stride);
	move_by(smp, -count);
	return status;
}

static uint16_t run_attribute(const struct mad_query *query, uint16_t id, uint32_t modifier,
			      struct room *room)
{
	struct smp smp = {
		.query = query,
		.attribute = id,
		.modifier = modifier,
		.is_set = mad_method(query->mad) == UMAD_METHOD_SET,
		.port = query->port,
		.count = 1,
	};
	const struct sma_form *form = find_form(&smp, id);

	if (!form)
		return MAD_UNSUPPORTED;
	smp.size = form->size;
	if (form->select ? !form->select(&smp) : modifier)
		return MAD_INVALID;

	/* Blocks start on multiples of 8 bytes, except those that are smaller still. */
	size_t stride = smp.size > 8 ? ROUND_UP(smp.size, 8) : smp.size;
	size_t length = (smp.count - 1) * stride + smp.size;

	if (length > room->capacity)
		return MAD_INVALID;
	room->refused = end_port(smp.port) != query->port && !mkey_admits(smp.port, query);
	if (room->refused)
		return MAD_INVALID;

	uint16_t status = smp.is_set ? set_blocks(&smp, form, room->data, stride) : MAD_OK;

	if (status && smp_is_for_hfi1(&smp) && !form->shows_when_refused)
		return status;
	room->used = length;
	if (!form->get)
		return status;
	memset(room->data, 0, MIN(ROUND_UP(length, 8), room->capacity));
	if (form->is_absent && form->is_absent(smp.port))
		return status | MAD_UNSUPPORTED;
	for (uint32_t i = 0; i < smp.count; i++, move_by(&smp, 1))
		form->get(&smp, room->data + i * stride);
	return status;
}

/* Stops at the first segment that fails, which is the last of the reply. */
static uint16_t run_aggregate(const struct mad_query *query, struct room *room)
{
	unsigned int count = mad_modifier(query->mad) & 0xff;

	if (!count || count > AGGREGATE_SEGMENTS_MAX)
		return MAD_INVALID;
	while (count--) {
		uint8_t *segment = room->data + room->used;
		size_t left = room->capacity - room->used;

		if (left < segment_size || left - segment_size < segment_words(segment) * 8)
			return MAD_INVALID;

		struct room part = { segment + segment_size, segment_words(segment) * 8 };

		if (mad_method(query->mad) == UMAD_METHOD_GET)
			memset(part.data, 0, part.capacity);

		uint16_t status = run_attribute(query, segment_attribute(segment),
						segment_modifier(segment), &part);

		room->used += segment_size + part.capacity;
		segment_set_error(segment, status != MAD_OK);
		if (status)
			return status;
	}
	return MAD_OK;
}

static enum mad_verdict reply(struct mad_query *query, uint16_t status, size_t data_length)
{
	mad_make_response(query->mad, status);
	if (mad_is_opa(query->mad))
		query->length = smp_data_offset(query->mad) + data_length;
	return MAD_REPLY;
}

static enum mad_verdict answer(struct mad_query *query)
{
	uint8_t *mad = query->mad;
	size_t offset = smp_data_offset(mad);
	struct room room = { mad + offset, mad_is_opa(mad) ? MAD_SIZE_OPA - offset : IB_DATA_SIZE };
	uint16_t status;

	if (mad_is_opa(mad) && mad_attribute(mad) == ATTRIBUTE_AGGREGATE)
		status = run_aggregate(query, &room);
	else
		status = run_attribute(query, mad_attribute(mad), mad_modifier(mad), &room);
	if (room.refused)
		return MAD_CONSUMED;
	if (!query->local && query->arrival->phys_state == PHYS_DISABLED) {
		port_drop(query->arrival, &drop_reply_by_disabled_port, query->port->lid,
			  query->from->lid);
		return MAD_CONSUMED;
	}
	return reply(query, status, room.used);
}

static bool is_for_manager(const struct mad_query *query)
{
	return mad_attribute(query->mad) == UMAD_SM_ATTR_SM_INFO &&
	       query->port->capabilities & PORT_CAP_IS_SM &&
	       (mad_is_opa(query->mad) || !query->port->node->model->options.strict);
}

enum mad_verdict sma_respond(struct mad_query *query)
{
	uint8_t method = mad_method(query->mad);

	if (method & UMAD_METHOD_RESP_MASK || method == UMAD_METHOD_TRAP ||
	    method == UMAD_METHOD_REPORT)
		return MAD_PASS;
	/* In both dialects the class version equals the base version. */
	if (mad_class_version(query->mad) != mad_base_version(query->mad))
		return reply(query, UMAD_STATUS_BAD_VERSION, 0);
	if (method != UMAD_METHOD_GET && method != UMAD_METHOD_SET &&
	    method != UMAD_METHOD_TRAP_REPRESS)
		return reply(query, UMAD_STATUS_METHOD_NOT_SUPPORTED, 0);
	if (!mkey_admits(query->port, query))
		return MAD_CONSUMED;
	if (method == UMAD_METHOD_TRAP_REPRESS) {
		trap_repress(query->port, query->mad);
		return MAD_CONSUMED;
	}
	return is_for_manager(query) ? MAD_PASS : answer(query);
}
