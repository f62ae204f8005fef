/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Expands a list of fields into the record, its description and the function that fills it. */
#pragma once

#define TRACE_MEMBER(kind, ...) TRACE_MEMBER_##kind(__VA_ARGS__)
#define TRACE_MEMBER_INT(type, name) type name;
#define TRACE_MEMBER_BE16 TRACE_MEMBER_INT
#define TRACE_MEMBER_BE32 TRACE_MEMBER_INT
#define TRACE_MEMBER_BE64 TRACE_MEMBER_INT
#define TRACE_MEMBER_ENUM(type, name, names) type name;
#define TRACE_MEMBER_STRING(name) uint32_t name;
#define TRACE_MEMBER_ARRAY(type, name, count) type name[count];
#define TRACE_MEMBER_DYNAMIC(type, name) uint32_t name;

#define TRACE_ROW(text, type, name, ...)      \
	{ text,                               \
	  #name,                              \
	  offsetof(trace_record_, name),      \
	  sizeof(((trace_record_ *)0)->name), \
	  .is_signed = (type)-1 < (type)1,    \
	  __VA_ARGS__ },
#define TRACE_DESCRIBE(kind, ...) TRACE_DESCRIBE_##kind(__VA_ARGS__)
/* By now the preprocessor has made _Bool of bool. */
#define TRACE_DESCRIBE_INT(type, name) \
	TRACE_ROW(_Generic((type)0, _Bool : "bool", default : #type), type, name, .count = 0)
#define TRACE_DESCRIBE_BE16 TRACE_DESCRIBE_INT
#define TRACE_DESCRIBE_BE32 TRACE_DESCRIBE_INT
#define TRACE_DESCRIBE_BE64 TRACE_DESCRIBE_INT
#define TRACE_DESCRIBE_ENUM(type, name, table) \
	TRACE_ROW(#type, type, name, .names = table, .name_count = sizeof(table) / sizeof(*(table)))
#define TRACE_DESCRIBE_STRING(name) TRACE_DESCRIBE_DYNAMIC(char, name)
#define TRACE_DESCRIBE_ARRAY(type, name, length) TRACE_ROW(#type, type, name, .count = length)
#define TRACE_DESCRIBE_DYNAMIC(type, name) \
	TRACE_ROW("__data_loc " #type "[]", type, name, .count = 0)

/* Leaves in name_ the place of a variable part: its length above its offset. */
#define TRACE_MEASURE(kind, ...) TRACE_MEASURE_##kind(__VA_ARGS__)
#define TRACE_MEASURE_INT(...)
#define TRACE_MEASURE_BE16(...)
#define TRACE_MEASURE_BE32(...)
#define TRACE_MEASURE_BE64(...)
#define TRACE_MEASURE_ENUM(...)
#define TRACE_MEASURE_ARRAY(...)
#define TRACE_MEASURE_STRING(name) \
	uint32_t name##_ = trace_place(&used, (args->name ? strlen(args->name) : 0) + 1, 1);
#define TRACE_MEASURE_DYNAMIC(type, name) \
	uint32_t name##_ = trace_place(&used, args->name ? args->name##_count : 0, sizeof(type));

#define TRACE_PUT(type, name, value) \
	memcpy(record + offsetof(trace_record_, name), &(type){ value }, sizeof(type));
#define TRACE_STORE(kind, ...) TRACE_STORE_##kind(__VA_ARGS__)
#define TRACE_STORE_INT(type, name) TRACE_PUT(type, name, args->name)
#define TRACE_STORE_BE16(type, name) TRACE_PUT(type, name, htobe16(args->name))
#define TRACE_STORE_BE32(type, name) TRACE_PUT(type, name, htobe32(args->name))
#define TRACE_STORE_BE64(type, name) TRACE_PUT(type, name, htobe64(args->name))
#define TRACE_STORE_ENUM(type, name, names) TRACE_STORE_INT(type, name)
#define TRACE_STORE_ARRAY(type, name, count) \
	if (args->name)                      \
		memcpy(record + offsetof(trace_record_, name), args->name, sizeof(type[count]));
#define TRACE_STORE_DYNAMIC(type, name)    \
	TRACE_PUT(uint32_t, name, name##_) \
	if (args->name)                    \
		trace_copy(record + (uint16_t)name##_, args->name, name##_ >> 16);
#define TRACE_STORE_STRING(name)        \
	TRACE_STORE_DYNAMIC(char, name) \
	record[(uint16_t)name##_ + (name##_ >> 16) - 1] = 0;

/* The last bytes of a record are kept for the terminators of strings that found no room. */
#define TRACE_SPARE 32

static inline uint32_t trace_place(size_t *used, size_t count, size_t unit)
{
	size_t offset = *used;
	size_t room = offset < TRACE_RECORD_MAX - TRACE_SPARE ?
			      TRACE_RECORD_MAX - TRACE_SPARE - offset :
			      1;
	size_t length = (count < room / unit ? count : room / unit) * unit;

	*used += length;
	return (uint32_t)(length << 16 | offset);
}

/* These two keep the compiler from string instructions, which take longer than a whole event. */
static inline void trace_copy(unsigned char *to, const void *from, size_t length)
{
	if (length >= 8 && length <= 16) {
		memcpy(to, from, 8);
		memcpy(to + length - 8, (const char *)from + length - 8, 8);
	} else {
		__asm__("" : "+r"(length));
		memcpy(to, from, length);
	}
}

static inline void trace_zero(unsigned char *record, size_t start, size_t end)
{
	for (; start + 64 < end; start += 64)
		memset(record + start, 0, 64);
	memset(record + start, 0, end - start);
}

#define TRACE_COMMON_SIZE 8

#define TRACE_DEFINE_CLASS(class, FIELDS, ...)                                                  \
	struct trace_record_##class                                                             \
	{                                                                                       \
		uint32_t common_[TRACE_COMMON_SIZE / 4];                                        \
		FIELDS(TRACE_MEMBER)                                                            \
		char variable_[];                                                               \
	};                                                                                      \
	_Static_assert(sizeof(struct trace_record_##class) < TRACE_RECORD_MAX - TRACE_SPARE,    \
		       "a record must fit a page");                                             \
	static const struct trace_field *trace_fields_##class(void)                             \
	{                                                                                       \
		typedef struct trace_record_##class trace_record_;                              \
		static const struct trace_field fields[] = { FIELDS(TRACE_DESCRIBE){ 0 } };     \
		return fields;                                                                  \
	}                                                                                       \
	const struct trace_class trace_class_##class = { trace_fields_##class, __VA_ARGS__ };   \
	void trace_emit_##class(const struct trace_task *task, const struct trace_event *event, \
				const struct trace_args_##class *args)                          \
	{                                                                                       \
		typedef struct trace_record_##class trace_record_;                              \
		size_t used = offsetof(trace_record_, variable_);                               \
		FIELDS(TRACE_MEASURE)                                                           \
		unsigned char *record = trace_reserve(task, event, used);                       \
		if (!record)                                                                    \
			return;                                                                 \
		trace_zero(record, TRACE_COMMON_SIZE, offsetof(trace_record_, variable_));      \
		FIELDS(TRACE_STORE)                                                             \
		trace_commit(task->writer);                                                     \
	}

#define TRACE_DEFINE_EVENT(system_name, event_name, variable, class)            \
	struct trace_event variable = { .system = system_name,                  \
					.name = event_name,                     \
					.layout = &class };                     \
	__attribute__((constructor(101))) static void register_##variable(void) \
	{                                                                       \
		trace_register(&variable);                                      \
	}
