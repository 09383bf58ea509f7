#include "core/meta/xml.h"

#include <expat.h>
#include <limits.h>

#include "core/base/memory.h"

struct walk {
    XML_Parser parser;
    struct gi_xml_visitor visitor;
    struct gi_text content;
};

static const char *local_name(const char *name)
{
    const char *colon = strrchr(name, ':');
    return colon ? colon + 1 : name;
}

static void on_open(void *context, const char *name, const char **attributes)
{
    struct walk *walk = context;
    walk->content.length = 0;
    walk->visitor.open(walk->visitor.context, local_name(name), attributes);
}

static void on_close(void *context, const char *name)
{
    struct walk *walk = context;
    walk->visitor.close(walk->visitor.context, local_name(name),
                        walk->content.length ? walk->content.chars : "");
    walk->content.length = 0;
}

static void on_text(void *context, const char *chars, int length)
{
    gi_text_add(&((struct walk *)context)->content, chars, (size_t)length);
}

/* A DOCTYPE is refused, since its entities could expand a small text to any size. */
static void on_doctype(void *context, const char *name, const char *system_id,
                       const char *public_id, int has_subset)
{
    (void)name, (void)system_id, (void)public_id, (void)has_subset;
    XML_StopParser(((struct walk *)context)->parser, XML_FALSE);
}

/* Some writers declare UTF-8, and then put a Latin-1 micro sign. */
static const char *encoding_of(const char *text)
{
    for (int length; *text; text += length) {
        length = (unsigned char)*text < 0x80 ? 1 : gi_utf8_length(text);
        if (length == 0)
            return "ISO-8859-1";
    }
    return "UTF-8";
}

bool gi_xml_walk(const char *text, struct gi_xml_visitor visitor)
{
    size_t length = strlen(text);
    struct walk walk = { .parser = XML_ParserCreate(encoding_of(text)), .visitor = visitor };
    if (!walk.parser)
        gi_out_of_memory(length);
    XML_SetUserData(walk.parser, &walk);
    XML_SetElementHandler(walk.parser, on_open, on_close);
    XML_SetCharacterDataHandler(walk.parser, on_text);
    XML_SetStartDoctypeDeclHandler(walk.parser, on_doctype);
    bool ok =
        length <= INT_MAX && XML_Parse(walk.parser, text, (int)length, XML_TRUE) == XML_STATUS_OK;
    if (XML_GetErrorCode(walk.parser) == XML_ERROR_NO_MEMORY)
        gi_out_of_memory(length);
    XML_ParserFree(walk.parser);
    free(walk.content.chars);
    return ok;
}

const char *gi_xml_attribute(const char **attributes, const char *name, const char *default_value)
{
    for (; *attributes; attributes += 2)
        if (strcmp(attributes[0], name) == 0)
            return attributes[1];
    return default_value;
}

int gi_xml_count(const char **attributes, const char *name, int default_value)
{
    const char *text = gi_xml_attribute(attributes, name, NULL);
    if (!text)
        return default_value;
    char *end;
    long long count = strtoll(text, &end, 10);
    return end > text && !*end && count >= 0 && count <= INT_MAX ? (int)count : -1;
}
