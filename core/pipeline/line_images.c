#include "core/pipeline/line_images.h"

#include <ctype.h>
#include <strings.h>

#include "core/base/memory.h"
#include "core/formats/registry.h"
#include "core/fs/folders.h"
#include "core/fs/path_pattern.h"
#include "core/fs/paths.h"
#include "core/pipeline/main_keys.h"
#include "core/pipeline/matrix.h"
#include "core/pipeline/names.h"
#include "core/pipeline/pipeline.h"
#include "core/pipeline/scan.h"
#include "core/pipeline/vocabulary.h"

struct gi_section *gi_line_add_step(struct gi_document *document, char *name, const char *op,
                                    int number)
{
    struct gi_section *section = GI_APPEND(document->sections, document->section_count);
    *section = (struct gi_section){ .name = name, .line = number };
    if (strcmp(name, op) != 0)
        gi_section_add(section, "op", op, number);
    return section;
}

char *gi_line_new_name(struct gi_line_images *images, const char *word)
{
    char *name = gi_copy(word);
    for (int number = 2; gi_names_find(&images->names, name) >= 0; number++) {
        free(name);
        name = gi_sprintf("%s%d", word, number);
    }
    gi_names_add(&images->names, name, strlen(name));
    return name;
}

static bool is_reserved(const char *name)
{
    static const char *const words[] = { "vars", "first", "previous" };
    for (size_t i = 0; i < GI_COUNT(words); i++)
        if (strcasecmp(name, words[i]) == 0)
            return true;
    double number;
    struct gi_error err;
    return gi_builtin_find(gi_token_at(name)) || gi_op_find(name, &err) ||
           gi_parse_number(name, &number);
}

/* It is named after the file where that makes a name, as columns and messages show it. */
static const char *load_file(struct gi_line_images *images, const char *path, int number)
{
    for (int i = 0; i < images->loads.section_count; i++) {
        const struct gi_section *load = &images->loads.sections[i];
        if (load->entry_count == 2 && strcmp(load->entries[1].value, path) == 0)
            return load->name;
    }
    const char *file = gi_path_name(path);
    size_t length = 0;
    while (length < gi_field_name_length(file) && isascii(file[length]))
        length++;
    char *stem = gi_copy_part(file, length);
    char *name = gi_line_new_name(images, *stem && !is_reserved(stem) ? stem : "image");
    free(stem);
    gi_section_add(gi_line_add_step(&images->loads, name, "load", number), "path", path, number);
    return name;
}

static bool is_file(const struct gi_line_images *images, const struct gi_param *param,
                    const char *text)
{
    double number;
    if (gi_param_offers(param, text) || gi_names_find(&images->names, text) >= 0 ||
        gi_parse_number(text, &number))
        return false;
    if (gi_path_exists(text) || gi_format_of_path(text))
        return true;
    return strpbrk(text, "/*?{") &&
           !(param && param->type == GI_PARAM_MATRIX && gi_looks_like_matrix(text));
}

static const char *name_of(struct gi_line_images *images, const struct gi_param *param,
                           const char *text, int number)
{
    return is_file(images, param, text) ? load_file(images, text, number) : text;
}

static char *name_files_in_list(struct gi_line_images *images, const struct gi_param *param,
                                const char *list, int number)
{
    const char *comma = strchr(list, ',');
    if (!comma || gi_path_exists(list))
        return gi_copy(name_of(images, param, list, number));
    if (gi_is_decimal_comma(list, comma)) /* the step reports it */
        return gi_copy(list);
    struct gi_text names = { 0 };
    char *copy = gi_copy(list);
    for (char *rest = copy; rest;) {
        gi_text_add_string(&names, name_of(images, param, gi_trim(strsep(&rest, ",")), number));
        gi_text_add_string(&names, rest ? ", " : "");
    }
    free(copy);
    return gi_text_take(&names);
}

/* A path with a slash or a dash needs quotes, as a formula would divide or subtract. */
static char *name_files_in_formula(struct gi_line_images *images, const char *formula, int number)
{
    struct gi_text text = { 0 };
    for (struct gi_token token = gi_token_at(formula); token.length;
         token = gi_token_after(token)) {
        bool is_quoted = gi_token_is_quoted(token);
        char *path = gi_copy_part(token.chars + is_quoted, (size_t)(token.length - 2 * is_quoted));
        if (is_quoted || (token.is_word && gi_format_of_path(path) && gi_path_exists(path))) {
            gi_text_add(&text, formula, (size_t)(token.chars - formula));
            gi_text_add_string(&text, load_file(images, path, number));
            formula = token.chars + token.length;
        }
        free(path);
    }
    gi_text_add_string(&text, formula);
    return gi_text_take(&text);
}

char *gi_line_name_files(struct gi_line_images *images, const struct gi_param *param,
                         const char *value, int number)
{
    if (!param || param->type == GI_PARAM_IMAGES)
        return name_files_in_list(images, param, value, number);
    if (param->type == GI_PARAM_FORMULA)
        return name_files_in_formula(images, value, number);
    bool takes_image = param->type == GI_PARAM_IMAGE || param->type == GI_PARAM_MATRIX;
    return gi_copy(takes_image ? name_of(images, param, value, number) : value);
}
