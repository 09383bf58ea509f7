/* A pipeline's text as sections of keys and values, without comments and quotes. */
#ifndef GI_CORE_PIPELINE_ENTRIES_H
#define GI_CORE_PIPELINE_ENTRIES_H

#include "core/pipeline/faults.h"

struct gi_entry {
    char *key;
    char *value; /* NULL if it had a fault, which has been reported */
    int line;
    char *as_template; /* the value, where braces that came from variables stay text */
    char *comment;     /* what follows the value, from its ; or # on; may be empty or NULL */
};

struct gi_section {
    char *name;
    int line;
    struct gi_entry *entries;
    int entry_count;
    bool damaged; /* a line was unreadable, so any key may seem to be missing */
};

struct gi_document {
    struct gi_section *sections;
    int section_count;
};

/* Parses the text in place. False if it exceeds a limit. Always call gi_document_free. */
bool gi_document_read(char *text, struct gi_document *document, struct gi_faults *faults);
void gi_document_free(struct gi_document *document);

/* Adds an entry whose value needs no substitution. */
void gi_section_add(struct gi_section *section, const char *key, const char *value, int line);

/* Whether it is [vars], and so no step. */
bool gi_section_is_vars(const struct gi_section *section);
/* The first entry with that key, or NULL. */
const struct gi_entry *gi_section_find(const struct gi_section *section, const char *key);

#endif
