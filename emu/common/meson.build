# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
# The path from bindir to the shim, so that an installed tree can be moved.
bin_to_lib = run_command('realpath', '--canonicalize-missing', '--no-symlinks',
  '--relative-to', get_option('prefix') / get_option('bindir'),
  get_option('prefix') / private_libdir, check: true).stdout().strip()
configure_file(output: 'layout.h', configuration: {'SOFTHFI_BIN_TO_LIB': '"' + bin_to_lib + '"'})

subdir('topo')
subdir('options')
subdir('fault')
subdir('traffic')
subdir('cluster')
common_sources += files('directory.c', 'entries.c', 'guest.c', 'lines.c', 'mounts.c', 'row.c', 'text.c',
  'words.c')
