// SPDX-License-Identifier: GPL-2.0-or-later
/* Splits text into lines of words, whatever editor saved it. */
#include "base/lexer.h"

#include <iconv.h>
#include <stdint.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"

/* The length of the blank at @at. Text pasted from a web page has no-break spaces. */
static size_t blank_length(const char *at)
{
	if (*at && strchr(" \t\f\v", *at))
		return 1;
	return zt_starts_with(at, "\xc2\xa0") ? 2 : 0;
}

/* Copies the word to its text, which is zeroed and has room. Returns where it ends in the line. */
static char *read_word(char *at, struct zt_line *line, struct zt_word *word)
{
	char *text = word->text;

	word->rest = at;
	for (; *at && (line->open_quote || !blank_length(at)); at++) {
		if (*at == '"') {
			line->open_quote = !line->open_quote;
			word->quoted = true;
			continue;
		}
		if (line->open_quote && *at == '\\' && (at[1] == '"' || at[1] == '\\'))
			at++;
		*text++ = *at;
	}
	return at;
}

static void add_line(struct zt_lines *lines, const char *data, size_t length, unsigned int number)
{
	struct zt_line line = { 0 };

	while (length && strchr(" \t", data[length - 1]))
		length--;
	line.typed = memcpy(zt_alloc(2, length + 1), data, length);
	for (char *at = line.typed; *at && *at != '#';) {
		struct zt_word *word;

		if (blank_length(at)) {
			at += blank_length(at);
			continue;
		}
		word = zt_vec_add(&line.words);
		word->place = (struct zt_place){ lines->file, number,
						 (unsigned int)(at - line.typed) + 1 };
		word->text = at + length + 1;
		at = read_word(at, &line, word);
	}
	lines->word_count += line.words.count;
	if (line.words.count)
		zt_vec_push(&lines->lines, line);
	else
		free(line.typed);
}

static int split_lines(struct zt_lines *lines, const char *data, size_t size, struct zt_error *err)
{
	struct zt_place place = { lines->file, 1, 0 };
	size_t start = size >= 3 && !memcmp(data, "\xef\xbb\xbf", 3) ? 3 : 0;

	for (; start < size; place.line++) {
		size_t end = start;

		while (end < size && data[end] != '\n' && data[end] != '\r')
			end++;
		if (memchr(data + start, '\0', end - start))
			return zt_fail_at(err, &place,
					  "holds a NUL byte, so this is not a text file");
		if (end - start > ZT_MAX_LINE_BYTES)
			return zt_fail_at(err, &place,
					  "the line is longer than the limit of %u bytes",
					  ZT_MAX_LINE_BYTES);
		add_line(lines, data + start, end - start, place.line);
		if (lines->lines.count > ZT_MAX_LINES)
			return zt_fail_at(err, &place,
					  "the file has more lines than the limit of %u",
					  ZT_MAX_LINES);
		if (lines->word_count > ZT_MAX_WORDS)
			return zt_fail_at(err, &place,
					  "the file has more words than the limit of %u",
					  ZT_MAX_WORDS);
		start = end + 1 + (end + 1 < size && data[end] == '\r' && data[end + 1] == '\n');
	}
	return 0;
}

static int split_utf16(struct zt_lines *lines, const char *data, size_t size, struct zt_error *err)
{
	iconv_t converter = iconv_open("UTF-8", "UTF-16");
	size_t room = size * 2;
	ZT_AUTOFREE char *utf8 = zt_alloc(room, 1);
	char *in = (char *)data;
	char *out = utf8;
	size_t converted;

	if ((intptr_t)converter == -1)
		return zt_fail_errno(err, "%s: cannot convert UTF-16", lines->file);
	converted = iconv(converter, &in, &size, &out, &room);
	iconv_close(converter);
	if (converted == (size_t)-1)
		return zt_fail(err, -EINVAL, "%s: is not valid UTF-16", lines->file);
	return split_lines(lines, utf8, (size_t)(out - utf8), err);
}

int zt_lines_parse(struct zt_lines *lines, const char *file, const char *data, size_t size,
		   struct zt_error *err)
{
	bool utf16 = size >= 2 && (!memcmp(data, "\xff\xfe", 2) || !memcmp(data, "\xfe\xff", 2));
	int ret;

	*lines = (struct zt_lines){ .file = zt_strdup(file) };
	ret = utf16 ? split_utf16(lines, data, size, err) : split_lines(lines, data, size, err);
	if (ret)
		zt_lines_free(lines);
	return ret;
}

int zt_lines_read(struct zt_lines *lines, const char *path, struct zt_error *err)
{
	struct zt_text text = { 0 };
	int ret = zt_file_read(path, ZT_MAX_TEXT_FILE_BYTES, &text, err);

	*lines = (struct zt_lines){ 0 };
	if (!ret)
		ret = zt_lines_parse(lines, path, zt_text_str(&text), text.length, err);
	zt_text_free(&text);
	return ret;
}

void zt_lines_free(struct zt_lines *lines)
{
	zt_vec_for_each(line, &lines->lines) {
		zt_vec_free(&line->words);
		free(line->typed);
	}
	zt_vec_free(&lines->lines);
	free(lines->file);
	lines->file = NULL;
}
