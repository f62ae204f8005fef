# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
unit_sources += files('storm.c', 'storm_changes.c', 'storm_flows.c', 'storm_ipoib.c',
                      'storm_manager.c', 'storm_psm.c', 'storm_tally.c', 'storm_verbs.c')
