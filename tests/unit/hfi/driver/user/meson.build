# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
unit_sources += files('contexts.c', 'eager.c', 'expected.c', 'landing.c', 'sdma.c')
fuzz_sources += files('process.c', '../../../../e2e/clients/psm/endpoint.c')
