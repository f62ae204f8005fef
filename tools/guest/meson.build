# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
tool_sources += files('await.c', 'boot.c', 'cache.c', 'console.c', 'exec.c', 'guest.c', 'qemu.c',
  'relay.c', 'shares.c', 'show.c', 'ftrace/formats.c', 'ftrace/mirror.c',
  'ftrace/pages.c')
agent_sources = files('inside/agent.c', 'inside/ftrace.c', 'inside/session.c', 'relay.c')
guest_scripts = files('guest-image', 'guest-prepare', 'inside/guest-init')
