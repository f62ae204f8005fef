# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
# Bound at load, so that the loader's use of the stack is not counted as the shim's.
foreach name : ['descriptorways', 'pathways', 'plainways', 'ptracers', 'smallstack']
  executable(name, name + '.c', dependencies: threads, link_args: '-Wl,-z,now',
    override_options: ['b_sanitize=none'])
endforeach
