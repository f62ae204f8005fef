# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
library_sources = files('base/clock.c', 'base/escape.c', 'base/nearest.c', 'base/replace.c',
  'base/utf8.c', 'control.c', 'dat.c', 'event.c', 'filter.c', 'filter_match.c', 'format.c', 'map.c',
  'pack.c', 'reader.c', 'ring.c', 'session.c', 'settings.c', 'source.c', 'writer.c')
trace_sources += library_sources + files('guard.c', 'json.c', 'marker.c', 'pcap.c', 'stream.c',
  'text.c')

# It is never unloaded, because threads that end later call into it.
trace_library = shared_library('softhfi-trace', library_sources, 'program.c',
  include_directories: root, dependencies: threads, gnu_symbol_visibility: 'hidden',
  link_args: '-Wl,-z,nodelete', version: '0.1.0', install: true)
softhfi_trace = declare_dependency(link_with: trace_library, include_directories: root)

install_headers('trace.h', 'define.h', subdir: 'softhfi')
import('pkgconfig').generate(trace_library,
  description: 'Application events in the format of ftrace, alone or on a softhfi fabric')
