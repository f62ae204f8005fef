# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
unit_sources += files('addresses.c', 'agents.c', 'directed.c', 'rmpp.c', 'smi.c')
fuzz_sources += files('client.c')
