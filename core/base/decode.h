/* A text file's bytes as plain text. */
#ifndef GI_CORE_BASE_DECODE_H
#define GI_CORE_BASE_DECODE_H

#include "kernels/common.h"

/* Turns UTF-16 into UTF-8, drops a BOM, and makes every line end LF. Other bytes pass as they are,
 * since paths need not be UTF-8. The caller frees the text; NULL means that it is none, for
 * `cause`. */
char *gi_decode_text(const unsigned char *bytes, size_t size, const char **cause);

#endif
