# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
shim_sources += files('device.c', 'locality.c', 'memory.c', 'opx.c', 'progress.c', 'sdma.c')

# Only libfabric's headers are used.
shim_libraries += dependency('libfabric', include_type: 'system').partial_dependency(
  compile_args: true)
