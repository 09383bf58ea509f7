#include "core/pipeline/names.h"

#include <strings.h>

#include "core/base/memory.h"
#include "core/base/spelling.h"
#include "core/fs/path_pattern.h"
#include "core/pipeline/scan.h"

enum { MOST_NAMES = 1000 };

const char *const gi_common_field_names[] = { "file",        "stem",        "dir", "page",
                                              "index",       "channel",     "z",   "t",
                                              "pixel_width", "pixel_height" };

int gi_names_find(const struct gi_names *names, const char *name)
{
    for (int i = 0; i < names->count; i++)
        if (strcasecmp(names->all[i].name, name) == 0)
            return i;
    return -1;
}

void gi_names_add(struct gi_names *names, const char *chars, size_t length)
{
    char *name = gi_copy_part(chars, length);
    if (gi_names_find(names, name) < 0)
        GI_APPEND(names->all, names->count)->name = name;
    else
        free(name);
}

void gi_names_free(struct gi_names *names)
{
    for (int i = 0; i < names->count; i++) {
        free(names->all[i].name);
        free(names->all[i].value);
    }
    free(names->all);
    *names = (struct gi_names){ 0 };
}

static bool parse_entry(char *entry, bool takes_values, struct gi_names *names,
                        struct gi_error *err)
{
    char *value = entry, *name = gi_trim(strsep(&value, takes_values ? "=" : ""));
    if (!*name)
        return gi_fail(err, GI_BAD_USAGE, "a name is missing");
    if (name[gi_field_name_length(name)])
        return gi_fail(err, GI_BAD_USAGE, "'%.100s' is no name: use letters, digits and _%s", name,
                       takes_values ? ", as in NAME=VALUE" : ", with commas between names");
    if (gi_names_find(names, name) >= 0)
        return gi_fail(err, GI_BAD_USAGE, "%.100s comes twice", name);
    if (value && !*(value = gi_trim(value)))
        return gi_fail(err, GI_BAD_USAGE, "nothing follows %.100s=", name);
    if (names->count == MOST_NAMES)
        return gi_fail(err, GI_BAD_USAGE, "there are more than %d names", MOST_NAMES);
    *GI_APPEND(names->all, names->count) =
        (struct gi_name){ gi_copy(name), value ? gi_copy(value) : NULL };
    return true;
}

bool gi_names_parse(const char *text, bool takes_values, struct gi_names *names,
                    struct gi_error *err)
{
    char *copy = gi_copy(text);
    bool ok = true;
    for (char *rest = copy; ok && rest;)
        ok = parse_entry(strsep(&rest, ","), takes_values, names, err);
    free(copy);
    return ok;
}

char *gi_field_advice(const struct gi_names *fields, const char *name)
{
    struct gi_speller speller = { .typed = name };
    struct gi_text list = { 0 };
    for (int i = 0; i < fields->count; i++) {
        if (fields->all[i].name[1]) /* a single letter is near every other */
            gi_speller_offer(&speller, fields->all[i].name);
        if (i < 30)
            gi_text_printf(&list, "%s%.40s", i ? ", " : ": the fields are ", fields->all[i].name);
    }
    if (!speller.nearest[0])
        return gi_text_take(&list);
    free(list.chars);
    return gi_copy(gi_speller_hint(&speller).chars);
}
