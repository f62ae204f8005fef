/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Trace events in ftrace's format. Installed as <softhfi/trace.h>.
 *
 * Declare an event once, in a header that includes no other event header:
 *
 *	#define REQUEST_FIELDS(F)       \
 *		F(STRING, peer)         \
 *		F(INT, uint32_t, xid)
 *	TRACE_CLASS(request, REQUEST_FIELDS, "peer=%s xid=0x%08x", __get_str(peer), REC->xid);
 *	TRACE_EVENT(myapp, request_sent, request);
 *
 * One C file defines TRACE_DEFINE and then includes that header. Fire the event with
 *
 *	trace(task, request_sent, .peer = name, .xid = xid);
 *
 * Kinds of field, and what trace() takes for them (one that is left out is zero or empty):
 *
 *	F(INT, type, name)		a number
 *	F(BE16, type, name)		a number in host order, stored big-endian; also BE32, BE64
 *	F(ENUM, type, name, names)	an index into the array of strings `names`, which need only
 *					be visible under TRACE_DEFINE; print it with __name_of(name)
 *	F(STRING, name)			a string
 *	F(ARRAY, type, name, count)	a pointer to `count` elements
 *	F(DYNAMIC, type, name)		a pointer, and the number of elements in name_count
 */
#pragma once

#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define TRACE_API __attribute__((visibility("default")))

/* Strings and dynamic arrays are cut so that a record fits a page. */
#define TRACE_RECORD_MAX 4064

struct trace_field {
	const char *type;
	const char *name;
	uint16_t offset;
	uint16_t size;
	uint16_t count; /* of a fixed array */
	bool is_signed;
	const char *const *names;
	size_t name_count;
};

struct trace_class {
	const struct trace_field *(*fields)(void); /* ends with a nameless one */
	const char *print_format;
	const char *print_arguments;
	void (*generate_print)(FILE *out); /* writes both, where they are NULL */
};

struct trace_event {
	uint16_t id;
	const char *system;
	const char *name;
	const struct trace_class *layout;
	struct trace_event *next;
};

/* What a call site needs of one thread's writer. */
struct trace_writer {
	const volatile uint8_t *enabled; /* by event id */
};

/* Whom records are ascribed to. `writer` is never NULL. */
struct trace_task {
	struct trace_writer *writer;
	int32_t pid;
	const char *name; /* for filters on `comm`; may be NULL */
};

#define trace_enabled(task, event) \
	__builtin_expect((task)->writer->enabled[trace_event_##event.id] != 0, 0)

/* The fields are evaluated only if the event is enabled. */
#define trace(task, event, ...)                                                                   \
	do {                                                                                      \
		const struct trace_task *trace_task_ = (task);                                    \
		if (trace_enabled(trace_task_, event))                                            \
			trace_fire_##event(trace_task_, &(trace_args_of_##event){ __VA_ARGS__ }); \
	} while (0)

/*
 * For applications, in libsofthfi-trace.
 */

/* The calling thread, with a ring of its own. Under `softhfi exec` it joins the fabric's trace. */
TRACE_API const struct trace_task *trace_self(void);

/* Writes this process's events as a trace.dat. Returns 0, or -1 with errno set. */
TRACE_API int trace_save(const char *path);

/*
 * The rest serves the macros.
 */

TRACE_API void trace_register(struct trace_event *event);
TRACE_API unsigned char *trace_reserve(const struct trace_task *task,
				       const struct trace_event *event, size_t size);
TRACE_API void trace_commit(struct trace_writer *writer);

#define TRACE_TEXT_(...) #__VA_ARGS__
#define TRACE_TEXT(...) TRACE_TEXT_(__VA_ARGS__)

#define TRACE_CLASS(class, FIELDS, format, ...) \
	TRACE_CLASS_(class, FIELDS, format, TRACE_TEXT(__VA_ARGS__), NULL)

/* For a print format that `function` writes. */
#define TRACE_GENERATED_CLASS(class, FIELDS, function) \
	TRACE_CLASS_(class, FIELDS, NULL, NULL, function)

#define TRACE_CLASS_(class, FIELDS, ...)                                                        \
	struct trace_args_##class                                                               \
	{                                                                                       \
		FIELDS(TRACE_ARG)                                                               \
	};                                                                                      \
	void trace_emit_##class(const struct trace_task *task, const struct trace_event *event, \
				const struct trace_args_##class *args);                         \
	TRACE_DEFINE_CLASS(class, FIELDS, __VA_ARGS__)                                          \
	extern const struct trace_class trace_class_##class

#define TRACE_EVENT(system, event, class)                                             \
	extern struct trace_event trace_event_##event;                                \
	static inline void trace_fire_##event(const struct trace_task *task,          \
					      const struct trace_args_##class *args)  \
	{                                                                             \
		trace_emit_##class(task, &trace_event_##event, args);                 \
	}                                                                             \
	TRACE_DEFINE_EVENT(#system, #event, trace_event_##event, trace_class_##class) \
	typedef struct trace_args_##class trace_args_of_##event

#define TRACE_ARG(kind, ...) TRACE_ARG_##kind(__VA_ARGS__)
#define TRACE_ARG_INT(type, name) type name;
#define TRACE_ARG_BE16 TRACE_ARG_INT
#define TRACE_ARG_BE32 TRACE_ARG_INT
#define TRACE_ARG_BE64 TRACE_ARG_INT
#define TRACE_ARG_ENUM(type, name, names) type name;
#define TRACE_ARG_STRING(name) const char *name;
#define TRACE_ARG_ARRAY(type, name, count) const void *name;
#define TRACE_ARG_DYNAMIC(type, name) \
	const void *name;             \
	size_t name##_count;

#ifdef TRACE_DEFINE
#include "define.h"
#else
#define TRACE_DEFINE_CLASS(class, FIELDS, ...)
#define TRACE_DEFINE_EVENT(system, name, variable, class)
#endif
