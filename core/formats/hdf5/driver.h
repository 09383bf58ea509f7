/* HDF5 and NeXus files. */
#ifndef GI_CORE_FORMATS_HDF5_DRIVER_H
#define GI_CORE_FORMATS_HDF5_DRIVER_H

#include "core/formats/array/array.h"

/* A dataset that holds pixels of an image: its own, or one of its sources if it is virtual. */
struct gi_hdf5_part {
    struct gi_array array;
    char *path, *dataset;
    char *label;                      /* for errors */
    char *home;                       /* the file that it lies in, after any links */
    struct gi_file_identity identity; /* of that file */
    /* The library decodes it, under its lock, and `array` describes what that gives. */
    bool by_library;
    bool is_virtual;
    bool is_probed; /* with all its sources */
    bool converts;  /* from a type that is none of ours */
    uint64_t chunk_count;
    bool has_addresses; /* the library tells truly where its chunks lie */
};

/* A file's `driver`. A page's address is its part's number, and below that its frame's. */
struct gi_hdf5_image {
    struct gi_hdf5_part **parts; /* the first is the image's own */
    int part_count;
};

enum { GI_HDF5_FRAME_BITS = 32 };

static inline bool gi_hdf5_is_within(const struct gi_hdf5_part *part,
                                     const struct gi_image_file *file)
{
    return part->identity.device == file->identity.device &&
           part->identity.inode == file->identity.inode;
}

/* See struct gi_decoder. */
bool gi_hdf5_probe(int fd, struct gi_image_file *file, struct gi_error *err);
void gi_hdf5_release(void *driver);
void *gi_hdf5_reader_open(int fd, const struct gi_image_file *file);
bool gi_hdf5_reader_read(void *state, const struct gi_page *page, struct gi_rows rows,
                         struct gi_span columns, uint8_t *samples, struct gi_error *err);
void gi_hdf5_reader_close(void *state);
bool gi_hdf5_read_field(const struct gi_image_file *file, const char *name, char **texts,
                        struct gi_error *err);

extern const struct gi_encoder gi_hdf5_encoder;

#endif
