# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
# Between them, these builds reach libc's plain, 64-bit and fortified entry points.
foreach name, flags : {
  'pathcalls': ['-U_FILE_OFFSET_BITS', '-U_FORTIFY_SOURCE'],
  'pathcalls-fortified': ['-U_FILE_OFFSET_BITS', '-U_FORTIFY_SOURCE', '-D_FORTIFY_SOURCE=2'],
  'pathcalls-fortified-64': ['-U_FORTIFY_SOURCE', '-D_FORTIFY_SOURCE=2'],
}
  executable(name, 'pathcalls.c', c_args: flags,
    override_options: ['b_sanitize=none', 'optimization=1'])
endforeach
shared_module('constructor', 'constructor.c', dependencies: threads,
  override_options: ['b_sanitize=none'])
shared_module('late_pm', 'late_pm.c', dependencies: threads,
  override_options: ['b_sanitize=none'])
