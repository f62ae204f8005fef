# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
subdir('core')
subdir('guest') # its start hook must come before the manager's
subdir('manager')
subdir('trace')
subdir('topo')
subdir('fault')
subdir('traffic')
subdir('rpcping')
subdir('mpi')
subdir('cluster')
