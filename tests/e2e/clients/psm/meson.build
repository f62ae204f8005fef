# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
psm_client = {'include_directories': root, 'override_options': ['b_sanitize=none']}
open_mpi = dependency('ompi-c', include_type: 'system')
executable('mpicheck', 'mpicheck.c', dependencies: open_mpi, kwargs: psm_client)
executable('mpibusy', 'mpibusy.c', dependencies: open_mpi, kwargs: psm_client)
executable('mpireach', 'mpireach.c', dependencies: open_mpi, kwargs: psm_client)
executable('psmcheck', 'psmcheck.c', 'endpoint.c', dependencies: cc.find_library('psm2'),
  kwargs: psm_client)
executable('hfi1raw', 'hfi1raw.c', 'endpoint.c', kwargs: psm_client)
executable('refusing', 'refusing.c', kwargs: psm_client)
shared_module('pingpong-opx', 'pingpong_opx.c', kwargs: psm_client)
shared_module('memory-hooks', 'memory_hooks.c', kwargs: psm_client)
