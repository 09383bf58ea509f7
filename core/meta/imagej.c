#include "core/meta/imagej.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* The key's value, which runs to the end of its line. NULL if there is no such key. */
static const char *find_value(const char *text, const char *key)
{
    size_t length = strlen(key);
    for (const char *line = strchr(text, '\n'); line; line = strchr(line + 1, '\n'))
        if (strncmp(line + 1, key, length) == 0 && line[1 + length] == '=')
            return line + length + 2;
    return NULL;
}

static size_t value_length(const char *value)
{
    return value ? strcspn(value, "\r\n") : 0;
}

static double number_of(const char *text, const char *key)
{
    const char *value = find_value(text, key);
    double number = value_length(value) ? strtod(value, NULL) : 0;
    return isfinite(number) ? number : 0;
}

static int length_of(const char *text, const char *key)
{
    double length = number_of(text, key);
    return length >= 1 && length <= INT_MAX ? (int)length : 1;
}

static void add_character(struct gi_text *text, unsigned long code)
{
    int length = code < 0x80 ? 1 : code < 0x800 ? 2 : 3;
    char bytes[3];
    for (int i = length - 1; i > 0; i--, code >>= 6)
        bytes[i] = (char)(0x80 | (code & 0x3f));
    bytes[0] = (char)(length == 1 ? code : (0xf00u >> length) | code);
    gi_text_add(text, bytes, (size_t)length);
}

static bool is_escape(const char *at)
{
    return strncmp(at, "\\u", 2) == 0 && strspn(at + 2, "0123456789abcdefABCDEF") >= 4;
}

/* A micro sign comes as a Java escape, as UTF-8 or as Latin-1. The caller frees the unit. */
static char *unit_of(const char *text, const char *key, const char *default_value)
{
    const char *at = find_value(text, key);
    if (!at)
        return gi_copy(default_value);
    struct gi_text unit = { 0 };
    for (const char *end = at + value_length(at); at < end;) {
        int length = gi_utf8_length(at);
        if (is_escape(at)) {
            char digits[] = { at[2], at[3], at[4], at[5], '\0' };
            add_character(&unit, strtoul(digits, NULL, 16));
            at += 6;
        } else if (length == 0) {
            add_character(&unit, (unsigned char)*at++);
        } else {
            gi_text_add(&unit, at, (size_t)length);
            at += length;
        }
    }
    return gi_text_take(&unit);
}

static struct gi_quantity quantity_of(double value, const char *text, const char *key,
                                      const char *default_value)
{
    char *unit = unit_of(text, key, default_value);
    struct gi_quantity quantity = gi_quantity_of(value, unit);
    free(unit);
    return quantity;
}

static bool is_plain(const char *value, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (!isprint((unsigned char)value[i]))
            return false;
    return length > 0;
}

/* The calibration lines are kept all together or not at all. */
static void copy_value_scale(const char *text, struct gi_hyperstack *hyperstack)
{
    static const char *const keys[] = { "cf", "c0", "c1", "c2", "c3", "c4", "vunit", "zeroclip" };
    struct gi_text lines = { 0 };
    for (size_t i = 0; i < GI_COUNT(keys) && find_value(text, "cf"); i++) {
        const char *value = find_value(text, keys[i]);
        if (is_plain(value, value_length(value)))
            gi_text_printf(&lines, "%s=%.*s\n", keys[i], (int)value_length(value), value);
    }
    if (lines.chars && lines.length < sizeof hyperstack->value_scale)
        memcpy(hyperstack->value_scale, lines.chars, lines.length + 1);
    free(lines.chars);
}

/* tifffile may name another order than ImageJ's own. */
static void read_axes(const char *text, int page_count, struct gi_hyperstack *hyperstack)
{
    hyperstack->lengths = (struct gi_axes){ length_of(text, "channels"), length_of(text, "slices"),
                                            length_of(text, "frames") };
    /* A plain stack has only `images`, and its spacing or interval tells along which axis. */
    bool is_plain_stack =
        gi_hyperstack_plane_count(hyperstack) == 1 && number_of(text, "images") == page_count;
    if (is_plain_stack && hyperstack->z_spacing.value != 0)
        hyperstack->lengths.z = page_count;
    else if (is_plain_stack && hyperstack->interval.value != 0)
        hyperstack->lengths.t = page_count;
    if (gi_hyperstack_plane_count(hyperstack) != page_count) {
        hyperstack->lengths = (struct gi_axes){ 1, 1, 1 };
        /* It is then unknown which pages a step lies between. */
        if (page_count > 1)
            hyperstack->z_spacing = hyperstack->interval = (struct gi_quantity){ 0 };
    }
    const char *order = find_value(text, "order");
    if (value_length(order) == 3 && memchr(order, 'c', 3) && memchr(order, 'z', 3) &&
        memchr(order, 't', 3))
        for (int i = 0; i < 3; i++)
            hyperstack->order[i] = (char)toupper((unsigned char)order[i]);
}

bool gi_imagej_parse(const char *text, int page_count, struct gi_point pixel,
                     struct gi_hyperstack *hyperstack)
{
    if (strncmp(text, "ImageJ=", 7) != 0)
        return false;
    char *unit = unit_of(text, "unit", "");
    *hyperstack = (struct gi_hyperstack){
        .dialect = GI_IMAGEJ,
        .order = "CZT",
        .pixel_width = gi_quantity_of(*unit ? pixel.x : 0, unit),
        .pixel_height = quantity_of(*unit ? pixel.y : 0, text, "yunit", unit),
        .z_spacing = quantity_of(number_of(text, "spacing"), text, "zunit", unit),
        .interval = quantity_of(number_of(text, "finterval"), text, "tunit", "sec"),
        .origin = { number_of(text, "xorigin"), number_of(text, "yorigin") },
        .z_origin = number_of(text, "zorigin"),
    };
    free(unit);
    read_axes(text, page_count, hyperstack);
    copy_value_scale(text, hyperstack);
    const char *mode = find_value(text, "mode");
    if (mode && is_plain(mode, value_length(mode)) && value_length(mode) < sizeof hyperstack->mode)
        memcpy(hyperstack->mode, mode, value_length(mode));
    return true;
}

/* ImageJ itself converts only "um". With other units, a size that would make pixels over 0.1 mm
 * wide is taken to be in that unit already, as ImageJ takes it. */
static void take_centimetres(struct gi_quantity *size)
{
    struct gi_quantity one = gi_quantity_of(1, size->unit);
    double metres = gi_quantity_metres(&one);
    if (metres != 0 && (strcmp(size->unit, "um") == 0 || size->value < 0.01))
        size->value /= metres * 100;
}

void gi_imagej_take_centimetres(struct gi_hyperstack *hyperstack)
{
    take_centimetres(&hyperstack->pixel_width);
    take_centimetres(&hyperstack->pixel_height);
}

bool gi_imagej_scale(const char *text, struct gi_scale *scale)
{
    enum { STRAIGHT_LINE = 0, NONE = 20 };
    const char *clips = find_value(text, "zeroclip");
    *scale = gi_scale_of(1, 0);
    if (!find_value(text, "cf") || number_of(text, "cf") == NONE)
        return true;
    if (number_of(text, "cf") != STRAIGHT_LINE || (clips && strncmp(clips, "true", 4) == 0))
        return false;
    if (find_value(text, "c1"))
        *scale = gi_scale_of(number_of(text, "c1"), number_of(text, "c0"));
    return true;
}

uint64_t gi_imagej_frame_count(const char *text)
{
    if (strncmp(text, "ImageJ=", 7) != 0)
        return 0;
    double count = find_value(text, "images")
                       ? number_of(text, "images")
                       : (double)length_of(text, "channels") * length_of(text, "slices") *
                             length_of(text, "frames");
    return count >= 1 ? (uint64_t)fmin(count, 0x1p62) : 0;
}

static void add_length(struct gi_text *text, const char *key, int length)
{
    if (length > 1)
        gi_text_printf(text, "%s=%d\n", key, length);
}

static void add_number(struct gi_text *text, const char *key, double number)
{
    if (number != 0)
        gi_text_printf(text, "%s=%s\n", key, gi_number_label(number).chars);
}

/* In ASCII, with Java's escapes for other characters. */
static void add_escaped(struct gi_text *text, const char *unit)
{
    while (*unit) {
        int length = gi_utf8_length(unit);
        unsigned code = (unsigned char)*unit++ & (length == 1 ? 0x7fu : 0x7fu >> length);
        for (int i = 1; i < length; i++)
            code = code << 6 | ((unsigned char)*unit++ & 0x3fu);
        if (code < 0x7f && !strchr("\\&<>\"", (int)code))
            gi_text_printf(text, "%c", (int)code);
        else
            gi_text_printf(text, "\\u%04X", code);
    }
}

static void add_unit(struct gi_text *text, const char *key, const struct gi_quantity *quantity,
                     const char *default_value)
{
    if (quantity->value == 0 || strcmp(quantity->unit, default_value) == 0)
        return;
    gi_text_printf(text, "%s=", key);
    add_escaped(text, quantity->unit);
    gi_text_add(text, "\n", 1);
}

char *gi_imagej_describe(const struct gi_hyperstack *hyperstack, int page_count)
{
    struct gi_axes lengths = hyperstack->lengths;
    struct gi_text text = { 0 };
    /* Readers want a version, and this is the one that tifffile gives. */
    gi_text_printf(&text, "ImageJ=1.11a\nimages=%d\n", page_count);
    add_length(&text, "channels", lengths.channel);
    add_length(&text, "slices", lengths.z);
    add_length(&text, "frames", lengths.t);
    if (gi_hyperstack_plane_count(hyperstack) > 1)
        gi_text_printf(&text, "hyperstack=true\n");
    if (lengths.channel > 1)
        gi_text_printf(&text, "mode=%s\n", *hyperstack->mode ? hyperstack->mode : "grayscale");
    gi_text_printf(&text, "%s", hyperstack->value_scale);
    add_unit(&text, "unit", &hyperstack->pixel_width, "");
    add_unit(&text, "yunit", &hyperstack->pixel_height, hyperstack->pixel_width.unit);
    add_unit(&text, "zunit", &hyperstack->z_spacing, hyperstack->pixel_width.unit);
    add_unit(&text, "tunit", &hyperstack->interval, "sec");
    add_number(&text, "spacing", hyperstack->z_spacing.value);
    add_number(&text, "finterval", hyperstack->interval.value);
    add_number(&text, "xorigin", hyperstack->origin.x);
    add_number(&text, "yorigin", hyperstack->origin.y);
    add_number(&text, "zorigin", hyperstack->z_origin);
    return gi_text_take(&text);
}
