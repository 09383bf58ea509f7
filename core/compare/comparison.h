/* The comparison of one file with its reference, and a list of them. */
#ifndef GI_CORE_COMPARE_COMPARISON_H
#define GI_CORE_COMPARE_COMPARISON_H

#include <stdatomic.h>

#include "core/base/failures.h"
#include "core/base/text.h"
#include "core/compare/tally.h"

/* From the best to the worst. */
enum gi_finding {
    GI_FOUND_UPDATED, /* the reference was written, not read */
    GI_FOUND_EQUAL,
    GI_FOUND_TOLERABLE,
    GI_FOUND_DIFFERENT,
    GI_FOUND_MISSHAPEN,
    GI_FOUND_NO_RESULT,
    GI_FOUND_NO_REFERENCE,
    GI_FOUND_ERROR,
};

enum gi_panel { GI_PANEL_REFERENCE, GI_PANEL_RESULT, GI_PANEL_DIFFERENCE, GI_PANELS };

/* Owns its strings. */
struct gi_comparison {
    char *name;               /* short, for lists and for the heat map's file */
    char *group;              /* the pipeline, or NULL */
    char *result, *reference; /* paths, or NULL */
    struct gi_tolerance tolerance;

    enum gi_finding finding;
    enum gi_status error_status; /* GI_DIFFERENT if another entry holds the error */
    char *cause;                 /* NULL if the tally explains the finding */
    char *warning;               /* or NULL */
    struct gi_tally tally;
    double peak; /* for the PSNR */
    bool is_table;
    /* A table's: that of each largest error, and then that of the first NaN or Inf mismatch. */
    char *columns[GI_ERROR_KINDS + 1];
    int page_count, bad_page_count;

    int pictured_page;
    struct gi_text panels[GI_PANELS]; /* PNG files, or empty */
};

struct gi_comparisons {
    struct gi_comparison *all;
    size_t count;
    char *warning; /* about files that were not compared, or NULL */
};

/* Settings and state common to all comparisons of one command. */
struct gi_comparing {
    int threads;
    const char *diff_folder; /* or NULL */
    atomic_int panels_left;  /* how many more failures get pictures in the HTML report */
    const char *dataset;     /* or NULL; for the files whose format has datasets */
};

/* Copies the strings; all but `name` may be NULL. Pointers to earlier entries become invalid. */
struct gi_comparison *gi_comparisons_add(struct gi_comparisons *list, const char *name,
                                         const char *group, const char *result,
                                         const char *reference);
/* Adds a run's failures as entries, so that the reports include them. */
void gi_comparisons_add_failures(struct gi_comparisons *list, const char *group,
                                 const struct gi_failures *failures);
void gi_comparisons_free(struct gi_comparisons *list);
enum gi_status gi_comparisons_status(const struct gi_comparisons *list);

struct gi_score {
    size_t passed, failed, errors;
};
struct gi_score gi_comparisons_score(const struct gi_comparisons *list);

static inline bool gi_comparison_passed(const struct gi_comparison *comparison)
{
    return comparison->finding <= GI_FOUND_TOLERABLE;
}

/* Sets the finding, and takes ownership of `cause`. */
void gi_comparison_settle(struct gi_comparison *comparison, enum gi_finding finding, char *cause);
/* Sets the finding from the tally and the tolerance. */
void gi_comparison_judge(struct gi_comparison *comparison);
void gi_comparison_fail(struct gi_comparison *comparison, const struct gi_error *err);

/* In decibels. NaN where it has no meaning. */
double gi_comparison_psnr(const struct gi_comparison *comparison);

#endif
