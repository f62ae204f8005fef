// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* softhfi show qps */
#include "emu/daemon/control/control.h"
#include "hfi/driver/verbs/qp.h"
#include "mad/core/pkey.h"

static void list_qp(struct table *table, const struct qp *qp)
{
	static const char *const types[] = {
		[IBV_QPT_RC] = "RC",
		[IBV_QPT_UC] = "UC",
		[IBV_QPT_UD] = "UD",
	};

	table_row(table);
	table_number(table, "qpn", qp->qpn);
	table_text(table, "type", "%s", types[qp->type]);
	table_text(table, "state", "%s", qp_states[qp->state].name);
	table_number(table, "pid", qp->object.context->pid);
	table_number(table, "sends", qp->sq.head - qp->sq.tail);
	table_number(table, "receives", rq_count(qp->srq ? &qp->srq->rq : &qp->rq));
	table_number(table, "sent", qp->counters.sent);
	table_number(table, "received", qp->counters.received);
	if (qp->attr.port_num)
		table_text(table, "pkey", "0x%04x", pkey_at(qp_port(qp), qp->attr.pkey_index));
	if (qp->address.given.port_num) {
		table_number(table, "peer_lid", qp->address.dlid);
		table_number(table, "peer_qpn", qp->attr.dest_qp_num);
		table_number(table, "sl", qp->address.given.sl);
		table_number(table, "mtu", qp->mtu);
	}
	if (qp->type == IBV_QPT_RC) {
		table_number(table, "timeouts", qp->counters.timeouts);
		table_number(table, "gaps", qp->counters.sequence_errors);
		table_number(table, "rnr_naks", qp->counters.rnr_naks);
	}
}

static void list_qps(struct table *table, struct daemon *daemon, struct node *node)
{
	if (node_is_switch(node))
		return;
	for (const struct qp *qp = NULL; (qp = hfi_next_qp(hfi_of(node), qp));)
		list_qp(table, qp);
}

REGISTER(control_tables, struct control_table, qps) = { "qps", list_qps };
