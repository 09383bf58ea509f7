/* Reads a gzip file at any offset of its contents, from checkpoints that one pass has left. */
#ifndef GI_CORE_CODEC_GZIP_FILE_H
#define GI_CORE_CODEC_GZIP_FILE_H

#include "core/base/error.h"

/* A reader's memory: its input buffer, and zlib's state. */
enum { GI_GZIP_READER_BYTES = 192 << 10 };

struct gi_gzip_index;
struct gi_gzip_reader;

/* Inflates the whole file, which also checks its CRC. Gives NULL, with the cause, if it is damaged.
 */
struct gi_gzip_index *gi_gzip_index(int fd, const char *path, uint64_t *size, struct gi_error *err);
/* Both of the `free` functions accept NULL. */
void gi_gzip_index_free(struct gi_gzip_index *index);

/* A reader serves one thread, and is fastest when it goes forward. `fd` stays the caller's. */
struct gi_gzip_reader *gi_gzip_reader(int fd, const char *path, const struct gi_gzip_index *index);
bool gi_gzip_read(struct gi_gzip_reader *reader, void *data, size_t bytes, uint64_t at,
                  struct gi_error *err);
void gi_gzip_reader_free(struct gi_gzip_reader *reader);

#endif
