// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * Compiles a filter to a list of tests that each name the next by their outcome. While it is
 * parsed, an expression is a run of tests whose ways out are ACCEPT and REJECT.
 */
#include "trace/filter.h"

#include <ctype.h>
#include <errno.h>

#include "trace/base/escape.h"
#include "trace/base/nearest.h"

struct parser {
	struct trace_filter *filter;
	const struct trace_format *format;
	struct trace_filter_error *error;
	const char *at;
	unsigned int count; /* of tests */
};

static bool refuse(struct parser *parser, const char *message)
{
	parser->error->position = parser->at - parser->filter->text;
	parser->error->message = message;
	return false;
}

static void skip_space(struct parser *parser)
{
	while (isspace((uint8_t)*parser->at))
		parser->at++;
}

static bool take(struct parser *parser, const char *token)
{
	skip_space(parser);
	if (strncmp(parser->at, token, strlen(token)) != 0)
		return false;
	parser->at += strlen(token);
	return true;
}

static bool refuse_field(struct parser *parser, size_t length)
{
	struct nearest nearest = { parser->at, length };

	for (size_t i = 0; i < parser->format->field_count; i++)
		nearest_offer(&nearest, parser->format->fields[i].name);
	parser->error->unknown_length = length;
	parser->error->nearest = nearest.best;
	return refuse(parser, "Field not found");
}

static bool parse_field(struct parser *parser, struct trace_test *test)
{
	static const struct trace_place task_name = { .shape = TRACE_TASK_NAME, .is_text = true };
	size_t length = strspn(parser->at, TRACE_NAME_CHARACTERS);
	char name[TRACE_FILTER_TEXT_MAX] = "";
	const struct trace_place *place =
		trace_format_field(parser->format, strncat(name, parser->at, length));

	if (!length)
		return refuse(parser, "Field name expected");
	if (!place && (strcmp(name, "comm") == 0 || strcmp(name, "COMM") == 0))
		place = &task_name;
	if (!place)
		return refuse_field(parser, length);
	if (!place->is_text && place->shape != TRACE_NUMBER)
		return refuse(parser, "Illegal operation for field type");
	test->place = *place;
	parser->at += length;
	return true;
}

static bool parse_comparison(struct parser *parser, struct trace_test *test)
{
	static const char *const symbols[] = {
		[TRACE_EQUAL] = "==",  [TRACE_UNEQUAL] = "!=",	[TRACE_AT_MOST] = "<=",
		[TRACE_LESS] = "<",    [TRACE_AT_LEAST] = ">=", [TRACE_GREATER] = ">",
		[TRACE_ANY_BIT] = "&", [TRACE_GLOB] = "~",
	};

	for (size_t i = 0; i < ARRAY_SIZE(symbols); i++) {
		if (!take(parser, symbols[i]))
			continue;
		test->comparison = i;
		if (i <= TRACE_UNEQUAL || (i == TRACE_GLOB) == test->place.is_text)
			return true;
		parser->at -= strlen(symbols[i]);
		return refuse(parser, "Illegal operation for field type");
	}
	return refuse(parser, "Invalid operator");
}

static bool parse_string(struct parser *parser, struct trace_test *test)
{
	const char *end = strchr(parser->at + 1, *parser->at);

	if (!test->place.is_text)
		return refuse(parser, "Expecting numeric field");
	if (!end)
		return refuse(parser, "Missing matching quote");
	test->text_start = parser->at + 1 - parser->filter->text;
	test->text_length = end - parser->at - 1;
	parser->at = end + 1;
	return true;
}

static bool parse_number(struct parser *parser, struct trace_test *test)
{
	const struct trace_place *place = &test->place;
	char *end;

	if (place->is_text)
		return refuse(parser, "Expecting string field");
	errno = 0;

	uint64_t value = place->is_signed ? (uint64_t)strtoll(parser->at, &end, 0) :
					    strtoull(parser->at, &end, 0);

	if (errno || end == parser->at || isalnum((uint8_t)*end) ||
	    (*parser->at == '-' && !place->is_signed))
		return refuse(parser, "Illegal integer value");
	/* Like the kernel, convert it to the field's type. */
	test->number = trace_element(place, (const uint8_t *)&value);
	parser->at = end;
	return true;
}

static bool parse_test(struct parser *parser)
{
	if (parser->count == TRACE_FILTER_TESTS_MAX)
		return refuse(parser, "Too many terms in predicate expression");

	struct trace_test *test = &parser->filter->tests[parser->count++];

	test->next[false] = TRACE_FILTER_REJECT;
	test->next[true] = TRACE_FILTER_ACCEPT;
	if (!parse_field(parser, test) || !parse_comparison(parser, test))
		return false;
	skip_space(parser);
	if (*parser->at == '"' || *parser->at == '\'')
		return parse_string(parser, test);
	if (*parser->at == '-' || isdigit((uint8_t)*parser->at))
		return parse_number(parser, test);
	return refuse(parser, "Invalid value (did you forget quotes)?");
}

/* Gives new targets to the ways out of the tests from `first` on. */
static void redirect(struct parser *parser, unsigned int first, uint8_t accept, uint8_t reject)
{
	for (unsigned int i = first; i < parser->count; i++) {
		for (uint8_t *next = parser->filter->tests[i].next, *end = next + 2; next < end;
		     next++)
			if (*next >= TRACE_FILTER_ACCEPT)
				*next = *next == TRACE_FILTER_ACCEPT ? accept : reject;
	}
}

static bool parse_any(struct parser *parser);

static bool parse_term(struct parser *parser)
{
	unsigned int first = parser->count;

	if (take(parser, "!")) {
		bool good = parse_term(parser);

		redirect(parser, first, TRACE_FILTER_REJECT, TRACE_FILTER_ACCEPT);
		return good;
	}
	if (!take(parser, "("))
		return parse_test(parser);
	return parse_any(parser) && (take(parser, ")") || refuse(parser, "Too many '('"));
}

static bool parse_all(struct parser *parser)
{
	for (unsigned int first = parser->count; parse_term(parser);) {
		if (!take(parser, "&&"))
			return true;
		redirect(parser, first, parser->count, TRACE_FILTER_REJECT);
	}
	return false;
}

static bool parse_any(struct parser *parser)
{
	for (unsigned int first = parser->count; parse_all(parser);) {
		if (!take(parser, "||"))
			return true;
		redirect(parser, first, TRACE_FILTER_ACCEPT, parser->count);
	}
	return false;
}

bool trace_filter_compile(struct trace_filter *filter, const struct trace_format *format,
			  const char *text, struct trace_filter_error *error)
{
	struct parser parser = { filter, format, error, filter->text };

	memset(filter, 0, sizeof(*filter));
	*error = (struct trace_filter_error){ 0 };
	if (snprintf(filter->text, sizeof(filter->text), "%s", text) >= TRACE_FILTER_TEXT_MAX) {
		parser.at += TRACE_FILTER_TEXT_MAX - 1;
		return refuse(&parser, "Filter too long");
	}
	if (!parse_any(&parser))
		return false;
	return !*parser.at ||
	       refuse(&parser, *parser.at == ')' ? "Too few '('" : "Expecting && or ||");
}

char *trace_filter_explain(const char *text, const struct trace_filter_error *error)
{
	char *good = trace_escape_bytes(text, error->position);
	char *rest = trace_escape_copy(text + error->position);
	char *hint = error->nearest ? xasprintf("; did you mean '%s'?", error->nearest) : NULL;
	char *explanation =
		xasprintf("column %zu: %s%s\n  %s%s\n  %*s^", error->position + 1, error->message,
			  hint ?: "", good, rest, (int)strlen(good), "");

	free(good);
	free(rest);
	free(hint);
	return explanation;
}
