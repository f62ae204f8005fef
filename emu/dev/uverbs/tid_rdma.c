// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Turning TID RDMA on: for the fabric, or for one adapter. */
#include "emu/daemon/control/control.h"
#include "emu/daemon/daemon.h"
#include "emu/model/fabric/fabric.h"
#include "hfi/driver/verbs/device.h"

static int start(struct daemon *daemon)
{
	daemon->fabric->model.options.tid_rdma = options_get(&daemon->options, "tid-rdma");
	return 0;
}

DAEMON_HOOK(tid_rdma) = { PHASE_NODES, start };

static void set_for_adapter(const struct setting *setting)
{
	bool on;

	if (setting_bool(setting, &on))
		verbs_of(hfi_of(setting->node))->tid_rdma = on;
}

REGISTER(control_keys, struct control_key, tid_rdma) = {
	.name = "tid_rdma",
	.values = "on|off",
	.help = "whether the adapter's new queue pairs offer TID RDMA",
	.set = set_for_adapter,
	.of_adapter = true,
};
