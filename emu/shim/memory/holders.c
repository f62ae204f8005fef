// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Telling the devices that hold pages what a call does to them, and making the call. */
#include <unistd.h>

#include "emu/shim/memory/call.h"

struct inquiry {
	const struct page_holder *holder;
	struct memory_change change;
	bool tells, held;
};

static void ask_file(struct shim_file *file, int fd, void *argument)
{
	struct inquiry *inquiry = argument;

	if (!inquiry->holder->holds(file, &inquiry->change))
		return;
	inquiry->held = true;
	if (inquiry->tells)
		shim_call(fd, &(struct shim_call){ inquiry->holder->op, &inquiry->change,
						   sizeof(inquiry->change) });
}

/* The kernel refuses a range that starts inside a page, or wraps. */
static bool ask_holders(struct call *call, enum memory_change_kind kind, uintptr_t start,
			size_t size, bool tells)
{
	uintptr_t page = getpagesize(), end = start + ROUND_UP(size, page);
	struct inquiry inquiry = { .change = { start, end, kind, call->serial }, .tells = tells };

	if (start % page || end <= start)
		return false;
	FOR_EACH_REGISTERED(page_holders, struct page_holder, holder) {
		inquiry.holder = holder;
		shim_for_each_file(holder->device, ask_file, &inquiry);
	}
	return inquiry.held;
}

bool call_is_held(struct call *call, uintptr_t start, size_t size)
{
	return ask_holders(call, MEMORY_LOST, start, size, false);
}

void call_tell(struct call *call, enum memory_change_kind kind, uintptr_t start, size_t size)
{
	call->told |= ask_holders(call, kind, start, size, true);
}

/* The call has failed, so all that it was to lose stays. */
void call_take_back(struct call *call)
{
	if (call->told)
		call_tell(call, MEMORY_KEPT, 0, -(size_t)getpagesize());
}

long call_make(struct call *call)
{
	return call->caller(call->number, call->word);
}

bool call_failed(long result)
{
	return (unsigned long)result >= -4095UL;
}

long call_make_or_take_back(struct call *call)
{
	long result = call_make(call);

	if (call_failed(result))
		call_take_back(call);
	return result;
}

long call_make_losing(struct call *call, uintptr_t start, size_t size)
{
	call_tell(call, MEMORY_LOST, start, size);
	return call_make_or_take_back(call);
}
