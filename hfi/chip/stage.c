// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "hfi/chip/stage.h"

static void end(struct batch *batch)
{
	struct lease *lease = container_of(batch, struct lease, batch);

	if (lease->home)
		*lease->home = NULL;
	if (lease->home && lease->ended)
		lease->ended(lease->lender);
	batch_drop(lease->memory);
	free(lease);
}

void lease_start(struct lease **home, struct batch *memory, const struct stage *stage,
		 void (*ended)(void *lender), void *lender)
{
	struct lease *lease = xmalloc(sizeof(*lease));

	*lease = (struct lease){ home, ended, lender, batch_hold(memory) };
	lease->batch = (struct batch){ 1, end, .wanted_back = true, .stage = stage };
	*home = lease;
}

void lease_abandon(struct lease **home)
{
	if (*home)
		(*home)->home = NULL;
	*home = NULL;
}
