#include "core/resume/record.h"

#include <ctype.h>
#include <inttypes.h>

#include "core/base/memory.h"

enum { NUMBERS = 8 };

/* The line break comes first, so that a half-written line cannot spoil the next. */
void gi_resume_record_print(struct gi_text *text, const struct gi_resume_record *record)
{
    const uint64_t numbers[NUMBERS] = {
        record->fingerprint,   record->pipeline_hash,
        record->stamp.size,    (uint64_t)record->stamp.modified_ns,
        record->replaced.size, (uint64_t)record->replaced.modified_ns,
        record->run,           record->part
    };
    gi_text_add(text, "\n", 1);
    for (int i = 0; i < NUMBERS; i++)
        gi_text_printf(text, "%" PRIx64 " ", numbers[i]);
    for (const char *at = record->name; *at; at++)
        gi_text_add(text, *at == '\n' ? "/" : at, 1); /* no name has a slash of its own */
    gi_text_add(text, " /.", 3);
}

static bool take_number(const char **at, const char *end, uint64_t *number)
{
    const char *start = *at;
    for (*number = 0; *at < end && isxdigit((unsigned char)**at); ++*at)
        *number = *number << 4 | (uint64_t)(**at <= '9' ? **at - '0' : (**at & 7) + 9);
    return *at > start && *at - start <= 16 && *at < end && *(*at)++ == ' ';
}

static void parse_line(const char *at, const char *end, struct gi_resume_records *records)
{
    uint64_t numbers[NUMBERS];
    for (int i = 0; i < NUMBERS; i++)
        if (!take_number(&at, end, &numbers[i]))
            return;
    if (end - at < 4 || memcmp(end - 3, " /.", 3) != 0 || memchr(at, '\0', (size_t)(end - at)))
        return;
    struct gi_resume_record record = { .name = gi_copy_part(at, (size_t)(end - at) - 3),
                                       .fingerprint = numbers[0],
                                       .pipeline_hash = numbers[1],
                                       .stamp = { numbers[2], (int64_t)numbers[3] },
                                       .replaced = { numbers[4], (int64_t)numbers[5] },
                                       .run = numbers[6],
                                       .part = numbers[7],
                                       .line = records->count };
    for (char *slash = record.name; (slash = strchr(slash, '/'));)
        *slash = '\n';
    *GI_APPEND(records->all, records->count) = record;
}

static int compare_records(const void *left, const void *right)
{
    const struct gi_resume_record *a = left, *b = right;
    int order = strcmp(a->name, b->name);
    return order ? order : (a->line < b->line) - (a->line > b->line);
}

struct gi_resume_records gi_resume_records_parse(const char *text, size_t length)
{
    struct gi_resume_records records = { 0 };
    for (size_t at = 0, end; at < length; at = end + 1) {
        const char *line_break = memchr(text + at, '\n', length - at);
        end = line_break ? (size_t)(line_break - text) : length;
        parse_line(text + at, text + end, &records);
    }
    if (records.count > 1)
        qsort(records.all, records.count, sizeof *records.all, compare_records);
    return records;
}

void gi_resume_records_free(struct gi_resume_records *records)
{
    for (size_t i = 0; i < records->count; i++)
        free(records->all[i].name);
    free(records->all);
    *records = (struct gi_resume_records){ 0 };
}

struct gi_resume_records gi_resume_records_named(struct gi_resume_records records, const char *name)
{
    size_t first = 0, end = records.count;
    while (first < end) {
        size_t middle = first + (end - first) / 2;
        if (strcmp(records.all[middle].name, name) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    while (end < records.count && strcmp(records.all[end].name, name) == 0)
        end++;
    return (struct gi_resume_records){ end > first ? records.all + first : NULL, end - first };
}

const struct gi_resume_record *gi_resume_record_of(struct gi_resume_records named,
                                                   struct gi_stamp stamp,
                                                   const struct gi_resume_record *after)
{
    for (size_t i = after ? (size_t)(after - named.all) + 1 : 0; i < named.count && stamp.size; i++)
        if (gi_stamps_equal(named.all[i].stamp, stamp))
            return &named.all[i];
    return NULL;
}
