# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
daemon_sources += files('calls.c', 'child.c', 'conversation.c', 'courtesy.c',
  'descriptors.c', 'doorbell.c',
  'files.c', 'guests.c', 'listener.c', 'log.c', 'loop.c', 'poller_epoll.c', 'poller_uring.c',
  'process_memory.c', 'routing.c', 'runner.c', 'shared_memory.c', 'sources.c')
daemon_main += files('home.c', 'main.c')
subdir('fault')
subdir('traffic')
subdir('control')
subdir('tracing')
subdir('udp')
subdir('cluster')
