// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "tools/trace/mads.h"

#include <ctype.h>

#include "emu/common/text.h"
#include "mad/events/compact.h"
#include "mad/events/names.h"
#include "trace/base/nearest.h"

struct wanted {
	const struct criterion *criterion;
	const char *name; /* NULL for a number */
	uint64_t number;
};

struct mad_choice {
	struct mad_follower *follower;
	size_t count;
	struct wanted wanted[];
};

static bool is_called(const struct wanted *wanted, const char *name)
{
	return wanted->name && name && !strcasecmp(wanted->name, name);
}

static bool has_number(const struct wanted *wanted, uint64_t number)
{
	return !wanted->name && wanted->number == number;
}

static bool has_class(const struct wanted *wanted, const struct mad_summary *mad)
{
	return has_number(wanted, mad->class) || is_called(wanted, mad_class_name(mad->class));
}

static bool has_attribute(const struct wanted *wanted, const struct mad_summary *mad)
{
	return has_number(wanted, mad->attribute) ||
	       is_called(wanted,
			 mad_attribute_name(mad->class, mad->class_version, mad->attribute));
}

/* The kernel puts the agent's number in the upper half, so a program's log may differ there. */
static bool has_tid(const struct wanted *wanted, const struct mad_summary *mad)
{
	return (uint32_t)wanted->number == (uint32_t)mad->tid;
}

static bool has_status(const struct wanted *wanted, const struct mad_summary *mad)
{
	if (mad->timed_out)
		return wanted->name;
	return has_number(wanted, mad_summary_status(mad)) ||
	       (is_called(wanted, "error") && mad_summary_status(mad));
}

static void offer(struct nearest *nearest, const char *name)
{
	if (name)
		nearest_offer(nearest, name);
}

static void offer_classes(struct nearest *nearest)
{
	for (unsigned int class = 0; class <= UINT8_MAX; class ++)
		offer(nearest, mad_class_name(class));
}

/* The versions are InfiniBand's and Omni-Path's. No attribute above 0xff has a name. */
static void offer_attributes(struct nearest *nearest)
{
	for (unsigned int class = 0; class <= UINT8_MAX; class ++) {
		for (unsigned int id = 0; mad_class_name(class) && id <= UINT8_MAX; id++) {
			offer(nearest, mad_attribute_name(class, 1, id));
			offer(nearest, mad_attribute_name(class, 0x80, id));
		}
	}
}

static void offer_statuses(struct nearest *nearest)
{
	offer(nearest, "error");
	offer(nearest, "timeout");
}

static const struct criterion {
	const char *option;
	uint64_t max;
	bool (*holds)(const struct wanted *wanted, const struct mad_summary *mad);
	void (*offer_names)(struct nearest *nearest);
} criteria[] = {
	{ "class", UINT8_MAX, has_class, offer_classes },
	{ "attribute", UINT16_MAX, has_attribute, offer_attributes },
	{ "tid", UINT64_MAX, has_tid },
	{ "status", UINT16_MAX, has_status, offer_statuses },
};

static int read_wanted(struct wanted *wanted, const struct criterion *criterion, const char *text)
{
	struct nearest nearest = { text, strlen(text) };

	*wanted = (struct wanted){ criterion };
	if (criterion->offer_names && !isdigit((unsigned char)*text)) {
		criterion->offer_names(&nearest);
		wanted->name = text;
		if (is_called(wanted, nearest.best))
			return STATUS_OK;
		return fail(STATUS_BAD_INPUT, "no %s is called '%s'; did you mean '%s'?",
			    criterion->option, text, nearest.best ?: "");
	}
	if (number_from_text(text, criterion->max, &wanted->number))
		return STATUS_OK;
	return fail(STATUS_BAD_INPUT, "--%s takes a number from 0 to %#jx, not '%s'",
		    criterion->option, (uintmax_t)criterion->max, text);
}

int mad_choice_read(const struct call *call, struct mad_choice **result)
{
	struct mad_choice *choice =
		xcalloc(1, sizeof(*choice) + call->options.count * sizeof(*choice->wanted));
	int status = STATUS_OK;
	const char *text;

	for (size_t i = 0; i < ARRAY_SIZE(criteria); i++)
		for (int use = 0; !status && (text = option_nth(call, criteria[i].option, use));
		     use++)
			status = read_wanted(&choice->wanted[choice->count++], &criteria[i], text);
	if (status || !choice->count) {
		free(choice);
		return status;
	}
	choice->follower = mad_follower_new();
	*result = choice;
	return STATUS_OK;
}

void mad_choice_free(struct mad_choice *choice)
{
	if (choice)
		mad_follower_free(choice->follower);
	free(choice);
}

/* Each option that was given must hold, with any one of its values. */
bool mad_choice_takes(struct mad_choice *choice, const struct trace_record *record)
{
	const struct mad_summary *mad = mad_follow(choice->follower, record);
	unsigned int asked = 0, met = 0;

	for (size_t i = 0; mad && i < choice->count; i++) {
		const struct wanted *wanted = &choice->wanted[i];

		asked |= BIT(wanted->criterion - criteria);
		if (wanted->criterion->holds(wanted, mad))
			met |= BIT(wanted->criterion - criteria);
	}
	return mad && met == asked;
}
