# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
executable('verbscheck', 'verbscheck.c', 'endpoint.c', include_directories: root,
  dependencies: [dependency('libibverbs'), threads], override_options: ['b_sanitize=none'],
  export_dynamic: true)
executable('pincheck', 'pincheck.c', 'endpoint.c', include_directories: root,
  dependencies: [dependency('libibverbs'), threads], override_options: ['b_sanitize=none'],
  build_rpath: '$ORIGIN')
executable('fabriccache', 'fabriccache.c', 'endpoint.c', include_directories: root,
  dependencies: [dependency('libibverbs'), dependency('libfabric'), threads],
  override_options: ['b_sanitize=none'])
shared_module('pin-plugin', 'plugin.c', override_options: ['b_sanitize=none'])
executable('atomicheck', 'atomicheck.c', 'endpoint.c', include_directories: root,
  dependencies: [dependency('libibverbs'), threads], override_options: ['b_sanitize=none'])
executable('copycheck', 'copycheck.c', 'endpoint.c', include_directories: root,
  dependencies: [dependency('libibverbs'), threads], override_options: ['b_sanitize=none'])
executable('tcpping', 'tcpping.c', include_directories: root)
executable('paircheck', 'paircheck.c', include_directories: root,
  dependencies: dependency('libibverbs'), override_options: ['b_sanitize=none'])
