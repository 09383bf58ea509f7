/* An output folder's file of resume records, which all runs that write there share. */
#ifndef GI_CORE_RESUME_JOURNAL_H
#define GI_CORE_RESUME_JOURNAL_H

#include "core/resume/record.h"

/* A folder without one has no records. */
bool gi_journal_read(const char *folder, struct gi_resume_records *records, struct gi_error *err);

/* False, with errno set, on failure. */
bool gi_journal_append(const char *folder, const struct gi_resume_record *record, bool sync);

/* Drops stale records, once the file has doubled since it was last compacted. On failure the file
 * stays as it is. */
void gi_journal_compact(const char *folder);

/* Whether the record's temporary file is still there, whole. */
bool gi_journal_has_part(const char *folder, const struct gi_resume_record *record);

/* Removes dead runs' temporary files, except those that are ready to replace an input. */
void gi_journal_sweep(const char *folder, struct gi_resume_records records);

#endif
