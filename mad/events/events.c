// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#define TRACE_DEFINE
#include "mad/events/ib_mad.h"
#include "mad/events/ib_umad.h"
#include "mad/events/softhfi_mad.h"
