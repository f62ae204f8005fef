# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
subdir('events')
subdir('core')
subdir('tid')
subdir('user')
subdir('verbs')
subdir('tidrdma')
