/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Small tools for every layer. They live here because trace/ is the lowest. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h> /* MIN, MAX */
#include <sys/queue.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define BIT(n) (UINT64_C(1) << (n))
#define DIV_ROUND_UP(n, unit) (((n) + (unit)-1) / (unit))
#define ROUND_UP(n, unit) (DIV_ROUND_UP(n, unit) * (unit))
#define container_of(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

/* The body may remove `item`, but no other element. */
#define TAILQ_FOREACH_SAFE(item, head, link)                                      \
	for (__typeof__(TAILQ_FIRST(head)) item = TAILQ_FIRST(head), next_##item; \
	     item && (next_##item = TAILQ_NEXT(item, link), true); item = next_##item)

/*
 * A table whose rows are written beside the code they describe and collected by the linker, in
 * link order:
 *
 *	REGISTER(commands, struct command, up) = { .name = "up", ... };
 *	FOR_EACH_REGISTERED(commands, struct command, command) ...
 *
 * The section holds pointers, since sanitizers and the compiler pad larger objects.
 */
#define REGISTER(table, type, name)                                                  \
	static const type table##_##name;                                            \
	static const type *const table##_row_##name                                  \
		__attribute__((used, section("softhfi_" #table))) = &table##_##name; \
	static const type table##_##name

#define REGISTERED_EDGE(table, edge)                                  \
	({                                                            \
		extern const void *const __##edge##_softhfi_##table[] \
			__attribute__((weak, visibility("hidden")));  \
		__##edge##_softhfi_##table;                           \
	})

#define FOR_EACH_REGISTERED(table, type, row)                                                   \
	for (const type *row, *const *slot_##row = (const void *)REGISTERED_EDGE(table, start); \
	     (const void *)slot_##row != REGISTERED_EDGE(table, stop) && (row = *slot_##row);   \
	     slot_##row++)

/* For allocations whose size no client controls. Not for the shim, which must never abort. */
__attribute__((returns_nonnull)) static inline void *must_have(void *memory)
{
	if (!memory) {
		fputs("softhfi: out of memory\n", stderr);
		abort();
	}
	return memory;
}

static inline void *xmalloc(size_t size)
{
	return must_have(malloc(size ? size : 1));
}

static inline void *xcalloc(size_t count, size_t size)
{
	return must_have(calloc(count ? count : 1, size));
}

static inline void *xreallocarray(void *memory, size_t count, size_t size)
{
	return must_have(reallocarray(memory, count ? count : 1, size));
}

/* Makes room for element `count` of an array that nothing else allocates. It may shrink. */
static inline void *xgrow(void *array, size_t count, size_t size)
{
	bool full = (count & (count - 1)) == 0;

	return full ? xreallocarray(array, 2 * count, size) : array;
}

/* Adds an element to such an array. */
#define APPEND(array, count, ...)                                \
	do {                                                     \
		(array) = xgrow(array, count, sizeof(*(array))); \
		(array)[count] = (__VA_ARGS__);                  \
		(count)++;                                       \
	} while (0)

static inline char *xstrdup(const char *text)
{
	return must_have(strdup(text));
}

PRINTF_LIKE(1, 0) static inline char *xvasprintf(const char *format, va_list arguments)
{
	char *text;

	return must_have(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

PRINTF_LIKE(1, 2) static inline char *xasprintf(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = xvasprintf(format, arguments);
	va_end(arguments);
	return text;
}
