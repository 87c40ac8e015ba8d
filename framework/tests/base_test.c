// SPDX-License-Identifier: GPL-2.0-or-later
/* The base library: units, the map, quoting, the lexer and atomic files. */
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/lexer.h"
#include "base/map.h"
#include "base/units.h"
#include "tests/suite.h"

START_TEST(sizes_read_however_typed)
{
	static const char *const same[] = { "4096", "4k",     "4K",   "4KB",  "4KiB",
					    "4kib", "0x1000", "4.0K", "4096B" };
	static const char *const bad[] = {
		"",    "K",   "-4",	      "4Q",  "4KK",
		"1.5", "4 K", "99999999999T", "4.K", "18446744073709551616"
	};
	uint64_t bytes;

	for (size_t i = 0; i < ZT_COUNT(same); i++)
		ck_assert_msg(zt_parse_size(same[i], &bytes) && bytes == 4096, "%s", same[i]);
	for (size_t i = 0; i < ZT_COUNT(bad); i++)
		ck_assert_msg(!zt_parse_size(bad[i], &bytes), "%s", bad[i]);
	ck_assert(zt_parse_size("010", &bytes) && bytes == 10);
	ck_assert_str_eq(zt_size_label(1536 << 10).text, "1536K");
}
END_TEST

START_TEST(durations_need_a_unit_unless_given_one)
{
	uint64_t ns;

	ck_assert(zt_parse_duration("1.5ms", 0, &ns) && ns == 1500000);
	ck_assert(zt_parse_duration("0.5", ZT_NS_PER_S, &ns) && ns == 500000000);
	ck_assert(!zt_parse_duration("5", 0, &ns));
	ck_assert_str_eq(zt_duration_label(999999).text, "1ms");
	ck_assert_str_eq(zt_duration_label(20850000).text, "20.9ms");
}
END_TEST

START_TEST(map_agrees_with_an_array)
{
	uint64_t plain[257] = { 0 };
	struct zt_map map = { 0 };

	for (uint64_t step = 1; step < 20000; step++) {
		uint64_t key = zt_hash_mix(7, step) % ZT_COUNT(plain);
		uint64_t other = zt_hash_mix(9, step) % ZT_COUNT(plain);

		plain[key] = step % 3 ? step : 0;
		if (plain[key])
			*zt_map_at(&map, key << 12) = step;
		else
			zt_map_remove(&map, key << 12);
		if (zt_map_get(&map, other << 12) != plain[other])
			ck_abort_msg("key %d differs at step %d", (int)other, (int)step);
	}
	zt_map_free(&map);
}
END_TEST

START_TEST(printed_text_is_whole_at_every_length)
{
	for (int width = 1; width < 300; width++) {
		struct zt_text text = { 0 };

		zt_text_printf(&text, "a");
		zt_text_printf(&text, "%*d", width, 7);
		ck_assert_uint_eq(text.length, width + 1);
		ck_assert_str_eq(text.data + width, "7");
		zt_text_free(&text);
	}
}
END_TEST

START_TEST(text_stays_text)
{
	struct zt_text text = { 0 };

	zt_text_shell_word(&text, "it's $HOME");
	ck_assert_str_eq(zt_text_str(&text), "'it'\\''s $HOME'");
	zt_text_clear(&text);
	zt_text_markup(&text, "<a>&\x1b\xff é");
	ck_assert_str_eq(zt_text_str(&text), "&#60;a&#62;&#38;\\x1b\\xff é");
	zt_text_free(&text);
}
END_TEST

#define SAMPLE(text) text, sizeof(text) - 1

START_TEST(lexer_takes_any_editor_s_file)
{
	static const struct {
		const char *data;
		size_t size;
	} files[] = {
		{ SAMPLE("a\n\nb \"c d\" # note\n") },
		{ SAMPLE("\xef\xbb\xbf"
			 "a \r\n#\r\n\tb\t\"c d\"") },
		{ SAMPLE("a\r\rb\xc2\xa0\"c d\"\r") },
		{ SAMPLE("\xff\xfe"
			 "a\0\n\0\n\0b\0 \0\"\0c\0 \0d\0\"\0") },
	};
	struct zt_lines lines;
	struct zt_error err;

	for (size_t i = 0; i < ZT_COUNT(files); i++) {
		ck_assert_ok(zt_lines_parse(&lines, "f", files[i].data, files[i].size, &err), &err);
		ck_assert_uint_eq(lines.lines.count, 2);
		ck_assert_str_eq(lines.lines.items[0].words.items[0].text, "a");
		ck_assert_uint_eq(lines.lines.items[1].words.count, 2);
		ck_assert_str_eq(lines.lines.items[1].words.items[1].text, "c d");
		ck_assert_uint_eq(lines.lines.items[1].words.items[1].place.line, 3);
		zt_lines_free(&lines);
	}
}
END_TEST

START_TEST(lexer_refuses_binary_and_endless_lines)
{
	ZT_AUTOFREE char *endless = zt_format("a\n%*s", ZT_MAX_LINE_BYTES + 1, "b");
	struct zt_lines lines;
	struct zt_error err;

	ck_assert_int_lt(zt_lines_parse(&lines, "f", "a\nb\0", 4, &err), 0);
	ck_assert_contains(err.message, "f:2: holds a NUL byte");
	ck_assert_int_lt(zt_lines_parse(&lines, "f", endless, strlen(endless), &err), 0);
	ck_assert_contains(err.message, "f:2: the line is longer");
	ck_assert_int_lt(zt_lines_read(&lines, "/dev/zero", &err), 0);
	ck_assert_contains(err.message, "larger than the limit");
}
END_TEST

START_TEST(output_replaces_a_file_only_when_committed)
{
	const char *path = zt_test_path("file");
	const char *link = zt_test_path("link");
	struct zt_output output;
	struct zt_error err;
	struct stat status;
	ZT_AUTOFREE char *kept = NULL;
	ZT_AUTOFREE char *replaced = NULL;

	ck_assert_ok(zt_file_write(path, "old", 3, &err), &err);
	ck_assert_int_eq(symlink(path, link), 0);
	ck_assert_ok(zt_output_open(&output, link, &err), &err);
	fputs("half", output.stream);
	zt_output_discard(&output);
	kept = zt_attribute_read("%s", path);
	ck_assert_str_eq(kept, "old");
	ck_assert_ok(zt_file_write(link, "new", 3, &err), &err);
	replaced = zt_attribute_read("%s", path);
	ck_assert_str_eq(replaced, "new");
	ck_assert(!lstat(link, &status) && S_ISLNK(status.st_mode));
	ck_assert_int_eq(zt_file_write("/dev/full", "x", 1, &err), -ENOSPC);
}
END_TEST

ZT_SUITE(base)
{
	tcase_add_test(tests, sizes_read_however_typed);
	tcase_add_test(tests, durations_need_a_unit_unless_given_one);
	tcase_add_test(tests, map_agrees_with_an_array);
	tcase_add_test(tests, printed_text_is_whole_at_every_length);
	tcase_add_test(tests, text_stays_text);
	tcase_add_test(tests, lexer_takes_any_editor_s_file);
	tcase_add_test(tests, lexer_refuses_binary_and_endless_lines);
	tcase_add_test(tests, output_replaces_a_file_only_when_committed);
}
