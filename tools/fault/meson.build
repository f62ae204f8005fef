# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
tool_sources += files('batch.c', 'fault.c', 'path.c', 'rehearse.c', 'sample.c', 'top.c', 'wait.c')
tool_libraries += declare_dependency(dependencies: dependency('ncursesw').partial_dependency(
  link_args: true, links: true, includes: true))
