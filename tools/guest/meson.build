# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
guest_parsers = files('console.c', 'ftrace/pages.c', 'relay.c')
tool_sources += guest_parsers + files('await.c', 'boot.c', 'cache.c', 'exec.c', 'ftrace/formats.c',
  'ftrace/mirror.c', 'guest.c', 'qemu.c', 'shares.c', 'show.c')
agent_sources = files('inside/agent.c', 'inside/ftrace.c', 'inside/session.c', 'relay.c')
guest_scripts = files('guest-image', 'guest-prepare', 'inside/guest-adapter', 'inside/guest-init')
