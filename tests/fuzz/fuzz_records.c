/* Any bytes as resume records. What is read must print and read back the same. */
#include <assert.h>
#include <stdlib.h>

#include "core/resume/record.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct gi_resume_records records = gi_resume_records_parse((const char *)data, size);
    struct gi_text text = { 0 };
    for (size_t i = records.count; i-- > 0;)
        gi_resume_record_print(&text, &records.all[i]);
    struct gi_resume_records again = gi_resume_records_parse(text.chars, text.length);
    assert(again.count == records.count);
    for (size_t i = 0; i < records.count; i++) {
        const struct gi_resume_record *record = &records.all[i];
        assert(strcmp(record->name, again.all[i].name) == 0 &&
               record->fingerprint == again.all[i].fingerprint);
        struct gi_resume_records named = gi_resume_records_named(records, record->name);
        assert(record >= named.all && record < named.all + named.count);
        while (record)
            record = gi_resume_record_of(named, record->replaced, record);
    }
    gi_resume_records_free(&again);
    gi_resume_records_free(&records);
    free(text.chars);
    return 0;
}
