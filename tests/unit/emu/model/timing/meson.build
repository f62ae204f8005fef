# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
unit_sources += files('flows.c', 'live.c', 'mechanisms.c', 'rates.c', 'trial.c')
