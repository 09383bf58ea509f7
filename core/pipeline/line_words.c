#include "core/pipeline/line_words.h"

#include <ctype.h>

#include "core/formats/registry.h"
#include "core/fs/file_list.h"
#include "core/fs/folders.h"
#include "core/fs/path_pattern.h"
#include "core/fs/paths.h"

size_t gi_word_key_length(const char *text)
{
    size_t length = gi_field_name_length(text);
    return text[length] == '=' && text[length + 1] != '=' && !gi_path_exists(text) ? length : 0;
}

bool gi_check_output_word(const char *path, int number, struct gi_faults *faults)
{
    const char *name = gi_path_name(path);
    if (strchr(path, '*'))
        return gi_fault(faults, number,
                        "an output has no wildcards: write {stem} for each input's name, as in "
                        "'out/{stem}.tif'");
    if (!gi_format_of_path(path) && (!*name || gi_is_folder(path)))
        return gi_fault(faults, number, "that is a folder: name its files, as in '%s%s{stem}.tif'",
                        path, *name ? "/" : "");
    if (*name == '.' && !strchr(name + 1, '.'))
        return gi_fault(faults, number,
                        "the file has no name: a shell replaces ${stem}, so write '{stem}' in "
                        "quotes and without $");
    if (strstr(path, "${"))
        return gi_fault(faults, number, "a line has no variables: write a field without $");
    return true;
}

/* Compares as a shell does under most locales: by the letters and digits, in either case. */
static int compare_like_a_locale(const char *a, const char *b)
{
    for (;; a++, b++) {
        while (ispunct((unsigned char)*a) || *a == ' ')
            a++;
        while (ispunct((unsigned char)*b) || *b == ' ')
            b++;
        int order = tolower((unsigned char)*a) - tolower((unsigned char)*b);
        if (order || !*a)
            return order;
    }
}

static bool shell_puts_before(const char *a, const char *b)
{
    return strcmp(a, b) < 0 || compare_like_a_locale(a, b) < 0;
}

static bool is_in_shell_order(const char *const *paths, int count)
{
    for (int i = 1; i < count; i++)
        if (!shell_puts_before(paths[i - 1], paths[i]))
            return false;
    return true;
}

static bool differ_only_in_digits(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, "0123456789");
        b += strspn(b, "0123456789");
        if (*a != *b || !*a)
            return *a == *b;
    }
}

bool gi_output_is_last_match(const char *const *inputs, int count, const char *output)
{
    const char *last = inputs[count - 1];
    if (!gi_path_exists(output) || !gi_path_exists(last) || !is_in_shell_order(inputs, count) ||
        !shell_puts_before(last, output))
        return false;
    size_t folder = (size_t)(gi_path_name(output) - output);
    bool is_beside = gi_path_name(last) == last + folder && strncmp(last, output, folder) == 0;
    if (count == 1)
        return differ_only_in_digits(last, output) && is_beside;
    return gi_format_of_path(last) == gi_format_of_path(output) &&
           (is_beside || differ_only_in_digits(last, output) ||
            strcmp(gi_path_name(last), gi_path_name(output)) == 0);
}

void gi_check_input_order(const char *const *inputs, int count, struct gi_messages *warnings)
{
    if (count < 3 || !is_in_shell_order(inputs, count))
        return;
    for (int i = 1; i < count; i++) {
        if (!differ_only_in_digits(inputs[i - 1], inputs[i]) ||
            gi_natural_compare(inputs[i - 1], inputs[i]) < 0)
            continue;
        gi_messages_add(warnings,
                        "the inputs keep the shell's order, with %s before %s: quote the pattern "
                        "to have them in the order of their numbers",
                        inputs[i - 1], inputs[i]);
        return;
    }
}

void gi_check_lost_braces(const struct gi_line *line, struct gi_messages *warnings)
{
    for (const struct gi_word *word = line->words; word < line->words + line->count; word++)
        if (strncmp(gi_path_name(word->text), "stem.", 5) == 0 &&
            (word->role == GI_WORD_OUTPUT || !gi_path_exists(word->text)))
            gi_messages_add(warnings,
                            "%s is one file: if you typed {stem}, put it in quotes, as the shell "
                            "has dropped its braces",
                            word->text);
}
