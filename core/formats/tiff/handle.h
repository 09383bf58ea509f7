/* A libtiff handle on a descriptor that others may share. It never maps the file, which would
 * crash if the file shrank, and it keeps libtiff's error messages for the caller. */
#ifndef GI_CORE_FORMATS_TIFF_HANDLE_H
#define GI_CORE_FORMATS_TIFF_HANDLE_H

#include <tiffio.h>

#include "core/base/error.h"

enum { GI_TIFFTAG_NODATA = 42113 }; /* GDAL's */
enum { GI_TIFFTAG_STK_PLANES = 33629, GI_TIFFTAG_LSM_INFO = 34412 };

struct gi_tiff {
    TIFF *tif;
    const char *path;
    int fd;
    uint64_t at, size;
    uint64_t claimed;    /* see gi_tiff_claim */
    uint64_t first_at;   /* if not 0, libtiff is told that this directory is the first */
    bool is_lsm;         /* see mend_lsm_directory */
    uint64_t entries_at; /* where the last read of two bytes ended */

    bool skips_writes; /* writes take up their place in the file, but do not reach it */
    uint8_t *capture;  /* if set, skipped writes land here */
    size_t captured, capture_capacity;

    bool decoding;  /* codecs only warn of bad data, and make up pixels */
    bool damaged;   /* libtiff may have carried on, but its answers are not to be trusted */
    bool cut_short; /* it asked for bytes past the end */
    int error_number;
    char message[256];

    /* libtiff reads a directory in many small pieces. */
    uint64_t window_at;
    size_t window_bytes;
    uint8_t window[4096];
};

/* Both need gi_tiff_close either way, and `tiff` must not move. `directory_at` is 0 for the first
 * page. It is the quick way to any other: to seek, libtiff 4.5.0 counts all the pages. */
bool gi_tiff_open(struct gi_tiff *tiff, int fd, const char *path, uint64_t size,
                  uint64_t directory_at, struct gi_error *err);
/* With an `fd` of -1, every write is skipped. */
bool gi_tiff_create(struct gi_tiff *tiff, int fd, const char *path, bool big, struct gi_error *err);

/* These two bypass libtiff. The first gives the offset of a tag's value field, or 0. */
uint64_t gi_tiff_find_entry(struct gi_tiff *tiff, uint64_t directory_at, uint16_t tag);
uint64_t gi_tiff_number_at(struct gi_tiff *tiff, uint64_t at, int size);

/* The count of a tag's items, or 0 if it is absent. */
uint64_t gi_tiff_entry_count(struct gi_tiff *tiff, uint64_t directory_at, uint16_t tag);
/* The first number of a tag of integers, or 0. */
uint64_t gi_tiff_entry_number(struct gi_tiff *tiff, uint64_t directory_at, uint16_t tag);
/* Both give "" for a text that is absent or passes the file's end. The caller frees it. */
char *gi_tiff_text_at(struct gi_tiff *tiff, uint64_t at, uint64_t bytes);
char *gi_tiff_entry_text(struct gi_tiff *tiff, uint64_t directory_at, uint16_t tag);
/* 0 after the last. */
uint64_t gi_tiff_next_directory(struct gi_tiff *tiff, uint64_t directory_at);

/* Counts bytes that the file must hold, over all its pages, and fails once they pass its size. */
bool gi_tiff_claim(struct gi_tiff *tiff, uint64_t bytes, struct gi_error *err);

/* Writes nothing more. Takes a zeroed handle too. */
void gi_tiff_close(struct gi_tiff *tiff);

/* Fails if any libtiff call since the last check went wrong. `succeeded` is what they returned. */
bool gi_tiff_check(struct gi_tiff *tiff, bool succeeded, struct gi_error *err);

#endif
