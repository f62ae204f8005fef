// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The configuration space. The bus keeps the BARs and the state of MSI-X itself. */
#include <linux/pci_regs.h>

#include "hfi/pci/function.h"

/* Where the capabilities are. Linux expects MSI-X at this very offset. */
#define POWER 0x40
#define EXPRESS 0x70
#define MSIX 0xb0
#define LINK_X16 (16 << 4)

/* The link has trained to 8 GT/s, which spares us Linux's transition to it and its bus reset. */
static const struct {
	uint16_t at, size;
	uint32_t value, writable;
} fields[] = {
	{ PCI_VENDOR_ID, 2, 0x8086 },
	{ PCI_DEVICE_ID, 2, 0x24f0 },
	{ PCI_COMMAND, 2, 0, 0x0546 },
	{ PCI_STATUS, 2, PCI_STATUS_CAP_LIST },
	{ PCI_CLASS_REVISION, 4, 0x02080011 },
	{ PCI_BASE_ADDRESS_0, 4, PCI_BASE_ADDRESS_MEM_TYPE_64 },
	{ PCI_SUBSYSTEM_VENDOR_ID, 2, 0x8086 },
	{ PCI_SUBSYSTEM_ID, 2, 0x2628 },
	{ PCI_CAPABILITY_LIST, 1, POWER },
	{ POWER, 4, 3 << 16 | EXPRESS << 8 | PCI_CAP_ID_PM },
	{ POWER + PCI_PM_CTRL, 2, PCI_PM_CTRL_NO_SOFT_RESET, PCI_PM_CTRL_STATE_MASK },
	{ EXPRESS, 4, 2 << 16 | MSIX << 8 | PCI_CAP_ID_EXP },
	{ EXPRESS + PCI_EXP_DEVCAP, 4, PCI_EXP_DEVCAP_FLR | PCI_EXP_DEVCAP_EXT_TAG | 1 },
	{ EXPRESS + PCI_EXP_DEVCTL, 2, 0, 0x7fff },
	{ EXPRESS + PCI_EXP_LNKCAP, 4, LINK_X16 | PCI_EXP_LNKCAP_SLS_8_0GB },
	{ EXPRESS + PCI_EXP_LNKCTL, 2, 0, 0xffff },
	{ EXPRESS + PCI_EXP_LNKSTA, 2, LINK_X16 | PCI_EXP_LNKSTA_CLS_8_0GB },
	{ EXPRESS + PCI_EXP_LNKCAP2, 4, 0xe },
	{ MSIX, 4, (PCI_VECTORS - 1) << 16 | PCI_CAP_ID_MSIX },
	{ MSIX + PCI_MSIX_TABLE, 4, R_CCE_MSIX_TABLE },
	{ MSIX + PCI_MSIX_PBA, 4, R_CCE_MSIX_PBA },
};

void config_reset(struct pci *pci)
{
	memset(pci->config, 0, sizeof(pci->config));
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		wire_store(pci->config + fields[i].at, fields[i].size, fields[i].value);
}

bool config_allows_dma(const struct pci *pci)
{
	return pci->config[PCI_COMMAND] & PCI_COMMAND_MASTER;
}

static void write_byte(struct pci *pci, unsigned int at, uint8_t value)
{
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		if (at - fields[i].at < fields[i].size) {
			uint8_t writable = fields[i].writable >> (at - fields[i].at) * 8;

			pci->config[at] = (pci->config[at] & ~writable) | (value & writable);
		}
	}
	if (at == EXPRESS + PCI_EXP_DEVCTL + 1 && value & PCI_EXP_DEVCTL_BCR_FLR >> 8)
		function_reset(pci);
}

static bool is_inside(uint64_t offset, size_t size)
{
	return offset <= PCI_CONFIG_SIZE && size <= PCI_CONFIG_SIZE - offset;
}

bool pci_read_config(struct pci *pci, uint64_t offset, size_t size, void *to)
{
	if (!is_inside(offset, size))
		return false;
	memcpy(to, pci->config + offset, size);
	return true;
}

bool pci_write_config(struct pci *pci, uint64_t offset, size_t size, const void *from)
{
	if (!is_inside(offset, size))
		return false;
	pci_finish_dma(pci);
	for (size_t i = 0; i < size; i++)
		write_byte(pci, offset + i, ((const uint8_t *)from)[i]);
	return true;
}
