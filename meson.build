# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
project('softhfi', 'c',
  version: '0.1.0',
  license: 'GPL-2.0-only OR Linux-OpenIB',
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'])

# Interfaces fix the parameters of callbacks, and tables leave their last columns out.
add_project_arguments('-D_GNU_SOURCE', '-DSOFTHFI_VERSION="@0@"'.format(meson.project_version()),
  '-Wno-unused-parameter', '-Wno-missing-field-initializers', '-Wmissing-prototypes',
  language: 'c')

if get_option('fuzz')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'c')
endif

cc = meson.get_compiler('c')
# Without it, a prefetch for writing is one for reading.
add_project_arguments(cc.get_supported_arguments('-mprfchw'), language: 'c')

root = include_directories('.')
private_libdir = get_option('libdir') / 'softhfi'

threads = dependency('threads')
expat = dependency('expat')
json = dependency('json-c', include_type: 'system')
traceevent = dependency('libtraceevent', include_type: 'system')
uring = dependency('liburing', version: '>= 2.3')
deflate = dependency('libdeflate') # its CRC-32 is many times faster than zlib's
mnl = dependency('libmnl', include_type: 'system')
math = cc.find_library('m')
libraries = [threads, expat, json, traceevent, uring, deflate, mnl, math]

# Each folder's meson.build adds its files to these lists.
trace_sources = []  # ring, readers and writers
event_sources = []  # event declarations, for the daemon and the command
common_sources = [] # for the daemon and the command: topology files, the fabric directory
model_sources = []  # the model, which does no I/O
daemon_sources = [] # softhfid, except main()
daemon_main = []
shim_sources = []   # the preload library, which links libc alone
shim_libraries = []
tool_sources = []   # the softhfi command
tool_libraries = []
unit_sources = []
fuzz_sources = []   # fuzz targets and what they need; the unit tests link them too

foreach folder : ['trace', 'mad', 'hfi', 'emu', 'tools']
  subdir(folder)
endforeach

# Linked whole, because events, devices and commands register themselves. Only executables link
# them, and -fPIC would keep the compiler from inlining any function that is not static.
for_executables = {'pic': false, 'include_directories': root, 'dependencies': libraries}
common = static_library('common', trace_sources + event_sources + common_sources,
  kwargs: for_executables)
model = static_library('model', model_sources, kwargs: for_executables)
daemon = static_library('daemon', daemon_sources, kwargs: for_executables)

softhfid = executable('softhfid', daemon_main, link_whole: [common, model, daemon],
  include_directories: root, dependencies: libraries, install: true)
guest_parts = []
foreach script : guest_scripts
  guest_parts += import('fs').copyfile(script, install: true, install_dir: private_libdir,
    install_mode: 'rwxr-xr-x')
endforeach
# The agent is a guest's first process, where no sanitizer could report.
guest_parts += executable('softhfi-agent', agent_sources, include_directories: root,
  override_options: ['b_sanitize=none'], install: true, install_dir: private_libdir)
softhfi = executable('softhfi', tool_sources, link_whole: common, link_depends: guest_parts,
  include_directories: root, dependencies: libraries + tool_libraries, install: true)
# The shim runs on small stacks, where binding a symbol late would take kilobytes. Its calls of its
# own wrappers must not go round through a library that is preloaded before it, such as fakeroot.
# Only its yields do, so that a test can make things happen in them.
# Before 2.34, libc comes in parts, and a program may load one too late for the shim to find it.
shim_libraries += declare_dependency(link_args: '-Wl,--no-as-needed,-ldl,-lpthread,-lrt,--as-needed')
shim = shared_library('softhfi-preload', shim_sources, include_directories: root,
  dependencies: shim_libraries,
  c_args: ['-U_FILE_OFFSET_BITS', '-Wframe-larger-than=1024'], gnu_symbol_visibility: 'hidden',
  link_args: ['-Wl,-z,now', '-Wl,-Bsymbolic-functions', '-Wl,--export-dynamic-symbol=sched_yield'],
  override_options: ['b_sanitize=none'], install: true, install_dir: private_libdir)
executable('softhfi-rpcping', rpcping_sources,
  include_directories: root, dependencies: rpcping_libraries,
  install: true, install_rpath: '$ORIGIN' / import('fs').parent(bin_to_lib))

subdir('docs')
if get_option('tests')
  subdir('tests')
  fuzz_sources += files('tests/unit/clock.c', 'tests/unit/rig.c')
  test_libraries = libraries + tool_libraries + [tirpc, dependency('check')]
  unit_tests = executable('unit-tests', unit_sources + fuzz_sources,
    c_args: '-DFUZZ_CORPUS="@0@"'.format(meson.current_source_dir() / 'tests/fuzz/corpus'),
    link_args: '-Wl,--wrap=port_drop_keyed',
    link_whole: [common, model, daemon], include_directories: root, dependencies: test_libraries)
  test('unit', unit_tests, timeout: 600)
  if get_option('fuzz')
    executable('fuzz', fuzz_sources, 'tests/fuzz/main.c', link_args: '-fsanitize=fuzzer',
      link_whole: [common, model, daemon], include_directories: root, dependencies: test_libraries)
  endif
endif
