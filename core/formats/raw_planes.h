/* For formats whose frames lie one after another behind a header, in a file that may be gzipped. */
#ifndef GI_CORE_FORMATS_RAW_PLANES_H
#define GI_CORE_FORMATS_RAW_PLANES_H

#include "core/codec/gzip_file.h"
#include "core/formats/format.h"

/* The start of such a format's `driver`. */
struct gi_raw_file {
    uint64_t size;               /* of the contents */
    struct gi_gzip_index *index; /* NULL unless it is gzipped */
    bool flips_sign;             /* the top bit of each sample is stored inverted */
};

/* Serves one thread. */
struct gi_raw_reader {
    int fd;
    const struct gi_image_file *file;
    struct gi_gzip_reader *gzip;
};

/* Gives the file a zeroed driver of `driver_bytes`, and finds the size of its contents. */
bool gi_raw_probe(int fd, struct gi_image_file *file, size_t driver_bytes, struct gi_error *err);

/* Adds `count` pages like this one, whose samples start at `at`. Fails if the file lacks them. */
bool gi_raw_add_pages(struct gi_image_file *file, struct gi_page page, uint64_t at, uint64_t count,
                      struct gi_error *err);

bool gi_raw_read_bytes(struct gi_raw_reader *reader, void *data, size_t bytes, uint64_t at,
                       struct gi_error *err);

/* The functions of a gi_decoder. The state is a struct gi_raw_reader. */
void *gi_raw_open(int fd, const struct gi_image_file *file);
bool gi_raw_read(void *state, const struct gi_page *page, struct gi_rows rows,
                 struct gi_span columns, uint8_t *samples, struct gi_error *err);
void gi_raw_close(void *state);
void gi_raw_release(void *driver);

/* Makes the file's pages, in order, the planes of this hyperstack. */
void gi_raw_set_hyperstack(struct gi_image_file *file, struct gi_hyperstack hyperstack);

#endif
