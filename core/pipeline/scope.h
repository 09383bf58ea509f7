/* Maps image names to symbols while steps are parsed, and finds results that are never used. */
#ifndef GI_CORE_PIPELINE_SCOPE_H
#define GI_CORE_PIPELINE_SCOPE_H

#include "core/base/spelling.h"
#include "core/pipeline/entries.h"
#include "core/pipeline/name_table.h"
#include "core/pipeline/names.h"
#include "core/pipeline/pipeline.h"

/* Set the first three, and leave the rest zero. */
struct gi_scope {
    struct gi_pipeline *pipeline;
    const struct gi_document *document;
    struct gi_faults *faults;
    struct gi_name_table names;
    bool used[2 * GI_MAX_STEPS];
    int exempt_count;       /* symbols before this are not reported as unused, because of a fault */
    bool name_lost;         /* a fault hid a result's name, so unknown names are not reported */
    struct gi_names fields; /* that a frame of some earlier load may have */
    bool field_lost;        /* likewise for a field's name */
};

/* Call it first. */
void gi_scope_start(struct gi_scope *scope);

/* Notes the fields that a load step declares. */
void gi_scope_add_fields(struct gi_scope *scope, const struct gi_step *load);
/* Fails if no earlier load can give a field of that name. */
bool gi_scope_check_field(const struct gi_scope *scope, const char *name, struct gi_error *err);

/* Gives the name to the result of the pipeline's last step. */
void gi_scope_define(struct gi_scope *scope, const char *name);

bool gi_scope_has(const struct gi_scope *scope, const char *name);
/* Advice to append to an unknown-name error. The caller frees it. `offer_others` may be NULL. */
char *gi_scope_advice(const struct gi_scope *scope, const char *name,
                      void (*offer_others)(struct gi_speller *));

/* Each of these marks what it finds as used. After a fault the operand is GI_OPERAND_NONE. */
struct gi_operand gi_scope_find(struct gi_scope *scope, const char *name, int line);
/* Likewise where a number would also do, so that a name which is one is a fault. */
struct gi_operand gi_scope_find_name(struct gi_scope *scope, const char *name, int line);
/* An image, or with `takes_number` also a number. */
struct gi_operand gi_scope_read_operand(struct gi_scope *scope, bool takes_number, const char *text,
                                        int line);
/* Reads the names that `key` lists. `text` is NULL after an earlier fault. */
bool gi_scope_read_list(struct gi_scope *scope, const char *key, const char *text, int line,
                        struct gi_operand_list *list);
/* Fills in the step's operands from its `in`, or from the default if that is NULL. */
void gi_scope_read_in(struct gi_scope *scope, struct gi_step *step, const struct gi_entry *in);

/* Exempts all symbols so far from the check for unused results. */
void gi_scope_use_all(struct gi_scope *scope);
/* Reports the unused results, and frees the scope's own memory. */
void gi_scope_finish(struct gi_scope *scope);

#endif
