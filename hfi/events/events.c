// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#define TRACE_DEFINE
#include "hfi/events/ctxts.h"
#include "hfi/events/fault.h"
#include "hfi/events/ibhdrs.h"
#include "hfi/events/ipoib.h"
#include "hfi/events/pinning.h"
#include "hfi/events/rc.h"
#include "hfi/events/rpcrdma.h"
#include "hfi/events/rvt.h"
#include "hfi/events/rx.h"
#include "hfi/events/sdma.h"
#include "hfi/events/tid.h"
#include "hfi/events/tid_rdma.h"
