# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
foreach name, sources : {'cmcheck': [], 'rpcraw': [rpcping_link, rpcping_parsers]}
  executable(name, name + '.c', sources, include_directories: root,
    dependencies: [rdmacm, tirpc, threads], override_options: ['b_sanitize=none'])
endforeach
