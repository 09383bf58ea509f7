#include "core/base/decode.h"

#include <stdlib.h>

#include "core/base/text.h"

enum encoding { BYTES, UTF16_LITTLE, UTF16_BIG };

/* A pipeline or list starts with an ASCII character, which reveals UTF-16 without a BOM. */
static enum encoding detect_encoding(const unsigned char *bytes, size_t size)
{
    if (size < 2)
        return BYTES;
    if ((bytes[0] == 0xff && bytes[1] == 0xfe) || (bytes[0] && !bytes[1]))
        return UTF16_LITTLE;
    if ((bytes[0] == 0xfe && bytes[1] == 0xff) || (!bytes[0] && bytes[1]))
        return UTF16_BIG;
    return BYTES;
}

static void add_utf8(struct gi_text *text, uint32_t code)
{
    static const unsigned char leads[] = { 0, 0, 0xc0, 0xe0, 0xf0 };
    size_t length = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    char chars[4];
    for (size_t i = length - 1; i > 0; i--, code >>= 6)
        chars[i] = (char)(0x80 | (code & 0x3f));
    chars[0] = (char)(leads[length] | code);
    gi_text_add(text, chars, length);
}

static uint32_t unit_at(const unsigned char *bytes, enum encoding encoding)
{
    return (uint32_t)(encoding == UTF16_BIG ? bytes[0] << 8 | bytes[1] : bytes[1] << 8 | bytes[0]);
}

/* iconv is avoided: it loads converter modules, which small containers lack. */
static bool add_utf16(struct gi_text *text, const unsigned char *bytes, size_t size,
                      enum encoding encoding)
{
    for (size_t i = 0; i + 2 <= size; i += 2) {
        uint32_t code = unit_at(bytes + i, encoding);
        if (code >= 0xd800 && code <= 0xdfff) {
            i += 2;
            uint32_t low = i + 2 <= size ? unit_at(bytes + i, encoding) : 0;
            if (code >= 0xdc00 || low < 0xdc00 || low > 0xdfff)
                return false;
            code = 0x10000 + ((code - 0xd800) << 10) + (low - 0xdc00);
        }
        add_utf8(text, code);
    }
    return size % 2 == 0;
}

/* Concatenated files can have a BOM at the start of any line. */
static void tidy_lines(char *text)
{
    char *to = text;
    for (const char *from = text; *from;) {
        if ((to == text || to[-1] == '\n') && strncmp(from, "\xef\xbb\xbf", 3) == 0) {
            from += 3;
        } else if (*from == '\r') {
            from += from[1] == '\n' ? 2 : 1;
            *to++ = '\n';
        } else {
            *to++ = *from++;
        }
    }
    *to = '\0';
}

char *gi_decode_text(const unsigned char *bytes, size_t size, const char **cause)
{
    struct gi_text text = { 0 };
    enum encoding encoding = detect_encoding(bytes, size);
    *cause = NULL;
    if (encoding == BYTES)
        gi_text_add(&text, (const char *)bytes, size);
    else if (!add_utf16(&text, bytes, size, encoding))
        *cause = "it starts as UTF-16 text but is damaged";
    if (!*cause && memchr(text.chars, '\0', text.length))
        *cause = "it holds NUL bytes, so it is not text";
    if (*cause) {
        free(text.chars);
        return NULL;
    }
    tidy_lines(text.chars);
    return text.chars;
}
