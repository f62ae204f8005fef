/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A probe judges nothing: it prints "question<TAB>answer" lines, for comparison with a kernel's. */
#pragma once

#include <err.h>
#include <errno.h>

#include "trace/base/util.h"

/* For what a probe cannot go on without. */
#define NEED(condition) ((condition) ? (void)0 : err(1, "line %d: %s", __LINE__, #condition))

static inline const char *error_name(int number)
{
	return number ? strerrorname_np(abs(number)) : "ok";
}

/* The question is the call's own text. These take the three ways in which calls fail. */
#define SHOW_ERROR(call) printf("%s\t%s\n", #call, error_name(call))
#define SHOW_POINTER(call) printf("%s\t%s\n", #call, error_name((call) ? 0 : errno))
#define SHOW_ERRNO(call) printf("%s\t%s\n", #call, error_name((call) < 0 ? errno : 0))
#define SHOW_NUMBER(value) printf("%s\t%#llx\n", #value, (unsigned long long)(value))
