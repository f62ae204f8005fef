# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
rdmacm = [dependency('librdmacm'), dependency('libibverbs')]
tirpc = dependency('libtirpc', include_type: 'system')

rpcping_parsers = files('header.c', 'rpc.c')
rpcping_link = files('link.c')
rpcping_sources = rpcping_parsers + rpcping_link + option_parser + files('client.c', 'events.c',
  'main.c', 'server.c')
rpcping_libraries = [rdmacm, tirpc, softhfi_trace, threads, math]
