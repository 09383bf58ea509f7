/* Resume records as text. docs/internals/resume-records.md gives the format, which later releases
 * must still read. */
#ifndef GI_CORE_RESUME_RECORD_H
#define GI_CORE_RESUME_RECORD_H

#include "core/base/text.h"
#include "core/formats/registry.h"

/* A file's size and mtime. Unlike an inode, they survive a move to another disk. */
struct gi_stamp {
    uint64_t size;
    int64_t modified_ns;
};

/* Written just before an output is renamed into place. Valid only while its size and mtime match.
 */
struct gi_resume_record {
    char *name;
    uint64_t fingerprint, pipeline_hash;
    struct gi_stamp stamp;
    struct gi_stamp replaced; /* of the input that it replaces; of size 0 if it is none */
    uint64_t run;             /* these two name its temporary file */
    uint64_t part;
    size_t line;
};

/* Sorted by name, and then from the newest to the oldest. */
struct gi_resume_records {
    struct gi_resume_record *all;
    size_t count;
};

void gi_resume_record_print(struct gi_text *text, const struct gi_resume_record *record);

/* Skips any line that is not a whole record. */
struct gi_resume_records gi_resume_records_parse(const char *text, size_t length);
void gi_resume_records_free(struct gi_resume_records *records);

/* A view of those with this name. */
struct gi_resume_records gi_resume_records_named(struct gi_resume_records records,
                                                 const char *name);

/* Among one name's records, the one that gave the file this stamp. With `after`, only an older one,
 * so that `replaced` leads back through the file's history. NULL if there is none. */
const struct gi_resume_record *gi_resume_record_of(struct gi_resume_records named,
                                                   struct gi_stamp stamp,
                                                   const struct gi_resume_record *after);

static inline struct gi_stamp gi_stamp_of(struct gi_file_identity identity)
{
    return (struct gi_stamp){ identity.size, identity.modified_ns };
}

static inline bool gi_stamps_equal(struct gi_stamp a, struct gi_stamp b)
{
    return a.size == b.size && a.modified_ns == b.modified_ns;
}

#endif
