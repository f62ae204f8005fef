// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/daemon/udp/neighbors.h"

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include "emu/dev/errands/threads.h"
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

/* Goes to a CPU, or to any other one, and may then run anywhere again. */
static void move(int cpu, bool onto)
{
	cpu_set_t allowed, wanted;

	if (cpu < 0 || cpu >= CPU_SETSIZE || onto == (cpu == sched_getcpu()) ||
	    sched_getaffinity(0, sizeof(allowed), &allowed) || !CPU_ISSET(cpu, &allowed))
		return;
	CPU_ZERO(&wanted);
	CPU_SET(cpu, &wanted);
	if (!onto)
		CPU_XOR(&wanted, &wanted, &allowed);
	if (!sched_setaffinity(0, sizeof(wanted), &wanted))
		sched_setaffinity(0, sizeof(allowed), &allowed);
}

void neighbors_avoid(struct neighbors *neighbors, struct cables *cables, bool bulk, uint64_t now)
{
	bool shares = false, follows = false, leads = false;
	int cpu = sched_getcpu();

	if (!neighbors->machine || cpu < 0)
		return;
	cables->network->core = neighbors->machine + cpu;
	neighbors->saw_bulk |= bulk;
	if (now < neighbors->next_look)
		return;
	neighbors->next_look = now + LOOK_PERIOD_NS;
	for (uint32_t part = 0; part < cables->placement->part_count; part++) {
		struct trunk *trunk = &cables->trunks[part];
		bool near = trunk->peer_core - neighbors->machine < CPU_SETSIZE;

		shares |= part < cables->own && trunk->peer_core == cables->network->core;
		follows |= near && part < cables->own;
		leads |= near && part > cables->own;
		trunk->peer_core = 0; /* a part that is then silent no longer counts */
	}
	if (shares)
		move(cpu, false);
	else if (leads && !follows)
		move(news_latest_cpu(), neighbors->saw_bulk);
	neighbors->saw_bulk = false;
}
