#include "core/pipeline/print_document.h"

#include <stdlib.h>

#include "core/base/text.h"
#include "core/pipeline/pipeline.h"

static bool is_one_line_of_text(const char *value)
{
    for (int length; *value; value += length)
        if (!(length = gi_utf8_length(value)) || ((unsigned char)*value < ' ' && *value != '\t'))
            return false;
    return true;
}

static bool reads_back(const char *line, const char *value)
{
    char *text = gi_sprintf("[step]\n%s", line);
    struct gi_document document;
    struct gi_faults faults = { .muted = true };
    bool ok = gi_document_read(text, &document, &faults) && document.sections->entry_count == 1 &&
              document.sections->entries->value &&
              strcmp(document.sections->entries->value, value) == 0;
    gi_document_free(&document);
    free(text);
    return ok;
}

static bool add_entry(struct gi_text *text, const struct gi_entry *entry)
{
    static const char *const quotes[] = { "", "\"", "'" };
    struct gi_text value = { 0 };
    gi_text_add_string(&value, "");
    for (const char *at = entry->value; *at; at++)
        gi_text_add(&value, *at == '$' ? "$$" : at, *at == '$' ? 2 : 1);
    bool is_added = false;
    for (size_t i = 0; i < GI_COUNT(quotes) && !is_added && is_one_line_of_text(value.chars); i++) {
        char *line = gi_sprintf("%s = %s%s%s", entry->key, quotes[i], value.chars, quotes[i]);
        if ((is_added = reads_back(line, value.chars)))
            gi_text_printf(text, "%s\n", line);
        free(line);
    }
    free(value.chars);
    return is_added;
}

char *gi_document_print(const struct gi_document *document, struct gi_faults *faults)
{
    struct gi_text text = { 0 };
    for (int i = 0; i < document->section_count; i++) {
        const struct gi_section *section = &document->sections[i];
        if (!is_one_line_of_text(section->name) || strstr(section->name, "\u00a0"))
            gi_fault(faults, section->line, "a pipeline file cannot hold this name");
        gi_text_printf(&text, "%s[%s]\n", i ? "\n" : "", section->name);
        for (int j = 0; j < section->entry_count; j++)
            if (!add_entry(&text, &section->entries[j]))
                gi_fault(faults, section->entries[j].line, "a pipeline file cannot hold this text");
    }
    if (text.length > GI_MAX_PIPELINE_BYTES)
        gi_fault(faults, 0, "a pipeline may have %d MiB: name the inputs by a quoted pattern",
                 GI_MAX_PIPELINE_BYTES >> 20);
    return gi_text_take(&text);
}
