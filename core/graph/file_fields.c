#include "core/graph/file_fields.h"

#include <strings.h>

#include "core/base/memory.h"
#include "core/formats/registry.h"
#include "core/fs/paths.h"
#include "core/pipeline/scan.h"

int gi_fields_find(const struct gi_fields *fields, const char *name)
{
    for (int i = 0; i < fields->count; i++)
        if (strcasecmp(fields->all[i].name, name) == 0)
            return i;
    return -1;
}

/* Takes over the field's name. */
static bool declare(struct gi_fields *fields, struct gi_field field, struct gi_error *err)
{
    int number = gi_fields_find(fields, field.name);
    if (number < 0) {
        number = fields->count;
        *GI_APPEND(fields->all, fields->count) = field;
        if (number == GI_MAX_FIELDS)
            return gi_fail(err, GI_BAD_USAGE, "a load may name at most %d fields",
                           GI_MAX_FIELDS - GI_COMMON_FIELDS);
    } else {
        free(field.name);
        field.name = fields->all[number].name;
        if (fields->named & gi_field_bit(number))
            return gi_fail(err, GI_BAD_USAGE,
                           "the field %s is named twice among path, axes and fields", field.name);
        if (number == GI_FIELD_FILE || number == GI_FIELD_PAGE || number == GI_FIELD_INDEX)
            return gi_fail(err, GI_BAD_USAGE,
                           "every frame has a field called %s already: choose another name",
                           field.name);
        fields->all[number] = field;
    }
    fields->named |= gi_field_bit(number);
    fields->known |= gi_field_bit(number);
    fields->keys |= field.origin == GI_FIELD_IN_HEADER ? 0 : gi_field_bit(number);
    return true;
}

bool gi_fields_declare(const struct gi_load_args *args, const char *pattern,
                       struct gi_fields *fields, struct gi_error *err)
{
    *fields = (struct gi_fields){ .known = gi_field_bit(GI_COMMON_FIELDS) - 1 };
    for (int i = 0; i < GI_COMMON_FIELDS; i++)
        GI_APPEND(fields->all, fields->count)->name = gi_copy(gi_common_field_names[i]);
    struct gi_path_parts names = gi_pattern_fields(pattern ? pattern : "");
    bool ok = true;
    for (int i = 0; ok && i < names.count; i++)
        ok = declare(fields,
                     (struct gi_field){ gi_copy_part(names.all[i].chars, names.all[i].length),
                                        GI_FIELD_IN_PATH, i },
                     err);
    for (int i = 0; ok && i < args->axes.count; i++)
        ok = declare(
            fields, (struct gi_field){ gi_copy(args->axes.all[i].name), GI_FIELD_IN_AXES, i }, err);
    for (int i = 0; ok && i < args->fields.count; i++)
        ok = declare(fields,
                     (struct gi_field){ gi_copy(args->fields.all[i].name), GI_FIELD_IN_HEADER, i },
                     err);
    return ok;
}

void gi_fields_free(struct gi_fields *fields)
{
    for (int i = 0; i < fields->count; i++)
        free(fields->all[i].name);
    free(fields->all);
}

void gi_file_fields_from_path(const char *pattern, const char *below, struct gi_file_fields *values)
{
    const char *name = gi_path_name(below);
    values->stem = gi_copy_part(name, gi_stem_length(name));
    values->dir = gi_copy_part(below, name > below ? (size_t)(name - below) - 1 : 0);
    struct gi_path_match match;
    if (!pattern || !gi_pattern_match(pattern, below, &match))
        return;
    values->text_count = (size_t)(values->path_count = match.fields.count);
    values->texts = GI_NEW(char *, values->text_count);
    for (int i = 0; i < match.fields.count; i++)
        values->texts[i] = gi_copy_part(match.fields.all[i].chars, match.fields.all[i].length);
}

static bool fit_axes(const struct gi_names *axes, const struct gi_image_file *file,
                     struct gi_file_fields *values, struct gi_error *err)
{
    int *lengths = GI_NEW(int, (size_t)axes->count), *open = NULL, pages = 1;
    for (int i = 0; i < axes->count; i++) {
        int64_t length;
        if (axes->all[i].value && gi_parse_integer(axes->all[i].value, &length))
            pages *= lengths[i] = (int)length;
        else
            open = &lengths[i];
    }
    if (open ? file->page_count % pages != 0 : file->page_count != pages) {
        free(lengths);
        return gi_fail(err, GI_BAD_FILE, "%s has %d page%s, but axes needs %s%d", file->path,
                       file->page_count, gi_plural((uint64_t)file->page_count),
                       open ? "a multiple of " : "", pages);
    }
    if (open)
        *open = file->page_count / pages;
    values->axis_lengths = lengths;
    return true;
}

/* Otherwise the path's one value would hide that the pages differ. */
static bool check_own_axes(const struct gi_fields *fields, const struct gi_image_file *file,
                           struct gi_error *err)
{
    for (int axis = 0; axis < 3; axis++) {
        const struct gi_field *field = &fields->all[GI_FIELD_CHANNEL + axis];
        struct gi_axes first = gi_page_axes(file->pages);
        for (int page = 1; page < file->page_count && field->origin == GI_FIELD_IN_PATH; page++) {
            struct gi_axes other = gi_page_axes(&file->pages[page]);
            if (*gi_axis(&other, "CZT"[axis]) != *gi_axis(&first, "CZT"[axis]))
                return gi_fail(err, GI_BAD_FILE,
                               "%s has a %s axis of its own: give the path's {%s} another name",
                               file->path, field->name, field->name);
        }
    }
    return true;
}

static bool read_header_field(const struct gi_image_file *file, const char *keyword, char **texts,
                              struct gi_error *err)
{
    const struct gi_decoder *decoder = file->format->decoder;
    if (decoder->read_field && !decoder->read_field(file, keyword, texts, err))
        return false;
    for (int page = 0; page < file->page_count; page++)
        if (!texts[page])
            return gi_fail(err, GI_BAD_FILE,
                           "%s has no %.100s in its header, which fields asks for", file->path,
                           keyword);
    return true;
}

bool gi_file_fields_from_header(const struct gi_load_args *args, const struct gi_fields *fields,
                                const struct gi_image_file *file, struct gi_file_fields *values,
                                struct gi_error *err)
{
    if (args->axes.count > 0 ? !fit_axes(&args->axes, file, values, err)
                             : !check_own_axes(fields, file, err))
        return false;
    size_t pages = (size_t)file->page_count;
    bool ok = true;
    for (int i = 0; ok && i < args->fields.count; i++) {
        const struct gi_name *field = &args->fields.all[i];
        values->texts = gi_resize(values->texts, values->text_count + pages, sizeof(char *));
        char **texts = memset(values->texts + values->text_count, 0, pages * sizeof(char *));
        values->text_count += pages;
        ok = read_header_field(file, field->value ? field->value : field->name, texts, err);
    }
    while (!ok && values->text_count > (size_t)values->path_count)
        free(values->texts[--values->text_count]);
    if (!ok) {
        free(values->axis_lengths);
        values->axis_lengths = NULL;
    }
    return ok;
}

void gi_file_fields_free(struct gi_file_fields *values)
{
    for (size_t i = 0; i < values->text_count; i++)
        free(values->texts[i]);
    free(values->texts);
    free(values->stem);
    free(values->dir);
    free(values->axis_lengths);
}

static struct gi_field_value common_field(const struct gi_load_args *args,
                                          const struct gi_image_file *file,
                                          const struct gi_file_fields *values, int page, int field)
{
    if (field == GI_FIELD_FILE)
        return (struct gi_field_value){ file->path, NAN, true };
    if (field == GI_FIELD_STEM || field == GI_FIELD_DIR)
        return gi_field_from_path(field == GI_FIELD_STEM ? values->stem : values->dir);
    if (field == GI_FIELD_PAGE)
        return gi_field_number(page);
    struct gi_axes axes = args->axes.count > 0 ? GI_NO_AXES : gi_page_axes(&file->pages[page]);
    int place = *gi_axis(&axes, "CZT"[field - GI_FIELD_CHANNEL]);
    return place < 0 ? GI_NO_FIELD_VALUE : gi_field_number(place);
}

struct gi_field_value gi_page_field(const struct gi_load_args *args, const struct gi_fields *fields,
                                    const struct gi_image_file *file,
                                    const struct gi_file_fields *values, int page, int field)
{
    int slot = fields->all[field].slot;
    size_t at = (size_t)values->path_count + (size_t)slot * (size_t)file->page_count + (size_t)page;
    switch (fields->all[field].origin) {
    case GI_FIELD_IN_PATH:
        return slot < values->path_count ? gi_field_from_path(values->texts[slot])
                                         : GI_NO_FIELD_VALUE;
    case GI_FIELD_IN_HEADER:
        return at < values->text_count ? gi_field_from_header(values->texts[at])
                                       : GI_NO_FIELD_VALUE;
    case GI_FIELD_IN_AXES:
        if (!values->axis_lengths)
            return GI_NO_FIELD_VALUE;
        for (int faster = slot + 1; faster < args->axes.count; faster++)
            page /= values->axis_lengths[faster];
        return gi_field_number(page % values->axis_lengths[slot]);
    default:
        return common_field(args, file, values, page, field);
    }
}
