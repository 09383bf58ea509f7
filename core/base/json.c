#include "core/base/json.h"

#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void add_quoted(struct gi_text *text, const char *string)
{
    gi_text_add(text, "\"", 1);
    while (*string) {
        unsigned char byte = (unsigned char)*string;
        int length = gi_utf8_length(string);
        if (length == 0)
            gi_text_printf(text, "\\udc%02x", byte);
        else if (byte == '"' || byte == '\\')
            gi_text_printf(text, "\\%c", byte);
        else if (byte < 0x20)
            gi_text_printf(text, "\\u%04x", byte);
        else
            gi_text_add(text, string, (size_t)length);
        string += GI_MAX(length, 1);
    }
    gi_text_add(text, "\"", 1);
}

static struct gi_text *begin_item(struct gi_json *json, const char *key)
{
    if (json->depth > 0)
        gi_text_printf(&json->text, "%s\n%*s", json->has_items ? "," : "", 2 * json->depth, "");
    json->has_items = true;
    if (key) {
        add_quoted(&json->text, key);
        gi_text_add(&json->text, ": ", 2);
    }
    return &json->text;
}

static void open_group(struct gi_json *json, const char *key, const char *brackets)
{
    assert(json->depth < (int)sizeof json->closers);
    gi_text_add(begin_item(json, key), brackets, 1);
    json->closers[json->depth++] = brackets[1];
    json->has_items = false;
}

void gi_json_object(struct gi_json *json, const char *key)
{
    open_group(json, key, "{}");
}

void gi_json_array(struct gi_json *json, const char *key)
{
    open_group(json, key, "[]");
}

void gi_json_close(struct gi_json *json)
{
    json->depth--;
    if (json->has_items)
        gi_text_printf(&json->text, "\n%*s", 2 * json->depth, "");
    gi_text_printf(&json->text, "%c%s", json->closers[json->depth], json->depth ? "" : "\n");
    json->has_items = true;
}

void gi_json_string(struct gi_json *json, const char *key, const char *value)
{
    if (value)
        add_quoted(begin_item(json, key), value);
    else
        gi_text_add(begin_item(json, key), "null", 4);
}

void gi_json_int(struct gi_json *json, const char *key, int64_t value)
{
    gi_text_add_string(begin_item(json, key), gi_integer_label(value).chars);
}

void gi_json_number(struct gi_json *json, const char *key, double value)
{
    gi_text_add_string(begin_item(json, key),
                       isfinite(value) ? gi_number_label(value).chars : "null");
}

void gi_json_any_number(struct gi_json *json, const char *key, double value)
{
    if (isfinite(value))
        gi_json_number(json, key, value);
    else if (isnan(value))
        gi_json_string(json, key, "nan");
    else
        gi_json_string(json, key, value < 0 ? "-inf" : "inf");
}

void gi_json_bool(struct gi_json *json, const char *key, bool value)
{
    gi_text_printf(begin_item(json, key), "%s", value ? "true" : "false");
}
