// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "mad/events/names.h"

#include "mad/core/mad.h"

#define NAME_IN(table, index) ((size_t)(index) < ARRAY_SIZE(table) ? (table)[index] : NULL)

/* opafm's own. */
enum {
	CLASS_FABRIC_EXECUTIVE = 0x30,
	CLASS_DATABASE_SYNC,
	CLASS_PERFORMANCE_ADMIN
};

static const char *const classes[] = {
	[CLASS_FABRIC_EXECUTIVE] = "FE",
	[CLASS_DATABASE_SYNC] = "DBSync",
	[CLASS_PERFORMANCE_ADMIN] = "PerfAdm",
	[UMAD_CLASS_SUBN_LID_ROUTED] = "Subn",
	[UMAD_CLASS_SUBN_ADM] = "SubnAdm",
	[UMAD_CLASS_PERF_MGMT] = "Perf",
	[UMAD_CLASS_BM] = "BM",
	[UMAD_CLASS_DEVICE_MGMT] = "DevMgt",
	[UMAD_CLASS_CM] = "ComMgt",
	[UMAD_CLASS_CONG_MGMT] = "CC",
	[UMAD_CLASS_SUBN_DIRECTED_ROUTE] = "Subn",
};

static const char *const methods[] = {
	[0x01] = "Get",		 [0x02] = "Set",	   [0x03] = "Send",
	[0x05] = "Trap",	 [0x06] = "Report",	   [0x07] = "TrapRepress",
	[0x12] = "GetTable",	 [0x13] = "GetTraceTable", [0x14] = "GetMulti",
	[0x15] = "Delete",	 [0x81] = "GetResp",	   [0x86] = "ReportResp",
	[0x92] = "GetTableResp", [0x94] = "GetMultiResp",  [0x95] = "DeleteResp",
	[0x21] = "Probe",	 [0x22] = "Close",	   [0x24] = "Command",
	[0x25] = "CommandResp",
};

static const char *const common_attributes[] = { NULL, "ClassPortInfo", "Notice", "InformInfo" };

static const char *const subnet_attributes[] = {
	[0x10] = "NodeDescription",
	[0x11] = "NodeInfo",
	[0x12] = "SwitchInfo",
	[0x14] = "GUIDInfo",
	[0x15] = "PortInfo",
	[0x16] = "P_KeyTable",
	[0x17] = "SLtoVLMappingTable",
	[0x18] = "VLArbitrationTable",
	[0x19] = "LinearForwardingTable",
	[0x1b] = "MulticastForwardingTable",
	[0x20] = "SMInfo",
	[0x31] = "LedInfo",
	[0x32] = "CableInfo",
	[0x33] = "PortInfoExtended",
	[0x80] = "Aggregate",
	[0x81] = "SCtoSCMappingTable",
	[0x82] = "SCtoSLMappingTable",
	[0x83] = "SCtoVLrMappingTable",
	[0x84] = "SCtoVLtMappingTable",
	[0x85] = "SCtoVLntMappingTable",
	[0x87] = "PortStateInfo",
	[0x88] = "PortGroupForwardingTable",
	[0x89] = "PortGroupTable",
	[0x8a] = "BufferControlTable",
	[0x8b] = "CongestionInfo",
	[0x8c] = "SwitchCongestionLog",
	[0x8d] = "SwitchCongestionSetting",
	[0x8e] = "SwitchPortCongestionSetting",
	[0x8f] = "HFICongestionLog",
	[0x90] = "HFICongestionSetting",
	[0x91] = "HFICongestionControlTable",
	[0x94] = "SCtoSCMultiSet",
};

static const char *const admin_attributes[] = {
	[0x11] = "NodeRecord",
	[0x12] = "PortInfoRecord",
	[0x13] = "SCtoSCMappingTableRecord",
	[0x14] = "SwitchInfoRecord",
	[0x15] = "LinearForwardingTableRecord",
	[0x17] = "MulticastForwardingTableRecord",
	[0x18] = "SMInfoRecord",
	[0x20] = "LinkRecord",
	[0x30] = "GuidInfoRecord",
	[0x31] = "ServiceRecord",
	[0x33] = "P_KeyTableRecord",
	[0x35] = "PathRecord",
	[0x36] = "VLArbitrationTableRecord",
	[0x38] = "MCMemberRecord",
	[0x39] = "TraceRecord",
	[0x3a] = "MultiPathRecord",
	[0x80] = "SLtoSCMappingTableRecord",
	[0x81] = "SCtoSLMappingTableRecord",
	[0x82] = "SCtoVLntMappingTableRecord",
	[0x83] = "SCtoVLtMappingTableRecord",
	[0x84] = "SCtoVLrMappingTableRecord",
	[0x85] = "PortGroupForwardingTableRecord",
	[0x86] = "MultiPathGUIDRecord",
	[0x87] = "MultiPathLIDRecord",
	[0x88] = "CableInfoRecord",
	[0x89] = "VFInfoRecord",
	[0x8a] = "PortStateInfoRecord",
	[0x8b] = "PortGroupTableRecord",
	[0x8c] = "BufferControlTableRecord",
	[0x8d] = "FabricInfoRecord",
	[0x90] = "QuarantinedNodeRecord",
	[0x91] = "CongestionInfoRecord",
	[0x92] = "SwitchCongestionRecord",
	[0x93] = "SwitchPortCongestionRecord",
	[0x94] = "HFICongestionRecord",
	[0x95] = "HFICongestionControlTableRecord",
	[0x9b] = "DeviceGroupMemberRecord",
	[0x9c] = "DeviceGroupNameRecord",
	[0x9d] = "DeviceTreeMemberRecord",
	[0xa3] = "SwitchCostRecord",
	[0xf3] = "InformInfoRecord",
};

static const char *const ib_performance_attributes[] = {
	[0x12] = "PortCounters",
	[0x1d] = "PortCountersExtended",
};

static const char *const opa_performance_attributes[] = {
	[0x40] = "PortStatus",	      [0x41] = "ClearPortStatus", [0x42] = "DataPortCounters",
	[0x43] = "ErrorPortCounters", [0x44] = "ErrorInfo",
};

static const char *const performance_admin_attributes[] = {
	[0xa0] = "GroupList",
	[0xa1] = "GroupInfo",
	[0xa2] = "GroupConfig",
	[0xa3] = "PortCounters",
	[0xa4] = "ClearPortCounters",
	[0xa5] = "ClearAllPortCounters",
	[0xa6] = "PMConfig",
	[0xa7] = "FreezeImage",
	[0xa8] = "ReleaseImage",
	[0xa9] = "RenewImage",
	[0xaa] = "FocusPorts",
	[0xab] = "ImageInfo",
	[0xac] = "MoveFreezeFrame",
	[0xad] = "VFList",
	[0xae] = "VFInfo",
	[0xaf] = "VFConfig",
	[0xb0] = "VFPortCounters",
	[0xb1] = "ClearVFPortCounters",
	[0xb2] = "VFFocusPorts",
	[0xb4] = "FocusPortsMultiSelect",
	[0xb5] = "GroupNodeInfo",
	[0xb6] = "GroupLinkInfo",
	[0xb7] = "GroupList2",
	[0xb8] = "VFList2",
};

static const struct {
	uint16_t number;
	const char *name;
} traps[] = {
	{ 64, "GID in service" },
	{ 65, "GID out of service" },
	{ 66, "multicast group created" },
	{ 67, "multicast group deleted" },
	{ 68, "paths no longer valid" },
	{ 69, "paths recomputed" },
	{ 128, "link state change" },
	{ 129, "link integrity" },
	{ 130, "buffer overrun" },
	{ 131, "flow control watchdog" },
	{ 144, "local change" },
	{ 145, "system image GUID change" },
	{ 256, "bad M_Key" },
	{ 257, "bad P_Key" },
	{ 258, "bad Q_Key" },
	{ 259, "bad P_Key at a switch port" },
	{ 2048, "link width change" },
	{ 2049, "cost matrix change" },
};

static const char *const connection_attributes[] = {
	[0x10] = "REQ", "MRA",	    "REJ",	"REP", "RTU", "DREQ",
	"DREP",		"SIDR_REQ", "SIDR_REP", "LAP", "APR",
};

const char *mad_class_name(uint8_t class)
{
	return NAME_IN(classes, class);
}

const char *mad_method_name(uint8_t method)
{
	return NAME_IN(methods, method);
}

const char *mad_attribute_name(uint8_t class, uint8_t class_version, uint16_t attribute)
{
	bool opa = class_version == MAD_VERSION_OPA;

	/* These two number their attributes in their own way. */
	if (class == CLASS_FABRIC_EXECUTIVE || class == CLASS_DATABASE_SYNC)
		return NULL;
	if (class == CLASS_PERFORMANCE_ADMIN && attribute >= ARRAY_SIZE(common_attributes))
		return NAME_IN(performance_admin_attributes, attribute);
	if (attribute < ARRAY_SIZE(common_attributes))
		return common_attributes[attribute];
	if (class_is_smp(class))
		return opa && attribute == 0x17 ? "SLtoSCMappingTable" :
						  NAME_IN(subnet_attributes, attribute);
	if (class == UMAD_CLASS_SUBN_ADM)
		return NAME_IN(admin_attributes, attribute);
	if (class == UMAD_CLASS_PERF_MGMT)
		return opa ? NAME_IN(opa_performance_attributes, attribute) :
			     NAME_IN(ib_performance_attributes, attribute);
	return class == UMAD_CLASS_CM ? NAME_IN(connection_attributes, attribute) : NULL;
}

const char *mad_trap_name(uint16_t number)
{
	for (size_t i = 0; i < ARRAY_SIZE(traps); i++)
		if (traps[i].number == number)
			return traps[i].name;
	return NULL;
}
