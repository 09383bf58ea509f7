/* A string builder, and string helpers. The caller frees every char * returned. */
#ifndef GI_CORE_BASE_TEXT_H
#define GI_CORE_BASE_TEXT_H

#include <stdarg.h>

#include "core/base/error.h"

/* Start it zeroed. `chars` is NULL until something is added, and then ends with a NUL. */
struct gi_text {
    char *chars;
    size_t length, capacity;
};

void gi_text_add_string(struct gi_text *text, const char *string);
void gi_text_add(struct gi_text *text, const char *chars, size_t length);
void gi_text_printf(struct gi_text *text, const char *format, ...) GI_PRINTF(2);
void gi_text_vprintf(struct gi_text *text, const char *format, va_list args);
/* Both escape control characters and invalid UTF-8 as \xNN. The second also escapes XML. */
void gi_text_add_printable(struct gi_text *text, const char *string);
void gi_text_add_markup(struct gi_text *text, const char *string);
/* Returns the string, never NULL, and empties the builder. */
char *gi_text_take(struct gi_text *text);

char *gi_copy(const char *string);
char *gi_copy_part(const char *chars, size_t length);
char *gi_sprintf(const char *format, ...) GI_PRINTF(1);

/* A size as --memory takes it, rounded up: "900K", "512M", "1.5G". */
struct gi_size_label {
    char chars[24];
};
struct gi_size_label gi_size_label(uint64_t bytes);

/* A finite number, in the shortest digits that round-trip. */
struct gi_number_label {
    char chars[32];
};
struct gi_number_label gi_number_label(double value);
struct gi_number_label gi_integer_label(int64_t value);

/* The length of the valid UTF-8 character at `chars`, or 0. */
int gi_utf8_length(const char *chars);

static inline const char *gi_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

#endif
