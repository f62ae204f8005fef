// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Intel's Omni-Path fabric manager: its SM and PM, and never the FE, which listens on TCP. */
#include <sys/stat.h>

#include "emu/common/directory.h"
#include "emu/common/mounts.h"
#include "tools/manager/ipoib.h"
#include "tools/manager/manager.h"

#define MIN_SUBNET_SIZE 64
#define CONFIG_LINK "/var/lib/opa-fm/opafm.xml"
/* The PA's first image is the PM's second sweep, so `up` waits for one interval. */
#define MAX_PORTS_SWEPT_EACH_SECOND 256

/* A default and an administrative virtual fabric, as in the file that the package ships. */
static const char policy[] =
	"  <Applications>\n"
	"   <Application><Name>Management</Name><Select>SA</Select><Select>PM</Select>\n"
	"    <ServiceID>0x1100d03c34845555</ServiceID></Application>\n"
	"   <Application><Name>AllOthers</Name><Select>UnmatchedServiceID</Select>\n"
	"    <Select>UnmatchedMGID</Select></Application>\n"
	"  </Applications>\n"
	"  <DeviceGroups>\n"
	"   <DeviceGroup><Name>All</Name><Select>All</Select></DeviceGroup>\n"
	"   <DeviceGroup><Name>Managers</Name><Select>AllMgmtAllowed</Select>\n"
	"    <Select>SWE0</Select><Select>HFIDirectConnect</Select></DeviceGroup>\n"
	"  </DeviceGroups>\n"
	"  <VirtualFabrics>\n"
	"   <VirtualFabric><Name>Default</Name><Enable>1</Enable><PKey>0x0001</PKey>\n"
	"    <Member>All</Member><Application>AllOthers</Application></VirtualFabric>\n"
	"   <VirtualFabric><Name>Admin</Name><Enable>1</Enable><PKey>0x7fff</PKey>\n"
	"    <Security>1</Security><Member>Managers</Member><LimitedMember>All</LimitedMember>\n"
	"    <Application>Management</Application></VirtualFabric>\n"
	"  </VirtualFabrics>\n";

/*
 * A group that names no MGID stands for IPoIB's, which no host may create. Without
 * CompressionDivisions, the PM cannot synchronise with a standby.
 */
#define SERVICES                                                                                  \
	"  <Sm><Start>1</Start><Multicast><MulticastGroup><Create>1</Create><MTU>%u</MTU>\n"      \
	"   <Rate>25g</Rate><QKey>0x0</QKey></MulticastGroup></Multicast></Sm>\n"                 \
	"  <Fe><Start>0</Start></Fe>\n"                                                           \
	"  <Pm><Start>1</Start><SweepInterval>%u</SweepInterval>\n"                               \
	"   <ShortTermHistory><Enable>0</Enable><CompressionDivisions>8</CompressionDivisions>\n" \
	"   </ShortTermHistory></Pm>\n"

static bool write_config(const struct manager_setup *setup)
{
	/* The empty elements are mandatory. */
	return write_text(setup->config, DEFFILEMODE,
			  "<?xml version=\"1.0\" encoding=\"utf-8\"?>\n<Config>\n <Common>\n%s"
			  "  <Shared><CoreDumpLimit>0</CoreDumpLimit><SubnetSize>%u</SubnetSize>\n"
			  "   <SyslogFacility>local6</SyslogFacility><LogLevel>2</LogLevel>\n"
			  "   <LogFile>%s</LogFile></Shared>\n" SERVICES " </Common>\n <Fm>\n"
			  "  <Shared><Start>1</Start><Name>fm0</Name><Hfi>%u</Hfi><Port>%u</Port>\n"
			  "   <SubnetPrefix>0xfe80000000000000</SubnetPrefix></Shared>\n"
			  "  <Sm/><Fe/><Pm/>\n </Fm>\n</Config>\n",
			  policy, MAX(MIN_SUBNET_SIZE, setup->end_ports + setup->end_ports / 16),
			  setup->log, broadcast_mtu(),
			  setup->end_ports <= MAX_PORTS_SWEPT_EACH_SECOND ? 1 : 2, setup->unit + 1,
			  setup->port);
}

static bool configure(const struct manager_setup *setup, const char *words[MANAGER_MAX_WORDS])
{
	words[0] = "-e";
	words[1] = "sm_0";
	words[2] = "-X";
	words[3] = CONFIG_LINK;
	if (!setup->own_config)
		return write_config(setup) && manager_link(setup, CONFIG_LINK, setup->config);

	char *own = absolute_path(setup->own_config);
	bool linked = manager_link(setup, CONFIG_LINK, own);

	free(own);
	return linked;
}

const struct manager opafm = {
	.name = "opafm",
	.package = "opa-fm",
	.places = { "/usr/lib/opa-fm/runtime/sm" },
	.configure = configure,
	.has_pa = true,
	.trouble = "WARN .topology|ERROR|FATAL|[Ee]rror|[Qq]uarantin|^softhfi:",
};
