# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
option_parser = files('options.c', '../text.c')
common_sources += files('options.c', 'up.c')
