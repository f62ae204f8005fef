/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The report of `traffic run` as text. */
#include "tools/traffic/report.h"

#include <math.h>

#include "emu/common/row.h"
#include "trace/base/escape.h"

/* How much of a long report is shown. */
#define FLOWS_SHOWN 20
#define PORTS_SHOWN 8
#define HOLDERS_SHOWN 5
#define NAMES_SHOWN 6

struct report {
	struct json_object *flows, *ports;
	/* By "NODE/PORT": each port that holds flows back, with their indices as "held". */
	struct json_object *holders;
	bool in_full;
};

#define for_each_row(rows, row)                                                                 \
	for (size_t row##_index = 0, row##_count = json_object_array_length(rows);              \
	     row##_index < row##_count && (row = json_object_array_get_idx(rows, row##_index)); \
	     row##_index++)

struct time_text time_text(double nanoseconds)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	struct time_text result;
	size_t i = 0;

	for (; nanoseconds >= 999.5 && i + 1 < ARRAY_SIZE(units); i++)
		nanoseconds /= 1000;
	snprintf(result.text, sizeof(result.text), "%.3g %s", nanoseconds, units[i]);
	return result;
}

static double real(struct json_object *row, const char *key)
{
	return json_object_get_double(json_object_object_get(row, key));
}

static size_t length_of(struct json_object *row, const char *key)
{
	struct json_object *list = json_object_object_get(row, key);

	return list ? json_object_array_length(list) : 0;
}

/* Names may hold anything. */
PRINTF_LIKE(1, 2) static void say(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	char *text = xvasprintf(format, arguments);

	va_end(arguments);
	trace_escape(stdout, text, strlen(text));
	free(text);
}

struct ranked {
	struct json_object *row;
	double score;
	size_t index;
};

static int by_score(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;

	if (a->score != b->score)
		return a->score < b->score ? 1 : -1;
	return a->index < b->index ? -1 : 1;
}

/* A new array of the rows with the highest scores. Equal ones keep their order. */
static struct json_object *highest(struct json_object *rows, size_t limit,
				   double (*score)(struct json_object *row))
{
	size_t count = json_object_array_length(rows);
	struct ranked *ranks = xcalloc(count, sizeof(*ranks));
	struct json_object *chosen = json_object_new_array(), *row;

	for_each_row(rows, row)
		ranks[row_index] = (struct ranked){ row, score(row), row_index };
	qsort(ranks, count, sizeof(*ranks), by_score);
	for (size_t i = 0; i < MIN(count, limit); i++)
		json_object_array_add(chosen, json_object_get(ranks[i].row));
	free(ranks);
	return chosen;
}

static size_t limit_of(const struct report *report, size_t usual)
{
	return report->in_full ? SIZE_MAX : usual;
}

static void print_rest(size_t shown, size_t count, const char *what)
{
	if (shown < count)
		printf("... and %zu more %s (--all)\n", count - shown, what);
}

/* Digits after the point, so that a slow flow does not look like a dead one. */
static int decimals(double gbps)
{
	return gbps > 0 && gbps < 10 ? 2 - (int)floor(log10(gbps)) : 1;
}

static void print_summary(struct json_object *whole, struct json_object *flows)
{
	size_t count = json_object_array_length(flows);
	double total = 0, least = INFINITY, most = 0;
	uint64_t dropped = 0;
	struct json_object *flow;

	for_each_row(flows, flow) {
		total += real(flow, "gbps");
		least = MIN(least, real(flow, "gbps"));
		most = MAX(most, real(flow, "gbps"));
		dropped += member_number(flow, "dropped");
	}
	printf("%s simulated: %zu flow%s, %s packets delivered, %ju dropped\n",
	       time_text(real(whole, "simulated_ns")).text, count, count == 1 ? "" : "s",
	       member_text(whole, "packets"), (uintmax_t)dropped);

	double mean = total / (double)MAX(count, 1);

	if (count > 1)
		printf("Gb/s: %.*f in all; each %.*f on average, from %.*f to %.*f\n",
		       decimals(total), total, decimals(mean), mean, decimals(least), least,
		       decimals(most), most);
}

static double shortfall(struct json_object *flow)
{
	return 1 - real(flow, "gbps") / real(flow, "wanted_gbps");
}

static void row_latency(struct json_object *row, const char *key, double nanoseconds)
{
	row_text(row, key, "%s", nanoseconds ? time_text(nanoseconds).text : "");
}

static void print_flows(const struct report *report)
{
	size_t count = json_object_array_length(report->flows);
	struct json_object *table = json_object_new_array(), *flow;
	struct json_object *shown = count > limit_of(report, FLOWS_SHOWN) ?
					    highest(report->flows, FLOWS_SHOWN / 2, shortfall) :
					    json_object_get(report->flows);

	for_each_row(shown, flow) {
		struct json_object *row = row_new(table);
		double gbps = real(flow, "gbps");

		row_text(row, "from", "%s", member_text(flow, "from"));
		row_text(row, "to", "%s", member_text(flow, "to"));
		row_text(row, "gbps", "%.*f", decimals(gbps), gbps);
		row_latency(row, "latency", real(flow, "latency_ns"));
		row_latency(row, "p99", real(flow, "latency_p99_ns"));
		row_number(row, "dropped", member_number(flow, "dropped"));
		row_text(row, "held by", "%s", member_text(flow, "held_by") ?: "");
	}
	putchar('\n');
	print_table(table);
	print_rest(json_object_array_length(shown), count, "flows, which fare no worse");
	json_object_put(shown);
	json_object_put(table);
}

static size_t held_count(struct json_object *port)
{
	return length_of(port, "held");
}

/* Ports that hold flows back come first, then the fullest, and among those the longest waits. */
static double heat(struct json_object *port)
{
	return 1000.0 * (double)held_count(port) + round(100 * real(port, "utilization")) +
	       round(100 * real(port, "waiting")) / 101;
}

static void print_ports(const struct report *report)
{
	struct json_object *shown = highest(report->ports, limit_of(report, PORTS_SHOWN), heat);
	struct json_object *table = json_object_new_array(), *port;

	for_each_row(shown, port) {
		struct json_object *row = row_new(table);

		row_text(row, "port", "%s", member_text(port, "name"));
		row_text(row, "to", "%s", member_text(port, "peer") ?: "");
		row_text(row, "busy", "%.0f%%", 100 * real(port, "utilization"));
		row_text(row, "waiting", "%.0f%%", 100 * real(port, "waiting"));
		row_number(row, "discards", member_number(port, "discards"));
	}
	if (json_object_array_length(table))
		putchar('\n');
	print_table(table);
	print_rest(json_object_array_length(shown), json_object_array_length(report->ports),
		   "ports");
	json_object_put(shown);
	json_object_put(table);
}

static bool contains(struct json_object *indices, struct json_object *index)
{
	struct json_object *each;

	for_each_row(indices, each)
		if (json_object_equal(each, index))
			return true;
	return false;
}

static struct json_object *flow_at(const struct report *report, struct json_object *index)
{
	return json_object_array_get_idx(report->flows, json_object_get_uint64(index));
}

/* Names the flows of `indices` that are not among `except`, if there are any. */
static void print_names(const struct report *report, const char *label, struct json_object *indices,
			struct json_object *except, bool has_more)
{
	size_t count = 0, limit = limit_of(report, NAMES_SHOWN);
	struct json_object *index;

	for_each_row(indices, index) {
		struct json_object *flow = flow_at(report, index);

		if ((!except || !contains(except, index)) && count++ < limit)
			say("%s%s > %s", count == 1 ? label : ", ", member_text(flow, "from"),
			    member_text(flow, "to"));
	}
	if (has_more)
		printf(" and more");
	else if (count > limit)
		printf(" and %zu more", count - limit);
	if (count)
		putchar('\n');
}

static bool has_alltoall(const struct report *report, struct json_object *indices)
{
	struct json_object *index;

	for_each_row(indices, index)
		if (!strcmp(member_text(flow_at(report, index), "to"), "*"))
			return true;
	return false;
}

static void print_holder(const struct report *report, struct json_object *port)
{
	static const char *const verdicts[][2] = {
		{ "link", "is full" },
		{ "credits", "waits for credits" },
		{ "throttled", "marks packets as congested" },
		{ "deadlock", "is in a deadlock" },
		{ "dropped", "drops packets" },
	};
	struct json_object *held = json_object_object_get(port, "held");
	struct json_object *users = json_object_object_get(port, "flows");
	struct json_object *first = flow_at(report, json_object_array_get_idx(held, 0));
	const char *limit = member_text(first, "limit"), *verdict = limit;
	bool has_more = member_number(port, "more_flows"), drops = !strcmp(limit, "dropped");

	for (size_t i = 0; i < ARRAY_SIZE(verdicts); i++)
		if (!strcmp(verdicts[i][0], limit))
			verdict = verdicts[i][1];
	say("%s %s, and holds back %zu flow%s", member_text(port, "name"), verdict,
	    held_count(port), held_count(port) == 1 ? "" : "s");
	if (drops)
		say(": %s (%s)", member_text(first, "drop_meaning"),
		    member_text(first, "drop_reason"));
	putchar('\n');
	if (drops || !users || !strcmp(limit, "deadlock")) {
		print_names(report, "  flows: ", held, NULL, false);
		return;
	}
	print_names(report, "  used by: ", users, NULL, has_more);
	/* Users are found by sampling, which may miss a flow that has many paths. */
	if (!has_more && !has_alltoall(report, held))
		print_names(report, "  victims, which never reach it: ", held, users, false);
}

static double holder_score(struct json_object *port)
{
	return (double)held_count(port);
}

static void print_holders(const struct report *report)
{
	struct json_object *all = json_object_new_array(), *port;

	json_object_object_foreach(report->holders, name, holder) {
		row_text(holder, "name", "%s", name);
		json_object_array_add(all, json_object_get(holder));
	}

	struct json_object *shown = highest(all, limit_of(report, HOLDERS_SHOWN), holder_score);

	if (json_object_array_length(shown))
		putchar('\n');
	for_each_row(shown, port)
		print_holder(report, port);
	print_rest(json_object_array_length(shown), json_object_array_length(all),
		   "ports that hold flows back");
	json_object_put(shown);
	json_object_put(all);
}

static void print_deadlock(struct json_object *whole)
{
	struct json_object *cycle = json_object_object_get(whole, "deadlock"), *step;

	if (!json_object_array_length(cycle))
		return;
	printf("\nDeadlock after %s. Each port waits for credits that the next one's packets hold:\n",
	       time_text(real(whole, "deadlock_ns")).text);
	for_each_row(cycle, step)
		say("%s%s/%s VL%s", step_index ? " > " : "  ", member_text(step, "node"),
		    member_text(step, "port"), member_text(step, "vl"));
	putchar('\n');
}

/* A port may drop packets and never send one, so a holder need not be among the ports. */
static void find_holders(struct report *report)
{
	struct json_object *port, *flow;

	for_each_row(report->ports, port) {
		row_text(port, "name", "%s/%s", member_text(port, "node"),
			 member_text(port, "port"));
		if (json_object_object_get(port, "flows"))
			json_object_object_add(report->holders, member_text(port, "name"),
					       json_object_get(port));
	}
	for_each_row(report->flows, flow) {
		const char *name = member_text(flow, "held_by");

		if (!name)
			continue;
		port = json_object_object_get(report->holders, name);
		if (!port)
			json_object_object_add(report->holders, name,
					       port = json_object_new_object());
		json_object_array_add(json_object_object_get(port, "held") ?:
									     row_array(port, "held"),
				      json_object_new_uint64(flow_index));
	}
}

void report_print(struct json_object *whole, bool in_full)
{
	struct report report = { json_object_object_get(whole, "flows"),
				 json_object_object_get(whole, "ports"), json_object_new_object(),
				 in_full };

	find_holders(&report);
	print_summary(whole, report.flows);
	print_flows(&report);
	print_ports(&report);
	print_holders(&report);
	print_deadlock(whole);
	json_object_put(report.holders);
}
