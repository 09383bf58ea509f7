/* inih cuts long lines and section names, joins indented lines, skips empty sections and knows no
 * quotes, and its releases differ in these. So our line reader parses sections and values
 * itself, and passes inih only the start of each entry. */
#include "core/pipeline/entries.h"

#include <ini.h>
#include <stdio.h>
#include <strings.h>

#include "core/base/memory.h"
#include "core/base/text.h"
#include "core/pipeline/pipeline.h"
#include "core/pipeline/scan.h"

struct reader {
    char *rest;
    int line, step_count;
    char *pending; /* the line last passed to inih, until inih reports its entry */
    bool past_limit;
    struct gi_document *document;
    struct gi_faults *faults;
};

static bool starts_comment(char character)
{
    return character == ';' || character == '#';
}

static bool holds_nothing(const char *text)
{
    text += strspn(text, GI_BLANKS);
    return !*text || starts_comment(*text);
}

/* The text's end if it has none. */
static char *find_comment(char *text)
{
    for (; *text; text++)
        if (strchr(GI_BLANKS, *text) && starts_comment(text[1]))
            return text + 1;
    return text;
}

static char *without_comment(char *text)
{
    *find_comment(text) = '\0';
    return gi_trim(text);
}

static struct gi_section *current_section(const struct reader *reader)
{
    const struct gi_document *document = reader->document;
    return document->section_count ? &document->sections[document->section_count - 1] : NULL;
}

static void begin_section(struct reader *reader, char *after_bracket)
{
    char *tail = after_bracket;
    char *name = strsep(&tail, "]");
    struct gi_section *section =
        GI_APPEND(reader->document->sections, reader->document->section_count);
    section->name = gi_copy(tail ? gi_trim(name) : without_comment(name));
    section->line = reader->line;
    reader->faults->section = section->name;

    if (!tail) {
        gi_fault(reader->faults, reader->line, "the section's name lacks its closing ]");
    } else if (!holds_nothing(tail)) {
        gi_fault(reader->faults, reader->line,
                 "only a comment may follow the ], not '" GI_TYPED "'", gi_trim(tail));
        section->damaged = true;
    } else if (!section->name[0]) {
        gi_fault(reader->faults, reader->line, "the section has no name");
    }
    if (!gi_section_is_vars(section) && ++reader->step_count > GI_MAX_STEPS) {
        gi_fault(reader->faults, reader->line, "a pipeline may have at most %d steps",
                 GI_MAX_STEPS);
        reader->past_limit = true;
    }
}

static char *read_value(struct reader *reader, char *text)
{
    char *start = text + strspn(text, GI_BLANKS);
    if (strncmp(start, "\u201c", 3) == 0 || strncmp(start, "\u2018", 3) == 0) {
        gi_fault(reader->faults, reader->line, "the value has curly quotes; type straight ones");
        return NULL;
    }
    if (*start != '"' && *start != '\'')
        return gi_copy(without_comment(text));
    char *close = strchr(start + 1, *start);
    if (close && holds_nothing(close + 1))
        return gi_copy_part(start + 1, (size_t)(close - start - 1));
    gi_fault(reader->faults, reader->line, "%s",
             close ? "text follows the closing quote; quotes go round the whole value"
                   : "the value's opening quote is never closed");
    return NULL;
}

static int take_entry(void *context, const char *section_name, const char *key, const char *value)
{
    (void)section_name;
    struct reader *reader = context;
    if (!key || !key[0] || !value)
        return 1;
    char *text = reader->pending + strcspn(reader->pending, "=:") + 1;
    reader->pending = NULL;
    struct gi_section *section = current_section(reader);
    if (!section) {
        gi_fault(reader->faults, reader->line, "%s stands before the first [section]", key);
        return 1;
    }
    struct gi_entry *entry = GI_APPEND(section->entries, section->entry_count);
    *entry = (struct gi_entry){ .key = gi_copy(key),
                                .line = reader->line,
                                .comment = gi_copy(find_comment(text)) };
    entry->value = read_value(reader, text);
    return 1;
}

static void refuse_pending(struct reader *reader)
{
    gi_fault(reader->faults, reader->line,
             "'" GI_TYPED "' is neither KEY = VALUE, a [section] nor a comment", reader->pending);
    if (current_section(reader))
        current_section(reader)->damaged = true;
    reader->pending = NULL;
}

/* Text from a web page has no-break spaces. One within a word may be part of a name, and stays. */
static void straighten_spaces(char *line)
{
    for (char *at = line; (at = strstr(at, "\u00a0")); at += 2) {
        const char *after = at;
        while (strncmp(after, "\u00a0", 2) == 0)
            after += 2;
        if (at == line || strchr(" \t=:,[", at[-1]) || strchr(" \t=:;#]", *after))
            memset(at, ' ', (size_t)(after - at));
        at += after - at - 2;
    }
}

static char *next_line(char *buffer, int size, void *context)
{
    struct reader *reader = context;
    if (reader->pending)
        refuse_pending(reader);
    if (!reader->rest || reader->past_limit)
        return NULL;
    char *line = strsep(&reader->rest, "\n");
    reader->line++;
    if (strlen(line) > GI_MAX_LINE_BYTES) {
        gi_fault(reader->faults, reader->line, "the line is longer than the limit of %d KiB",
                 GI_MAX_LINE_BYTES >> 10);
        reader->past_limit = true;
        return NULL;
    }
    straighten_spaces(line);
    line = gi_trim(line);
    buffer[0] = '\0';
    if (line[0] == '[') {
        begin_section(reader, line + 1);
    } else if (!holds_nothing(line)) {
        reader->pending = line;
        int through_separator = (int)strcspn(line, "=:") + 1;
        snprintf(buffer, (size_t)size, "%.*s\n", GI_MIN(through_separator, size - 3), line);
    }
    return buffer;
}

bool gi_document_read(char *text, struct gi_document *document, struct gi_faults *faults)
{
    *document = (struct gi_document){ 0 };
    struct reader reader = { .rest = text, .document = document, .faults = faults };
    /* inih reports only the first bad line, but our reader has reported them all. */
    if (ini_parse_stream(next_line, &reader, take_entry, &reader) < 0)
        gi_out_of_memory(INI_MAX_LINE);
    faults->section = NULL;
    return !reader.past_limit;
}

void gi_document_free(struct gi_document *document)
{
    for (int i = 0; i < document->section_count; i++) {
        struct gi_section *section = &document->sections[i];
        for (int j = 0; j < section->entry_count; j++) {
            free(section->entries[j].key);
            free(section->entries[j].value);
            free(section->entries[j].as_template);
            free(section->entries[j].comment);
        }
        free(section->entries);
        free(section->name);
    }
    free(document->sections);
    *document = (struct gi_document){ 0 };
}

void gi_section_add(struct gi_section *section, const char *key, const char *value, int line)
{
    *GI_APPEND(section->entries, section->entry_count) =
        (struct gi_entry){ gi_copy(key), gi_copy(value), line, .as_template = gi_copy(value) };
}

bool gi_section_is_vars(const struct gi_section *section)
{
    return strcasecmp(section->name, "vars") == 0;
}

const struct gi_entry *gi_section_find(const struct gi_section *section, const char *key)
{
    for (int i = 0; i < section->entry_count; i++)
        if (strcasecmp(section->entries[i].key, key) == 0)
            return &section->entries[i];
    return NULL;
}
