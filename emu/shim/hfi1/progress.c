// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * A PIO send is only stores, and a waiting rank only loads. So the library's calls are wrapped to
 * wake the daemon, and to let it have the CPU. This changes when things happen, never what.
 */
#include <errno.h>
#include <sched.h>

#include "emu/shim/errands/wait.h"
#include "emu/shim/hfi1/hfi1.h"

#define PSM2_LIBRARY "libpsm2.so.2"
#define PSM2_INTERNAL_ERR 8

/* Loads only the length: padding comes from the stack, where no copy of the poison may lie. */
static bool has_packet(const struct user_memory *memory)
{
	const volatile uint16_t *head =
		(const void *)memory->pio[memory->credits % USER_PIO_CREDITS];

	return *head & USER_PBC_DWORDS;
}

struct progress {
	enum call_outcome outcome;
	bool attended; /* to a context, which is the one to wait on */
};

static void attend(struct shim_file *file, int fd, void *argument)
{
	struct hfi1_state *state = file->state;
	struct progress *progress = argument;
	bool idle = progress->outcome == BLOCKED || progress->outcome == FOUND_NOTHING;

	if (!hfi1_has_context(state))
		return;

	struct user_hints *hints = &state->memory->hints;

	if (has_packet(state->memory) || hints->holding)
		shim_ring(file);
	hfi1_look_for_removal(file, fd);
	if (hfi1_run_errand(state) || !idle)
		wait_end();
	else if (!progress->attended)
		wait_step(&hints->news, progress->outcome == BLOCKED);
	progress->attended = true;
}

static bool attend_all(enum call_outcome outcome)
{
	struct progress progress = { outcome };
	int saved = errno;

	hfi1_for_each_file(attend, &progress);
	errno = saved;
	return progress.attended;
}

/*
 * MPI polls until nothing is left before it returns what it found. That last poll is no wait: the
 * program is about to act.
 */
void hfi1_after_call(enum call_outcome outcome)
{
	static _Thread_local __attribute__((tls_model("initial-exec"))) enum call_outcome previous;

	attend_all(previous == FOUND_SOMETHING ? NOT_A_POLL : outcome);
	previous = outcome;
}

/* Within a blocking call of the library, this is all that we see. */
SHIM_EXPORT int sched_yield(void)
{
	return !wait_is_yielding() && attend_all(BLOCKED) ? 0 : REAL(sched_yield)();
}

/* The handle is kept, so that the library stays where the cached pointer leads. */
void *hfi1_library_function(void *_Atomic *cache, const char *library, const char *name)
{
	void *function = atomic_load_explicit(cache, memory_order_relaxed), *handle;

	if (likely(function))
		return function;
	handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
	function = dlsym(handle ?: RTLD_NEXT, name);
	*cache = function;
	return function;
}

/* All their parameters are integers or pointers, so only the number matters. */
#define PARAMETERS_1 long a
#define PARAMETERS_2 PARAMETERS_1, long b
#define PARAMETERS_3 PARAMETERS_2, long c
#define PARAMETERS_4 PARAMETERS_3, long d
#define PARAMETERS_5 PARAMETERS_4, long e
#define PARAMETERS_6 PARAMETERS_5, long f
#define PARAMETERS_7 PARAMETERS_6, long g
#define PARAMETERS_8 PARAMETERS_7, long h
#define PARAMETERS_9 PARAMETERS_8, long i
#define ARGUMENTS_1 a
#define ARGUMENTS_2 ARGUMENTS_1, b
#define ARGUMENTS_3 ARGUMENTS_2, c
#define ARGUMENTS_4 ARGUMENTS_3, d
#define ARGUMENTS_5 ARGUMENTS_4, e
#define ARGUMENTS_6 ARGUMENTS_5, f
#define ARGUMENTS_7 ARGUMENTS_6, g
#define ARGUMENTS_8 ARGUMENTS_7, h
#define ARGUMENTS_9 ARGUMENTS_8, i

/* A call that `polls` returns something other than PSM2_OK when it found nothing. */
#define WRAP(name, count, polls)                                                                   \
	SHIM_EXPORT int name(PARAMETERS_##count);                                                  \
	SHIM_EXPORT int name(PARAMETERS_##count)                                                   \
	{                                                                                          \
		int result =                                                                       \
			LIBRARY_CALL(PSM2_LIBRARY, PSM2_INTERNAL_ERR, name, ARGUMENTS_##count);    \
                                                                                                   \
		hfi1_after_call(!(polls) ? NOT_A_POLL : result ? FOUND_NOTHING : FOUND_SOMETHING); \
		return result;                                                                     \
	}

WRAP(psm2_poll, 1, true)
WRAP(psm2_mq_ipeek, 3, true)
WRAP(psm2_mq_ipeek2, 3, true)
WRAP(psm2_mq_iprobe, 4, true)
WRAP(psm2_mq_iprobe2, 5, true)
WRAP(psm2_mq_improbe, 5, true)
WRAP(psm2_mq_improbe2, 6, true)
WRAP(psm2_mq_send, 6, false)
WRAP(psm2_mq_send2, 6, false)
WRAP(psm2_mq_isend, 8, false)
WRAP(psm2_mq_isend2, 8, false)
WRAP(psm2_mq_irecv, 8, false)
WRAP(psm2_mq_irecv2, 9, false)
WRAP(psm2_mq_imrecv, 6, false)
WRAP(psm2_mq_wait, 2, false)
WRAP(psm2_mq_wait2, 2, false)
WRAP(psm2_am_request_short, 9, false)
