// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Errors of a guest's chip. They strike once, as they are added, and its driver recovers. */
#include "emu/model/fault/chip.h"
#include "hfi/pci/pci.h"

static bool freeze(struct pci *pci, unsigned int number)
{
	return pci_freeze(pci);
}

static const struct chip_error {
	bool (*strike)(struct pci *pci, unsigned int number);
	unsigned int parts;
	enum fault_key key; /* picks one of several */
	const char *if_idle;
} errors[FAULT_KIND_COUNT] = {
	[FAULT_SDMA] = { pci_fail_engine, CHIP_SDMA_ENGINES, KEY_ENGINE,
			 "no such SDMA engine running: engines start when the port goes Active" },
	[FAULT_HALT] = { pci_halt_context, CHIP_SEND_CONTEXTS, KEY_CONTEXT,
			 "no such send context enabled: Linux numbers them down from 159" },
	[FAULT_FREEZE] = { freeze, 1, FAULT_KEY_COUNT, "no driver running, or is frozen already" },
};

char *chip_fault_admit(struct fault *fault)
{
	const struct chip_error *error = &errors[fault->spec.kind];
	struct pci *pci = pci_of(fault->node);
	const char *name = fault->node->name;

	if (!error->strike)
		return pci && !fault->port ?
			       xasprintf("%s is a guest, with agents and devices of its own: "
					 "put a fault on its port instead",
					 name) :
			       NULL;
	if (!pci)
		return xasprintf("%s is not a guest, and only Linux's own driver recovers from "
				 "chip errors: see --guest",
				 name);
	for (unsigned int number = 0; number < error->parts; number++)
		if (!fault_has(&fault->spec, error->key) || fault->spec.value[error->key] == number)
			fault->hits += error->strike(pci, number);
	fault->seen = fault->spec.value[KEY_COUNT] = fault->hits;
	return fault->hits ? NULL : xasprintf("%s has %s", name, error->if_idle);
}
