/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#include "emu/common/lines.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "emu/common/topo/output.h"

static const char too_large[] = "it is too large";
static const char not_text[] =
	"it is not text, or is UTF-16 without a byte-order mark: unpack it, or save it as UTF-8";

static const struct mark {
	const char *bytes, *encoding;
	size_t width, low; /* of a code unit, and where its low byte is */
} marks[] = {
	{ "\xff\xfe", "UTF-16LE", 2, 0 },
	{ "\xfe\xff", "UTF-16BE", 2, 1 },
	{ "\xef\xbb\xbf", NULL, 1, 0 },
	{ "", NULL, 1, 0 },
};

static const struct mark *mark_of(const struct text *text)
{
	const struct mark *mark = marks;

	while (strncmp(text->bytes, mark->bytes, strlen(mark->bytes)) != 0)
		mark++;
	return mark;
}

/* The code unit at an offset if it is below 256, or else 0. */
static unsigned char unit_at(const struct text *text, const struct mark *mark, size_t at)
{
	if (at + mark->width > text->size || (mark->width > 1 && text->bytes[at + !mark->low]))
		return 0;
	return text->bytes[at + mark->low];
}

static size_t skip_units(const struct text *text, const struct mark *mark, size_t at,
			 const char *set)
{
	while (unit_at(text, mark, at) && strchr(set, unit_at(text, mark, at)))
		at += mark->width;
	return at;
}

/* Comes before decoding, so that it also serves XML, which expat decodes. */
static void make_plain(struct text *text, const struct mark *mark)
{
	size_t width = mark->width, out = 0, returns_end = 0;

	for (size_t in = 0; in < text->size; in += width) {
		unsigned char unit = unit_at(text, mark, in), plain = 0;

		if (unit == '\r') {
			returns_end = skip_units(text, mark, MAX(in, returns_end), "\r");
			if (unit_at(text, mark, returns_end) == '\n')
				continue;
			plain = '\n';
		} else if (unit == '\e' && unit_at(text, mark, in + width) == '[') {
			in = skip_units(text, mark, in + 2 * width, "0123456789;?");
			in -= isalpha(unit_at(text, mark, in)) ? 0 : width;
			continue;
		} else if (width > 1 ? unit == 0xa0 :
				       unit == 0xc2 && unit_at(text, mark, in + 1) == 0xa0) {
			in += width == 1;
			plain = ' ';
		}
		for (size_t i = 0; i < width && in + i < text->size; i++)
			text->bytes[out++] = plain && i == mark->low ? plain : text->bytes[in + i];
	}
	text->size = out;
	text->bytes[out] = '\0';
}

static const char *convert(struct text *text)
{
	iconv_t converter = iconv_open("UTF-8", text->encoding);

	if (converter == (iconv_t)-1)
		return "this system cannot read UTF-16: save it as UTF-8";

	size_t left = text->bytes + text->size - text->next, room = 2 * left;
	char *out = text->decoded = xcalloc(room + 1, 1);
	size_t result = iconv(converter, &text->next, &left, &out, &room);

	iconv_close(converter);
	text->next = text->decoded;
	if (result == (size_t)-1)
		return "its UTF-16 is damaged or cut short";
	return strchr(text->decoded, '\0') < out ? not_text : NULL;
}

/* `bytes` has room for a terminator. */
static const char *decode(struct text *text)
{
	text->bytes[text->size] = '\0';

	const struct mark *mark = mark_of(text);

	if (!mark->encoding && strlen(text->bytes) < text->size)
		return not_text;
	if (mark->encoding || strpbrk(text->bytes, "\r\e\xc2"))
		make_plain(text, mark);
	text->encoding = mark->encoding;
	text->next = text->bytes + strlen(mark->bytes);
	return mark->encoding ? convert(text) : NULL;
}

const char *text_decode(struct text *text, const void *data, size_t size)
{
	*text = (struct text){ .bytes = memcpy(xmalloc(size + 1), data, size), .size = size };
	return decode(text);
}

static const char *read_all(struct text *text, int fd, size_t limit)
{
	struct stat status;
	size_t room = 0;

	if (!fstat(fd, &status) && (size_t)status.st_size > limit)
		return too_large;
	for (;;) {
		if (text->size == room) {
			room = MAX(2 * room, (size_t)1 << 16);
			text->bytes = xreallocarray(text->bytes, room + 1, 1);
		}

		ssize_t got = read(fd, text->bytes + text->size, room - text->size);

		if (got <= 0)
			return got ? strerror(errno) : decode(text);
		/* Not even UTF-16 has these, so a device or an archive is not read to the limit. */
		if (memmem(text->bytes + text->size, got, "\0\0\0", 3))
			return not_text;
		text->size += got;
		if (text->size > limit)
			return too_large;
	}
}

const char *text_read(struct text *text, const char *path, size_t limit)
{
	int fd = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO);

	*text = (struct text){ 0 };
	if (fd < 0)
		return strerror(errno);

	const char *problem = read_all(text, fd, limit);
	struct stat file;

	if (!fstat(fd, &file))
		input_note(&file);
	close(fd);
	return problem;
}

void text_free(struct text *text)
{
	free(text->bytes);
	free(text->decoded);
}

char *text_next_line(struct text *text)
{
	while (*text->next) {
		char *line = (char *)skip_blanks(text->next), *end = strchrnul(line, '\n');

		text->next = *end ? end + 1 : end;
		text->line++;
		while (end > line && isspace((unsigned char)end[-1]))
			end--;
		*end = '\0';
		if (*line && *line != '#')
			return line;
	}
	return NULL;
}

char *text_placed(const char *source, unsigned int line, char *cause)
{
	char *message = line ? xasprintf("%s:%u: %s", source, line, cause) :
			       xasprintf("%s: %s", source, cause);

	free(cause);
	return message;
}

size_t text_offset(const struct text *text, unsigned int lines)
{
	const struct mark *mark = mark_of(text);
	size_t at = strlen(mark->bytes);

	for (; lines && at < text->size; at += mark->width)
		lines -= unit_at(text, mark, at) == '\n';
	return skip_units(text, mark, at, " \t");
}

bool take_char(const char **cursor, char c)
{
	const char *start = skip_blanks(*cursor);

	if (tolower((unsigned char)*start) != c)
		return false;
	*cursor = start + 1;
	return true;
}

bool take_word(const char **cursor, const char *word)
{
	const char *start = skip_blanks(*cursor);
	size_t length = strlen(word);

	if (strncasecmp(start, word, length) != 0 || isalpha((unsigned char)start[length]))
		return false;
	*cursor = start + length;
	return true;
}

bool take_number(const char **cursor, int base, uint64_t *number)
{
	const char *start = skip_blanks(*cursor);
	char *end;

	if (!isxdigit((unsigned char)*start))
		return false;
	errno = 0;

	uint64_t value = strtoull(start, &end, base ?: strncasecmp(start, "0x", 2) ? 10 : 16);

	if (end == start || errno)
		return false;
	*number = value;
	*cursor = end;
	return true;
}
