/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#include "emu/common/topo/text.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "emu/common/topo/output.h"

static const char too_large[] = "it is too large";
static const char not_text[] = "it is not text: unpack it, or save it as UTF-8";

/* iconv's name for the text's encoding, or NULL if it is not UTF-16. Our formats start in ASCII. */
static const char *utf16_name(const char *data, size_t size)
{
	if (size < 2)
		return NULL;
	if (!memcmp(data, "\xff\xfe", 2) || !memcmp(data, "\xfe\xff", 2))
		return "UTF-16";
	return !data[0] == !data[1] ? NULL : data[0] ? "UTF-16LE" : "UTF-16BE";
}

static const char *from_utf16(struct text *text, size_t *size)
{
	iconv_t converter = iconv_open("UTF-8", utf16_name(text->bytes, *size));

	if (converter == (iconv_t)-1)
		return "this system cannot read UTF-16: save it as UTF-8";

	size_t room = 2 * *size;
	char *utf8 = xmalloc(room + 1), *in = text->bytes, *out = utf8;
	size_t result = iconv(converter, &in, size, &out, &room);

	iconv_close(converter);
	free(text->bytes);
	text->bytes = utf8;
	text->was_utf16 = true;
	*size = out - utf8;
	return result == (size_t)-1 ? "its UTF-16 is damaged or cut short" : NULL;
}

/* Undoes what terminals and web pages add: returns, colours and no-break spaces. */
static void make_plain(char *bytes)
{
	char *out = strpbrk(bytes, "\r\e\xc2");

	if (!out)
		return;
	for (const char *in = out; *in;) {
		if (*in == '\r') {
			size_t returns = strspn(in, "\r");

			in += returns;
			if (*in != '\n')
				out = (char *)memset(out, '\n', returns) + returns;
		} else if (in[0] == '\e' && in[1] == '[') {
			in += 2 + strspn(in + 2, "0123456789;?");
			in += !!isalpha((unsigned char)*in);
		} else if (in[0] == '\xc2' && in[1] == '\xa0') {
			in += 2;
			*out++ = ' ';
		} else {
			*out++ = *in++;
		}
	}
	*out = '\0';
}

/* `bytes` has room for a terminator. */
static const char *decode(struct text *text, size_t size)
{
	const char *problem = utf16_name(text->bytes, size) ? from_utf16(text, &size) : NULL;

	if (problem)
		return problem;
	if (memchr(text->bytes, '\0', size))
		return not_text;
	text->bytes[size] = '\0';
	make_plain(text->bytes);
	text->next = text->bytes + (strncmp(text->bytes, "\xef\xbb\xbf", 3) ? 0 : 3);
	return NULL;
}

const char *text_decode(struct text *text, const void *data, size_t size)
{
	*text = (struct text){ .bytes = memcpy(xmalloc(size + 1), data, size) };
	return decode(text, size);
}

static const char *read_all(struct text *text, int fd, size_t limit)
{
	struct stat status;
	size_t size = 0, room = 0;

	if (!fstat(fd, &status) && (size_t)status.st_size > limit)
		return too_large;
	for (;;) {
		if (size == room) {
			room = MAX(2 * room, (size_t)1 << 16);
			text->bytes = xreallocarray(text->bytes, room + 1, 1);
		}

		ssize_t got = read(fd, text->bytes + size, room - size);

		if (got <= 0)
			return got ? strerror(errno) : decode(text, size);
		if (memchr(text->bytes + size, '\0', got) && !utf16_name(text->bytes, size + got))
			return not_text;
		size += got;
		if (size > limit)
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

char *text_next_line(struct text *text)
{
	if (!*text->next)
		return NULL;

	char *line = (char *)skip_blanks(text->next), *end = strchrnul(line, '\n');

	text->next = *end ? end + 1 : end;
	text->line++;
	while (end > line && isspace((unsigned char)end[-1]))
		end--;
	*end = '\0';
	return line;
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
