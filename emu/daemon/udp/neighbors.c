// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/daemon/udp/neighbors.h"

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include "emu/daemon/courtesy.h"
#include "hfi/chip/crc.h"

#define LOOK_PERIOD_NS (2 * NS_PER_MS)

void neighbors_init(struct neighbors *neighbors)
{
	int fd = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
	uint8_t id[64];
	ssize_t size;

	*neighbors = (struct neighbors){ 0 };
	if (fd < 0)
		return;
	size = read(fd, id, sizeof(id));
	neighbors->machine = crc32_add(0, id, MAX(size, 0));
	close(fd);
}

/*
 * Of two parts on one core, the later moves. The first part moves off its client's core instead,
 * so that each hand-over goes to the other core. A part that has since been silent does not count.
 */
static bool should_move(const struct neighbors *neighbors, struct cables *cables)
{
	bool shares = false, follows = false, leads = false;

	for (uint32_t part = 0; part < cables->placement->part_count; part++) {
		struct trunk *trunk = &cables->trunks[part];
		bool near = trunk->peer_core - neighbors->machine < CPU_SETSIZE;

		shares |= part < cables->own && trunk->peer_core == cables->network->core;
		follows |= near && part < cables->own;
		leads |= near && part > cables->own;
		trunk->peer_core = 0;
	}
	return follows ? shares : leads && courtesy_client_is_here();
}

static void leave_cpu(int cpu)
{
	cpu_set_t allowed, others;

	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return;
	others = allowed;
	CPU_CLR(cpu, &others);
	if (!sched_setaffinity(0, sizeof(others), &others))
		sched_setaffinity(0, sizeof(allowed), &allowed);
}

void neighbors_avoid(struct neighbors *neighbors, struct cables *cables, uint64_t now)
{
	int cpu = sched_getcpu();

	if (!neighbors->machine || cpu < 0)
		return;
	cables->network->core = neighbors->machine + cpu;
	if (now < neighbors->next_look)
		return;
	neighbors->next_look = now + LOOK_PERIOD_NS;
	if (should_move(neighbors, cables))
		leave_cpu(cpu);
}
