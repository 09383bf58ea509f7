/* Walks the XML that TIFF tags hold. */
#ifndef GI_CORE_META_XML_H
#define GI_CORE_META_XML_H

#include "core/base/text.h"

/* Names come without a namespace's prefix, and all text is UTF-8. */
struct gi_xml_visitor {
    void *context;
    void (*open)(void *context, const char *name, const char **attributes);
    /* `content` is the text since the last tag. */
    void (*close)(void *context, const char *name, const char *content);
};

/* False if the text is not well formed, or has a DOCTYPE. */
bool gi_xml_walk(const char *text, struct gi_xml_visitor visitor);

const char *gi_xml_attribute(const char **attributes, const char *name, const char *default_value);

/* `default_value` if it is absent, and -1 if it is not a whole number from 0 that fits. */
int gi_xml_count(const char **attributes, const char *name, int default_value);

#endif
