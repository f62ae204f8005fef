// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* What an hfi1 says of itself and of its port. */
#include "emu/dev/uverbs/uverbs.h"

void uverbs_describe_device(const struct node *node, struct ib_uverbs_query_device_resp *answer)
{
	*answer = (struct ib_uverbs_query_device_resp){
		.fw_ver = (uint64_t)HFI_FIRMWARE_MAJOR << 32 | HFI_FIRMWARE_MINOR << 16,
		.node_guid = htobe64(node->guid),
		.sys_image_guid = htobe64(node->system_guid),
		.max_mr_size = UINT64_MAX,
		.page_size_cap = ADAPTER_PAGE,
		.vendor_id = node->guid >> 40,
		.vendor_part_id = HFI_PART_ID,
		.hw_ver = HFI_REVISION,
		.max_qp = MAX_QPS,
		.max_qp_wr = MAX_QP_REQUESTS,
		.device_cap_flags = IBV_DEVICE_BAD_PKEY_CNTR | IBV_DEVICE_BAD_QKEY_CNTR |
				    IBV_DEVICE_SHUTDOWN_PORT | IBV_DEVICE_PORT_ACTIVE_EVENT |
				    IBV_DEVICE_SYS_IMAGE_GUID | IBV_DEVICE_RC_RNR_NAK_GEN |
				    IBV_DEVICE_SRQ_RESIZE | IBV_DEVICE_MEM_MGT_EXTENSIONS,
		.max_sge = MAX_QP_SGES,
		.max_sge_rd = MAX_QP_SGES,
		.max_cq = MAX_CQS,
		.max_cqe = MAX_CQ_ENTRIES,
		.max_mr = MAX_MRS,
		.max_pd = MAX_PDS,
		.max_qp_rd_atom = MAX_FETCHES_IN,
		.max_qp_init_rd_atom = MAX_FETCHES_OUT,
		.atomic_cap = IBV_ATOMIC_GLOB,
		.max_mcast_grp = MAX_GROUPS,
		.max_mcast_qp_attach = MAX_GROUP_MEMBERS,
		.max_total_mcast_qp_attach = MAX_GROUPS * MAX_GROUP_MEMBERS,
		.max_ah = MAX_AHS,
		.max_srq = MAX_SRQS,
		.max_srq_wr = MAX_SRQ_REQUESTS,
		.max_srq_sge = MAX_SRQ_SGES,
		.max_pkeys = PKEYS_ADAPTER,
		.phys_port_cnt = node->port_count,
	};
}

/* The field has 16 bits. An extended LID is found in the GID at index 1 instead. */
static uint16_t visible_lid(uint32_t lid)
{
	return lid < LID16_MULTICAST_BASE ? lid : 0;
}

/* That of the roomiest data VL. Verbs have no name for more than 4096 bytes. */
static enum ibv_mtu active_mtu(const struct port *port)
{
	int bytes = 0;

	for (int vl = 0; vl < DATA_VLS; vl++)
		bytes = MAX(bytes, port->tables->vl_mtu[vl]);
	return bytes ? MIN(mtu_code(MAX(bytes, 256)), IBV_MTU_4096) : IBV_MTU_4096;
}

/* The driver knows Omni-Path's two speeds; the others are for topologies from InfiniBand. */
static uint8_t active_speed(const struct port *port)
{
	static const uint32_t lane_mbps[] = { 2500, 5000, 10000, 10313, 14063, 25782, 53125 };
	size_t step = 0;

	while (step < ARRAY_SIZE(lane_mbps) && port->active.lane_mbps > lane_mbps[step])
		step++;
	return port->active.lane_mbps ? BIT(step) : 0;
}

void uverbs_describe_port(const struct port *port, struct ib_uverbs_query_port_resp *answer)
{
	enum {
		WIDTH_1X = 1,
		WIDTH_4X = 2
	};

	*answer = (struct ib_uverbs_query_port_resp){
		.port_cap_flags = port->capabilities,
		.max_msg_sz = MAX_MESSAGE,
		.bad_pkey_cntr = port_violations(port, VIOLATION_PKEY),
		.qkey_viol_cntr = port_violations(port, VIOLATION_QKEY),
		.gid_tbl_len = GIDS_PER_PORT,
		.pkey_tbl_len = PKEYS_ADAPTER,
		.lid = visible_lid(port->lid),
		.sm_lid = visible_lid(port->sm_lid),
		.state = port->state,
		.max_mtu = IBV_MTU_4096,
		.active_mtu = active_mtu(port),
		.lmc = port->lmc,
		.max_vl_num = DATA_VLS, /* the driver gives a count where a code belongs */
		.sm_sl = port->sm_sl,
		.subnet_timeout = port->tables->subnet_timeout,
		.active_width = port->active.lanes && port->active.lanes < 4 ? WIDTH_1X : WIDTH_4X,
		.active_speed = active_speed(port),
		.phys_state = port->phys_state,
		.link_layer = IBV_LINK_LAYER_INFINIBAND,
	};
}
