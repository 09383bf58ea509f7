#include "core/pipeline/faults.h"

#include "core/base/memory.h"
#include "core/base/text.h"

enum { FAULTS_WITH_HINTS = 100 };

struct gi_fault {
    int line;
    size_t order;
    char *text;
};

char *gi_place_label(const char *source, char *const *places, int line)
{
    if (line == 0)
        return gi_copy(source);
    return places ? gi_sprintf("%s: %s", source, places[line - 1])
                  : gi_sprintf("%s:%d", source, line);
}

bool gi_fault(struct gi_faults *faults, int line, const char *format, ...)
{
    if (faults->muted)
        return false;
    struct gi_text text = { 0 };
    if (faults->section)
        gi_text_printf(&text, "[" GI_TYPED "] ", faults->section);
    va_list args;
    va_start(args, format);
    gi_text_vprintf(&text, format, args);
    va_end(args);
    struct gi_fault fault = { line, faults->count, gi_text_take(&text) };
    *GI_APPEND(faults->items, faults->count) = fault;
    return false;
}

bool gi_faults_merit_hints(const struct gi_faults *faults)
{
    return !faults->muted && faults->count < FAULTS_WITH_HINTS;
}

static int compare_faults(const void *left, const void *right)
{
    const struct gi_fault *a = left, *b = right;
    if (a->line != b->line)
        return a->line - b->line;
    return (a->order > b->order) - (a->order < b->order);
}

enum gi_status gi_faults_report(struct gi_faults *faults, struct gi_messages *errors)
{
    if (faults->count == 0)
        return GI_OK;
    qsort(faults->items, faults->count, sizeof *faults->items, compare_faults);
    for (size_t i = 0; i < faults->count; i++) {
        struct gi_fault *fault = &faults->items[i];
        char *place = gi_place_label(faults->source, faults->places, fault->line);
        gi_messages_add(errors, "%s: %s", place, fault->text);
        free(place);
        free(fault->text);
    }
    free(faults->items);
    *faults = (struct gi_faults){ .source = faults->source };
    return GI_BAD_USAGE;
}
