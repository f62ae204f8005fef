# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
install_subdir('.', install_dir: get_option('datadir') / 'doc/softhfi', strip_directory: true,
  exclude_directories: 'man', exclude_files: ['list-events', 'meson.build', 'picture.py'])

install_man('man/softhfid.1', 'man/softhfi-rpcping.1')
# The command describes itself, which takes running it.
if meson.can_run_host_binaries()
  custom_target(input: 'man/softhfi.1.in', output: 'softhfi.1', capture: true,
    command: [softhfi, 'reference', '@INPUT@'],
    install: true, install_dir: get_option('mandir') / 'man1')
endif

run_target('update-reference', command: ['sh', '-c',
  '"$0" reference "$1" >"$1.new" && mv "$1.new" "$1"', softhfi, files('commands.md')])
