/* Streams a table to a file: the columns, then any number of rows, then the end. */
#ifndef GI_CORE_FORMATS_TABLES_TABLE_H
#define GI_CORE_FORMATS_TABLES_TABLE_H

#include "core/base/json.h"
#include "core/formats/format.h"

struct gi_cell {
    enum { GI_CELL_NUMBER, GI_CELL_INTEGER, GI_CELL_TEXT } type;
    union {
        double number;
        int64_t integer;
        const char *text;
    };
};

/* Set the fields above the gap, and zero the rest. It serves one thread at a time. */
struct gi_table_writer {
    const struct gi_table_format *format;
    int fd;           /* an empty file, which stays the caller's */
    const char *name; /* for errors */
    const char *const *columns;
    int column_count;

    struct gi_json pending; /* its text is not yet in the file */
    uint64_t written_bytes, row_count;
    double *counts, low, high; /* a plot holds its bins until the end */
};

struct gi_table_format {
    /* Each adds to the pending text. `begin` and `end` are optional. */
    void (*begin)(struct gi_table_writer *writer);
    void (*row)(struct gi_table_writer *writer, const struct gi_cell *cells);
    void (*end)(struct gi_table_writer *writer);
    bool separates_rows;  /* each row but the first starts with a separator of one byte */
    bool holds_records;   /* any columns */
    bool holds_histogram; /* the numbers low and high, and the integer count */

    /* The syntax by which `compare` splits a file into fields. */
    const char *separators, *ignored, *nan_word;
    bool has_quotes, has_backslash_escapes;
};

/* A writer that was begun needs gi_table_writer_free, whether or not it is ended. */
void gi_table_writer_begin(struct gi_table_writer *writer);
/* Takes one cell for each column. */
bool gi_table_writer_row(struct gi_table_writer *writer, const struct gi_cell *cells,
                         struct gi_error *err);
/* So that threads can format rows side by side: a copy of a writer that has just begun, whose rows
 * only collect in its pending text, and a way to add such a text to the real writer. */
struct gi_table_writer gi_table_writer_part(const struct gi_table_writer *writer);
bool gi_table_writer_append(struct gi_table_writer *writer, const char *text, size_t length,
                            struct gi_error *err);
bool gi_table_writer_end(struct gi_table_writer *writer, struct gi_error *err);
void gi_table_writer_free(struct gi_table_writer *writer);

#endif
