// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The adapter as a PCI function: what libibverbs picks a provider by, and lspci and hwloc read. */
#include <linux/pci_regs.h>

#include "emu/dev/sysfs/sysfs.h"
#include "hfi/driver/verbs/verbs.h"
#include "mad/wire.h"

#define VENDOR 0x8086
#define DEVICE HFI_PART_ID
#define SUBSYSTEM 0x2628
#define CLASS 0x020800 /* network controller, fabric */
#define EXPRESS_AT 0x70
#define EXPRESS_VERSION 2
#define LINK_SPEED "8.0 GT/s PCIe"
#define LINK_LANES 16

static void put_express_capability(uint8_t *at)
{
	uint32_t link = PCI_EXP_LNKSTA_CLS_8_0GB | LINK_LANES << PCI_EXP_LNKSTA_NLW_SHIFT;

	at[PCI_CAP_LIST_ID] = PCI_CAP_ID_EXP;
	wire_store(at + PCI_EXP_FLAGS, 2, EXPRESS_VERSION);
	wire_store(at + PCI_EXP_LNKCAP, 4, link);
	wire_store(at + PCI_EXP_LNKSTA, 2, link);
	wire_store(at + PCI_EXP_LNKCAP2, 4,
		   PCI_EXP_LNKCAP2_SLS_2_5GB | PCI_EXP_LNKCAP2_SLS_5_0GB |
			   PCI_EXP_LNKCAP2_SLS_8_0GB);
	wire_store(at + PCI_EXP_LNKCTL2, 2, PCI_EXP_LNKCTL2_TLS_8_0GT);
}

/* Linux shows the capabilities to root alone. Here the fabric's user runs root's tools. */
static void write_config(const struct sysfs_dir *dir)
{
	uint8_t config[PCI_CFG_SPACE_SIZE] = { 0 };

	wire_store(config + PCI_VENDOR_ID, 2, VENDOR);
	wire_store(config + PCI_DEVICE_ID, 2, DEVICE);
	wire_store(config + PCI_COMMAND, 2, PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER);
	wire_store(config + PCI_CLASS_REVISION, 4, CLASS << 8 | HFI_REVISION);
	wire_store(config + PCI_SUBSYSTEM_VENDOR_ID, 2, VENDOR);
	wire_store(config + PCI_SUBSYSTEM_ID, 2, SUBSYSTEM);
	wire_store(config + PCI_STATUS, 2, PCI_STATUS_CAP_LIST);
	config[PCI_CAPABILITY_LIST] = EXPRESS_AT;
	put_express_capability(config + EXPRESS_AT);
	sysfs_binary(dir, "config", config, sizeof(config));
}

static void describe_function(const struct sysfs_adapter *adapter)
{
	const struct sysfs_dir *dir = &adapter->pci;
	const char *address = hfi_of(adapter->node)->pci_name;
	struct sysfs_dir bus = sysfs_subdir(&adapter->host->root, "sys/bus/pci");
	struct sysfs_dir devices = sysfs_subdir(&bus, "devices");
	struct sysfs_dir driver = sysfs_subdir(&bus, "drivers/hfi1");
	char modalias[64];

	snprintf(modalias, sizeof(modalias), "pci:v%08Xd%08Xsv%08Xsd%08Xbc%02Xsc%02Xi00", VENDOR,
		 DEVICE, VENDOR, SUBSYSTEM, CLASS >> 16, CLASS >> 8 & 0xff);
	sysfs_file(dir, "modalias", "%s", modalias);
	sysfs_file(dir, "uevent",
		   "DRIVER=hfi1\nPCI_CLASS=%X\nPCI_ID=%04X:%04X\nPCI_SUBSYS_ID=%04X:%04X\n"
		   "PCI_SLOT_NAME=%s\nMODALIAS=%s",
		   CLASS, VENDOR, DEVICE, VENDOR, SUBSYSTEM, address, modalias);
	sysfs_file(dir, "vendor", "0x%04x", VENDOR);
	sysfs_file(dir, "device", "0x%04x", DEVICE);
	sysfs_file(dir, "subsystem_vendor", "0x%04x", VENDOR);
	sysfs_file(dir, "subsystem_device", "0x%04x", SUBSYSTEM);
	sysfs_file(dir, "class", "0x%06x", CLASS);
	sysfs_file(dir, "revision", "0x%02x", HFI_REVISION);
	sysfs_file(dir, "irq", "0");
	sysfs_file(dir, "numa_node", "0");
	sysfs_file(dir, "current_link_speed", LINK_SPEED);
	sysfs_file(dir, "max_link_speed", LINK_SPEED);
	sysfs_file(dir, "current_link_width", "%d", LINK_LANES);
	sysfs_file(dir, "max_link_width", "%d", LINK_LANES);
	sysfs_binary(dir, "resource", "", 0);
	write_config(dir);
	sysfs_link(dir, "driver", &driver);
	sysfs_link(dir, "subsystem", &bus);
	sysfs_link(&devices, address, dir);
	sysfs_link(&driver, address, dir);
}

REGISTER(sysfs_contributors, struct sysfs_contributor, pci) = { .adapter = describe_function };
