#include "core/pipeline/pitfalls.h"

#include <stdlib.h>
#include <strings.h>

#include "core/pipeline/scan.h"

/* How many numbers come before the end or a comment's sign, or 0 if anything else does. */
static int count_numbers(const char *text)
{
    int count = 0;
    for (char *end; !strchr(";#", *(text += strspn(text, GI_BLANKS))); text = end, count++) {
        strtod(text, &end);
        if (end == text)
            return 0;
    }
    return count;
}

/* MATLAB parts a matrix's rows with ;, which starts a comment here. */
static bool has_lost_rows(const struct gi_entry *entry)
{
    if (!entry->value || !entry->comment || *entry->comment != ';')
        return false;
    int width = count_numbers(entry->value);
    return width > 0 && count_numbers(entry->comment + 1) == width &&
           (width > 1 || strcasecmp(entry->key, "kernel") == 0);
}

static void warn(struct gi_pipeline *pipeline, int line, const char *step, const char *subject,
                 const char *text)
{
    char *place = gi_place_label(pipeline->source, pipeline->places, line);
    gi_messages_add(&pipeline->warnings, "%s: [%s] " GI_TYPED " %s", place, step, subject, text);
    free(place);
}

void gi_find_pitfalls(const struct gi_document *document, struct gi_pipeline *pipeline)
{
    for (const struct gi_section *section = document->sections;
         section < document->sections + document->section_count; section++)
        for (int i = 0; i < section->entry_count; i++)
            if (has_lost_rows(&section->entries[i]))
                warn(pipeline, section->entries[i].line, section->name, section->entries[i].key,
                     "has one row, as ; starts a comment: rows are parted by /");
    for (const struct gi_step *step = pipeline->steps;
         step < pipeline->steps + pipeline->step_count; step++) {
        const struct gi_destination *to = gi_step_destination(step);
        if (to && strchr(to->path, '\\'))
            warn(pipeline, gi_step_line(step, "path"), step->name, to->path,
                 "has a backslash, which becomes part of a name: folders are parted by /");
    }
}
