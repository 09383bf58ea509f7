/* Decodes a text file, such as a pipeline or a list of paths. */
#ifndef GI_CORE_BASE_DECODE_H
#define GI_CORE_BASE_DECODE_H

#include "kernels/common.h"

/* Converts UTF-16 to UTF-8, drops BOMs, and ends lines with LF. Other bytes are unchanged, as paths
 * need not be UTF-8. The caller frees the result. Returns NULL and sets `cause` if not text. */
char *gi_decode_text(const unsigned char *bytes, size_t size, const char **cause);

#endif
