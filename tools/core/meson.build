# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
tool_sources += files(
  'client.c',
  'command.c',
  'complete.c',
  'doctor.c',
  'exec.c',
  'help.c',
  'lifecycle.c',
  'log.c',
  'main.c',
  'nodes.c',
  'operate.c',
  'preload.c',
  'print.c',
  'reference.c',
  'run.c',
  'view.c',
)

install_data('completion.bash', rename: 'softhfi',
  install_dir: get_option('datadir') / 'bash-completion/completions')
configure_file(input: 'softhfi.service.in', output: 'softhfi.service',
  configuration: {'bindir': get_option('prefix') / get_option('bindir')},
  install_dir: 'lib/systemd/user')
