/* A shared library that is loaded on first use. Linking HDF5 or cfitsio would add milliseconds to
 * the start of every job. */
#ifndef GI_CORE_CODEC_LIBRARY_H
#define GI_CORE_CODEC_LIBRARY_H

#include "core/base/error.h"

struct gi_library {
    const char *soname;
    const char *const *symbols; /* ends with NULL */
    void **addresses;
    void *handle; /* once it is loaded */
};

/* Given `#define SYMBOLS(X) X(f) X(g)`, `struct { SYMBOLS(GI_LIBRARY_FIELD) } api` has a pointer
 * to each, and `GI_LIBRARY(GI_SONAME_package, SYMBOLS, api)` initialises its gi_library. The build
 * defines GI_SONAME_package: see mk/formats.mk. */
#define GI_LIBRARY_FIELD(symbol) \
    __typeof__(symbol) *symbol; /* NOLINT(bugprone-macro-parentheses) */
#define GI_LIBRARY_NAME(symbol) #symbol,
#define GI_LIBRARY(soname, SYMBOLS, api)                                                      \
    {                                                                                         \
        soname, (const char *const[]){ SYMBOLS(GI_LIBRARY_NAME) NULL }, (void **)&(api), NULL \
    }

/* Any thread may call it, any number of times. `path` names the file that needs the library. */
bool gi_library_load(struct gi_library *library, const char *path, struct gi_error *err);

#endif
