/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Graphviz would shuffle a level's switches, and takes minutes over a large tree. */
#include <math.h>

#include "tools/topo/picture.h"

/* A level with more boxes than this reads better as a column. */
#define MAX_BOXES_IN_ROW 8
#define BOX_GAP 8.0
#define FAN_GAP 110.0 /* between a switch's two columns of adapters, for their lines */
#define FAN_ROW (BOX_HEIGHT + BOX_GAP / 2)
#define LEVEL_GAP 110.0
#define MAX_LEVEL_GAP 700.0
#define PARALLEL_GAP 18.0
#define NO_SWITCH UINT32_MAX

struct plan {
	struct picture *picture;
	uint32_t *switch_of; /* by node: the one that an adapter is drawn under */
	uint32_t *switches, switch_count; /* by level, then by name */
	uint32_t *adapters, adapter_count; /* in the order of their switches, then by name */
	bool sideways; /* levels are columns, with the top one on the left */
	bool fans; /* a switch's adapters are in two columns below it */
	double widest; /* of all boxes */
};

static bool is_flat(const struct picture *picture, const struct edge *edge)
{
	return box_at(picture, edge->upper)->level == box_at(picture, edge->lower)->level;
}

/* Levels suit a tree. Where most links between switches stay in one level, as in a torus, not. */
static bool is_mesh(const struct picture *picture)
{
	uint32_t flat = 0, all = 0;

	for (const struct edge *edge = picture->edges; edge < picture->edges + picture->edge_count;
	     edge++) {
		if (box_at(picture, edge->lower)->level) {
			all++;
			flat += is_flat(picture, edge);
		}
	}
	return flat > 3 && 2 * flat > all;
}

static int compare_boxes(const struct picture *picture, uint32_t a, uint32_t b)
{
	const struct box *one = &picture->boxes[a], *other = &picture->boxes[b];

	if (one->level != other->level)
		return one->level < other->level ? -1 : 1;
	return strverscmp(one->text, other->text) ?: (a > b) - (a < b);
}

static int in_order(const void *a, const void *b, void *context)
{
	const struct plan *plan = context;
	uint32_t one = *(const uint32_t *)a, other = *(const uint32_t *)b;
	uint32_t first = plan->switch_of[one], second = plan->switch_of[other];

	if (first == second)
		return compare_boxes(plan->picture, one, other);
	if (first == NO_SWITCH || second == NO_SWITCH)
		return first == NO_SWITCH ? 1 : -1;
	return compare_boxes(plan->picture, first, second);
}

static void sort_boxes(struct plan *plan)
{
	const struct picture *picture = plan->picture;

	for (uint32_t i = 0; i < picture->topology->node_count; i++) {
		plan->switch_of[i] = NO_SWITCH;
		if (picture->boxes[i].drawn_as != i)
			continue;
		plan->widest = MAX(plan->widest, picture->boxes[i].width);
		if (picture->boxes[i].level)
			plan->switches[plan->switch_count++] = i;
		else
			plan->adapters[plan->adapter_count++] = i;
	}
	for (uint32_t i = picture->edge_count; i--;) {
		const struct edge *edge = &picture->edges[i];

		if (!box_at(picture, edge->lower)->level && !is_flat(picture, edge))
			plan->switch_of[box_at(picture, edge->lower)->drawn_as] = edge->upper.node;
	}
	qsort_r(plan->switches, plan->switch_count, sizeof(uint32_t), in_order, plan);
	qsort_r(plan->adapters, plan->adapter_count, sizeof(uint32_t), in_order, plan);
}

static struct box *switch_box(const struct plan *plan, uint32_t place)
{
	return &plan->picture->boxes[plan->switches[place]];
}

static uint32_t end_of_level(const struct plan *plan, uint32_t first)
{
	uint32_t end = first;

	while (end < plan->switch_count &&
	       switch_box(plan, end)->level == switch_box(plan, first)->level)
		end++;
	return end;
}

/* Until turn(), x runs along a level and y across the levels. */
static double room_for(const struct plan *plan, const struct box *box)
{
	return (plan->sideways ? BOX_HEIGHT : box->width) + BOX_GAP;
}

static double depth_of(const struct plan *plan, const struct box *box)
{
	return plan->sideways ? box->width : BOX_HEIGHT;
}

/* Places the adapters of one switch from `start` on, in at least `least` room. Returns the room. */
static double place_adapters(const struct plan *plan, uint32_t sw, uint32_t *next, double start,
			     double least)
{
	struct box *boxes = plan->picture->boxes;
	const uint32_t *adapters = plan->adapters + *next;
	uint32_t count = 0;
	double each = 0;

	for (; *next < plan->adapter_count && plan->switch_of[adapters[count]] == sw; ++*next)
		each = fmax(each, room_for(plan, &boxes[adapters[count++]]));

	bool fan = plan->fans && count > 1;
	uint32_t rows = DIV_ROUND_UP(count, 2);
	double room = MAX(fan ? 2 * each + FAN_GAP + BOX_GAP : count * each, least);

	for (uint32_t i = 0; i < count; i++) {
		struct box *box = &boxes[adapters[i]];
		double side = i < rows ? -1 : 1;

		box->centre.x = start + room / 2;
		if (fan) {
			box->centre.x += side * (FAN_GAP + box->width) / 2;
			box->centre.y = -(double)(i % rows) * FAN_ROW;
			box->inlet = (struct point){ -side * box->width / 2, 0 };
		} else {
			box->centre.x += (i - (count - 1) / 2.0) * each;
			box->centre.y = -depth_of(plan, box) / 2;
		}
	}
	return room;
}

/* Each leaf stands over its adapters. Those of other switches follow. Returns the length. */
static double place_leaves(const struct plan *plan, uint32_t leaves, double height)
{
	uint32_t next = 0;
	double length = 0;

	for (uint32_t i = 0; i < leaves; i++) {
		struct box *leaf = switch_box(plan, i);
		double room = place_adapters(plan, plan->switches[i], &next, length,
					     room_for(plan, leaf));

		leaf->centre = (struct point){ length + room / 2, height };
		length += room;
	}
	while (next < plan->adapter_count)
		length += place_adapters(plan, plan->switch_of[plan->adapters[next]], &next, length,
					 0);
	return length;
}

static void place_levels(const struct plan *plan)
{
	uint32_t leaves = end_of_level(plan, 0);
	double depth = plan->sideways ? plan->widest : BOX_HEIGHT, height = LEVEL_GAP + depth / 2;
	double length = place_leaves(plan, leaves, height);

	for (uint32_t first = leaves, end; first < plan->switch_count; first = end) {
		end = end_of_level(plan, first);

		double step = length / (end - first);

		for (uint32_t i = first; i < end; i++)
			step = MAX(step, room_for(plan, switch_box(plan, i)));
		height += depth +
			  MIN(MAX(length / (plan->sideways ? 2 : 5), LEVEL_GAP), MAX_LEVEL_GAP);
		for (uint32_t i = first; i < end; i++)
			switch_box(plan, i)->centre =
				(struct point){ length / 2 + (i - (first + end - 1) / 2.0) * step,
						height };
	}
}

static struct point between(struct point from, struct point to, double share)
{
	return (struct point){ from.x + share * (to.x - from.x), from.y + share * (to.y - from.y) };
}

static struct point top_of(const struct plan *plan, const struct box *box)
{
	return (struct point){ box->centre.x, box->centre.y + depth_of(plan, box) / 2 };
}

/* To the left and to the right of the straight line in turn, and ever further. */
static struct point bow(struct point from, struct point to, uint32_t parallel)
{
	uint32_t steps = DIV_ROUND_UP(parallel, 2);
	double scale = (parallel % 2 ? PARALLEL_GAP : -PARALLEL_GAP) * steps /
		       hypot(to.x - from.x, to.y - from.y);

	return (struct point){ scale * (from.y - to.y), scale * (to.x - from.x) };
}

/* A line within a level arches over it, and parallel lines bow apart. */
static void place_edge(const struct plan *plan, struct edge *edge)
{
	const struct box *upper = box_at(plan->picture, edge->upper),
			 *lower = box_at(plan->picture, edge->lower);
	struct point from = top_of(plan, upper), to = top_of(plan, lower), bend = { 0 };
	double share = 0.5;

	if (is_flat(plan->picture, edge)) {
		bend.y = 2 * PARALLEL_GAP * (1 + edge->parallel) + fabs(from.x - to.x) / 10;
	} else {
		from.y -= depth_of(plan, upper);
		bend = bow(from, to, edge->parallel);
		/* Lines cross half way, so their labels would meet there. */
		share = edge->parallel % 2 ? 0.35 : lower->level ? 0.65 : 0.8;
	}
	if (lower->inlet.x)
		to = (struct point){ lower->centre.x + lower->inlet.x, lower->centre.y };
	edge->curve[0] = from;
	edge->curve[3] = to;
	for (int i = 1; i <= 2; i++) {
		edge->curve[i] = between(from, to, i / 3.0);
		edge->curve[i].x += bend.x;
		edge->curve[i].y += bend.y;
	}
	edge->label = between(from, to, share);
	/* The two columns of a fan share its gap, so their labels take turns. */
	if (lower->inlet.x)
		edge->label = (struct point){ to.x + (from.x - to.x) * 0.8,
					      to.y + copysign(FAN_ROW / 4, lower->inlet.x) };
	edge->label.x += 0.75 * bend.x;
	edge->label.y += 0.75 * bend.y;
}

static void turn(struct point *point)
{
	*point = (struct point){ -point->y, -point->x };
}

static void turn_all(struct picture *picture)
{
	for (uint32_t i = 0; i < picture->topology->node_count; i++)
		turn(&picture->boxes[i].centre);
	for (struct edge *edge = picture->edges; edge < picture->edges + picture->edge_count;
	     edge++) {
		turn(&edge->label);
		for (size_t i = 0; i < ARRAY_SIZE(edge->curve); i++)
			turn(&edge->curve[i]);
	}
}

bool picture_place(struct picture *picture)
{
	if (is_mesh(picture))
		return false;

	uint32_t count = picture->topology->node_count;
	struct plan plan = {
		.picture = picture,
		.switch_of = xcalloc(count, sizeof(uint32_t)),
		.switches = xcalloc(count, sizeof(uint32_t)),
		.adapters = xcalloc(count, sizeof(uint32_t)),
	};

	sort_boxes(&plan);
	plan.sideways = end_of_level(&plan, 0) > MAX_BOXES_IN_ROW;
	plan.fans = !plan.sideways && plan.adapter_count > MAX_BOXES_IN_ROW;
	place_levels(&plan);
	for (uint32_t i = 0; i < picture->edge_count; i++)
		place_edge(&plan, &picture->edges[i]);
	if (plan.sideways)
		turn_all(picture);
	free(plan.switch_of);
	free(plan.switches);
	free(plan.adapters);
	return true;
}
