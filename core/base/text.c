#include "core/base/text.h"

#include <math.h>
#include <stdio.h>

#include "core/base/memory.h"

static char *make_room(struct gi_text *text, size_t more)
{
    if (text->length + more >= text->capacity) {
        text->capacity = GI_MAX(2 * text->capacity, text->length + more + 1);
        text->chars = gi_resize(text->chars, text->capacity, 1);
    }
    return text->chars + text->length;
}

void gi_text_add(struct gi_text *text, const char *chars, size_t length)
{
    char *end = make_room(text, length);
    if (length)
        memcpy(end, chars, length);
    end[length] = '\0';
    text->length += length;
}

void gi_text_add_string(struct gi_text *text, const char *string)
{
    gi_text_add(text, string, strlen(string));
}

void gi_text_vprintf(struct gi_text *text, const char *format, va_list args)
{
    va_list again;
    va_copy(again, args);
    int needed = vsnprintf(NULL, 0, format, again);
    va_end(again);
    size_t length = (size_t)GI_MAX(needed, 0);
    vsnprintf(make_room(text, length), length + 1, format, args);
    text->length += length;
}

void gi_text_printf(struct gi_text *text, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    gi_text_vprintf(text, format, args);
    va_end(args);
}

static bool is_printable(const unsigned char *bytes, int length)
{
    if (length == 3) /* XML forbids U+FFFE and U+FFFF */
        return bytes[0] != 0xef || bytes[1] != 0xbf || bytes[2] < 0xbe;
    if (length == 2)
        return bytes[0] != 0xc2 || bytes[1] >= 0xa0;
    return length > 0 && bytes[0] >= 0x20 && bytes[0] != 0x7f;
}

static void add_escaped(struct gi_text *text, const char *string, const char *markup)
{
    for (int length; *string; string += length) {
        length = gi_utf8_length(string);
        if (!is_printable((const unsigned char *)string, length)) {
            gi_text_printf(text, "\\x%02x", (unsigned char)*string);
            length = 1;
        } else if (strchr(markup, *string)) {
            gi_text_printf(text, "&#%d;", *string);
        } else {
            gi_text_add(text, string, (size_t)length);
        }
    }
}

void gi_text_add_printable(struct gi_text *text, const char *string)
{
    add_escaped(text, string, "");
}

void gi_text_add_markup(struct gi_text *text, const char *string)
{
    add_escaped(text, string, "<>&\"'");
}

char *gi_text_take(struct gi_text *text)
{
    char *chars = text->chars ? text->chars : GI_NEW(char, 1);
    *text = (struct gi_text){ 0 };
    return chars;
}

char *gi_copy_part(const char *chars, size_t length)
{
    return memcpy(GI_NEW(char, length + 1), chars, length);
}

char *gi_copy(const char *string)
{
    return gi_copy_part(string, strlen(string));
}

char *gi_sprintf(const char *format, ...)
{
    struct gi_text text = { 0 };
    va_list args;
    va_start(args, format);
    gi_text_vprintf(&text, format, args);
    va_end(args);
    return gi_text_take(&text);
}

struct gi_size_label gi_size_label(uint64_t bytes)
{
    double amount = (double)bytes / 1024;
    const char *unit = "KMGT";
    for (; amount >= 1024 && unit[1]; unit++)
        amount /= 1024;
    struct gi_size_label label;
    snprintf(label.chars, sizeof label.chars, "%g%c",
             amount < 10 ? ceil(amount * 10) / 10 : ceil(amount), *unit);
    return label;
}

int gi_utf8_length(const char *chars)
{
    const unsigned char *bytes = (const unsigned char *)chars;
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc2 || bytes[0] > 0xf4)
        return 0;
    int length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    uint32_t code = bytes[0] & (0x7fu >> length);
    for (int i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fu);
    }
    static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < smallest[length] || code > 0x10ffff || surrogate ? 0 : length;
}
