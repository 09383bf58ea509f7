#include "core/meta/gdal_items.h"

#include <strings.h>

#include "core/base/memory.h"
#include "core/meta/xml.h"

static void on_open(void *context, const char *element, const char **attributes)
{
    struct gi_gdal_items *items = context;
    const char *name = gi_xml_attribute(attributes, "name", "");
    if (strcmp(element, "Item") != 0 || *gi_xml_attribute(attributes, "domain", "") ||
        strncmp(name, "STATISTICS_", 11) == 0 || strncmp(name, "OVR_", 4) == 0)
        return;
    *GI_APPEND(items->all, items->count) =
        (struct gi_gdal_item){ .name = gi_copy(name),
                               .role = gi_copy(gi_xml_attribute(attributes, "role", "")),
                               .channel = gi_xml_count(attributes, "sample", -1) };
}

static void on_close(void *context, const char *element, const char *content)
{
    (void)element;
    struct gi_gdal_items *items = context;
    for (size_t i = items->count; i-- > 0 && !items->all[i].value;)
        items->all[i].value = gi_copy(content);
}

struct gi_gdal_items gi_gdal_items_read(const struct gi_page_tags *tags)
{
    struct gi_gdal_items items = { 0 };
    const char *text = tags ? tags->all[GI_TAG_GDAL_ITEMS].items : NULL;
    if (text && !gi_xml_walk(text, (struct gi_xml_visitor){ &items, on_open, on_close }))
        gi_gdal_items_free(&items);
    return items;
}

static void free_item(struct gi_gdal_item *item)
{
    free(item->name);
    free(item->role);
    free(item->value);
}

void gi_gdal_items_free(struct gi_gdal_items *items)
{
    for (size_t i = 0; i < items->count; i++)
        free_item(&items->all[i]);
    free(items->all);
    *items = (struct gi_gdal_items){ 0 };
}

char *gi_gdal_item(const struct gi_page_tags *tags, const char *name)
{
    struct gi_gdal_items items = gi_gdal_items_read(tags);
    const struct gi_gdal_item *found = NULL;
    for (size_t i = 0; i < items.count; i++)
        if (strcasecmp(items.all[i].name, name) == 0 &&
            items.all[i].channel < (found ? found->channel : 1))
            found = &items.all[i];
    char *value = found ? gi_copy(found->value) : NULL;
    gi_gdal_items_free(&items);
    return value;
}

bool gi_gdal_items_have_units(const struct gi_gdal_items *items)
{
    for (size_t i = 0; i < items->count; i++) {
        const struct gi_gdal_item *item = &items->all[i];
        if (strcmp(item->role, "unittype") == 0 ||
            (strcmp(item->role, "scale") == 0 && strtod(item->value, NULL) != 1) ||
            (strcmp(item->role, "offset") == 0 && strtod(item->value, NULL) != 0))
            return true;
    }
    return false;
}

struct gi_scale gi_gdal_items_scale(const struct gi_gdal_items *items, int channel)
{
    struct gi_scale scale = gi_scale_of(1, 0);
    for (size_t i = 0; i < items->count; i++) {
        const struct gi_gdal_item *item = &items->all[i];
        if (item->channel != channel)
            continue;
        char *end;
        double value = strtod(item->value, &end);
        if (!isfinite(value) || end == item->value)
            continue;
        if (strcmp(item->role, "scale") == 0)
            scale.factor = value;
        if (strcmp(item->role, "offset") == 0)
            scale.offset = value;
    }
    return scale;
}

bool gi_gdal_items_hole_colour(const struct gi_gdal_items *items, int channels, double *colour)
{
    for (size_t i = 0; i < items->count; i++) {
        if (items->all[i].channel >= 0 || strcmp(items->all[i].name, GI_GDAL_HOLE_COLOUR) != 0)
            continue;
        char *at = items->all[i].value, *end;
        for (int channel = 0; channel < channels; channel++, at = end) {
            colour[channel] = strtod(at, &end);
            if (end == at)
                return false;
        }
        return at[strspn(at, " \t\r\n")] == '\0';
    }
    return false;
}

void gi_gdal_items_remove(struct gi_gdal_items *items, const char *role_or_name)
{
    size_t kept = 0;
    for (size_t i = 0; i < items->count; i++) {
        struct gi_gdal_item *item = &items->all[i];
        if (strcmp(*item->role ? item->role : item->name, role_or_name) == 0)
            free_item(item);
        else
            items->all[kept++] = *item;
    }
    items->count = kept;
}

static void add_item(struct gi_text *text, const struct gi_gdal_item *item, int channel)
{
    gi_text_printf(text, "%s  <Item name=\"", text->chars ? "" : "<GDALMetadata>\n");
    gi_text_add_markup(text, item->name);
    if (item->channel >= 0)
        gi_text_printf(text, "\" sample=\"%d", channel);
    if (*item->role) {
        gi_text_printf(text, "\" role=\"");
        gi_text_add_markup(text, item->role);
    }
    gi_text_printf(text, "\">");
    for (const char *at = item->value; *at; at++) {
        if (strchr("&<>", *at))
            gi_text_printf(text, "&#%d;", *at);
        else
            gi_text_add(text, at, 1);
    }
    gi_text_printf(text, "</Item>\n");
}

void gi_gdal_items_write(const struct gi_gdal_items *items, int channel, struct gi_page_tags *tags)
{
    struct gi_text text = { 0 };
    for (size_t i = 0; i < items->count; i++) {
        const struct gi_gdal_item *item = &items->all[i];
        if (channel < 0 || item->channel < 0)
            add_item(&text, item, item->channel);
        else if (item->channel == channel && strcmp(item->role, "colorinterp") != 0)
            add_item(&text, item, 0);
    }
    if (text.chars)
        gi_text_printf(&text, "</GDALMetadata>\n");
    gi_page_tags_set(tags, GI_TAG_GDAL_ITEMS, text.chars, text.chars ? text.length + 1 : 0);
    free(text.chars);
}
