# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
foreach name, sources : {
  'verbsprobe': '../verbs/endpoint.c',
  'peerprobe': '../verbs/endpoint.c',
  'cmprobe': [],
  'hfi1probe': '../psm/endpoint.c',
}
  executable(name, name + '.c', sources, include_directories: root,
    dependencies: [dependency('libibverbs'), rdmacm], override_options: ['b_sanitize=none'])
endforeach
