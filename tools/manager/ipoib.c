// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* IPoIB in `up`: the broadcast group's MTU, and waiting until IP would cross the fabric. */
#include "tools/manager/ipoib.h"

#include "tools/core/client.h"
#include "tools/core/lifecycle.h"
#include "tools/manager/manager.h"
#include "trace/base/monotonic.h"

#define POLL_MS 20
#define OPENSM_IPOIB_MTU_MAX 4092
#define PATIENCE_NS (5 * NS_PER_S) /* without progress */

unsigned int broadcast_mtu(void)
{
	struct json_object *answer;
	unsigned int mtu = request_send(request_new("ipoib-mtu", NULL), &answer) ?
				   0 :
				   member_number(answer, "mtu");

	json_object_put(answer);
	return mtu;
}

static int count_waiting(uint64_t *waiting)
{
	struct json_object *progress;
	int status = request_send(request_new("ipoib-progress", NULL), &progress);

	*waiting = status ? 0 : member_number(progress, "waiting");
	json_object_put(progress);
	return status;
}

static int await(const struct call *call)
{
	uint64_t waiting, least = UINT64_MAX, deadline = 0;
	int status;

	if (!option(call, "cluster") && !option(call, "guest"))
		return STATUS_OK;
	while (!(status = count_waiting(&waiting)) && waiting) {
		if (waiting < least)
			deadline = monotonic_ns() + PATIENCE_NS;
		least = MIN(least, waiting);
		if (monotonic_ns() > deadline) {
			warning("%ju IPoIB interfaces have found no broadcast group; see `softhfi show ipoib`",
				(uintmax_t)waiting);
			break;
		}

		int interruption = wait_or_signal(-1, POLL_MS);

		if (interruption)
			return 128 + interruption;
	}
	return status;
}

static int check(const struct call *call)
{
	uint64_t mtu = options_number(&call->options, "ipoib-mtu", 0);

	if (mtu > OPENSM_IPOIB_MTU_MAX && manager_named(option(call, "sm")) == &opensm)
		return fail(STATUS_BAD_INPUT,
			    "opensm's groups end at --ipoib-mtu %d; opafm's do not",
			    OPENSM_IPOIB_MTU_MAX);
	if (mtu && option(call, "sm-config") && manager_named(option(call, "sm")) == &opafm)
		return fail(STATUS_BAD_INPUT, "with --sm-config, the MTU is that of the file's "
					      "MulticastGroup; leave --ipoib-mtu out");
	return STATUS_OK;
}

REGISTER(start_hooks, struct start_hook, ipoib) = { .check = check, .await = await };
