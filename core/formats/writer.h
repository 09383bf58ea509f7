/* Writes one image file from many threads. Its bytes depend on the layout and the samples alone. */
#ifndef GI_CORE_FORMATS_WRITER_H
#define GI_CORE_FORMATS_WRITER_H

#include "core/formats/registry.h"

/* Whether rows reach the file in order, page after page, as they do when compressed. */
bool gi_layout_is_ordered(const struct gi_layout *layout);

/* A power of two, set by the page's size alone. Rows given to a writer start at a multiple of it,
 * and end at one or at the page's end. 1 if the layout is not ordered. */
int gi_layout_row_step(const struct gi_layout *layout, int page);

struct gi_writer;

/* Writes to `fd`, an empty file open for reading and writing or an empty folder, which stays the
 * caller's. `name` is for errors. It and what the layout points to must outlive the writer. An
 * ordered writer keeps up to `reorder_bytes` of rows that come early. */
struct gi_writer *gi_writer_open(int fd, const char *name, const struct gi_layout *layout,
                                 size_t reorder_bytes, struct gi_error *err);

/* Any thread may call it, once for each row. `samples` are as a reader delivers them, and may be
 * overwritten. Compression runs in the caller, in parallel with other calls. If the reorder buffer
 * is full, a call waits until the rows before its own have come, so those must be under way. */
bool gi_writer_write(struct gi_writer *writer, int page, struct gi_rows rows, void *samples,
                     struct gi_error *err);

/* Says that some rows will never come. Waiting and later writes return true and do nothing. */
void gi_writer_abandon(struct gi_writer *writer);

/* After the last write: true if the file is whole. */
bool gi_writer_finish(struct gi_writer *writer, struct gi_error *err);

/* Takes NULL too. */
void gi_writer_free(struct gi_writer *writer);

#endif
