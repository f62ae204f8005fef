# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
tool_sources += files('environment.c', 'job.c', 'mpirun.c')
