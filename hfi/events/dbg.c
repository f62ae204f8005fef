// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include <stdarg.h>

#define TRACE_DEFINE
#include "hfi/events/dbg.h"

#define MESSAGE_MAX 512 /* the driver's MAX_MSG_LEN */

void hfi1_dbg_print(const struct trace_task *task, const struct trace_event *event,
		    const char *function, const char *format, ...)
{
	char message[MESSAGE_MAX];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	trace_emit_dbg(task, event, &(struct trace_args_dbg){ function, message });
}
