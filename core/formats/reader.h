/* Reads rows of a probed file. A reader serves one thread; a file may have many readers. */
#ifndef GI_CORE_FORMATS_READER_H
#define GI_CORE_FORMATS_READER_H

#include "core/formats/registry.h"

struct gi_reader;

/* Cheap where pages have `pixels_at`: one open() and one fstat(). Fails if the file has changed
 * since the probe. `file` must outlive the reader. */
struct gi_reader *gi_reader_open(const struct gi_image_file *file, struct gi_error *err);

/* Fills `samples` with the rows as page->type: channels interleaved, native byte order, no padding.
 * Calls may come in any order. Reading a page from top to bottom decodes nothing twice. */
bool gi_reader_read(struct gi_reader *reader, int page, struct gi_rows rows, void *samples,
                    struct gi_error *err);

/* The columns to read for those wanted: more, where skipping is impossible or would not pay. */
struct gi_span gi_reader_columns(const struct gi_page *page, struct gi_span wanted);

/* As gi_reader_read, for columns that gi_reader_columns gave. */
bool gi_reader_read_part(struct gi_reader *reader, int page, struct gi_rows rows,
                         struct gi_span columns, void *samples, struct gi_error *err);

/* As gi_reader_read, for the page's mask. */
bool gi_reader_read_mask(struct gi_reader *reader, int page, struct gi_rows rows, void *samples,
                         struct gi_error *err);

const struct gi_page *gi_reader_page(const struct gi_reader *reader, int page);

/* The most memory that a reader holds while it reads this page. */
size_t gi_reader_memory(const struct gi_page *page);

/* Takes NULL too. */
void gi_reader_close(struct gi_reader *reader);

#endif
