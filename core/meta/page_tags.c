#include "core/meta/page_tags.h"

#include "core/base/memory.h"

const struct gi_tag_traits gi_tag_traits[GI_TAGS] = {
    [GI_TAG_PIXEL_SCALE] = { 33550, 8 },  [GI_TAG_TIEPOINTS] = { 33922, 8 },
    [GI_TAG_MATRIX] = { 34264, 8 },       [GI_TAG_GEO_KEYS] = { 34735, 2 },
    [GI_TAG_GEO_NUMBERS] = { 34736, 8 },  [GI_TAG_GEO_TEXT] = { 34737, 1 },
    [GI_TAG_CAMERA_MODEL] = { 50844, 8 }, [GI_TAG_GDAL_ITEMS] = { 42112, 1 },
};

void gi_page_tags_set(struct gi_page_tags *tags, enum gi_tag_name name, const void *items,
                      size_t count)
{
    size_t size = gi_tag_traits[name].item_bytes;
    void *copy = count ? memcpy(gi_alloc(count, size), items, count * size) : NULL;
    free(tags->all[name].items);
    tags->all[name] = (struct gi_tag){ copy, (uint32_t)count };
}

struct gi_page_tags gi_page_tags_copy(const struct gi_page_tags *tags)
{
    struct gi_page_tags copy = { 0 };
    if (!tags)
        return copy;
    copy.resolution = tags->resolution;
    copy.colours = tags->colours;
    copy.orientation = tags->orientation;
    for (enum gi_tag_name name = 0; name < GI_TAGS; name++)
        gi_page_tags_set(&copy, name, tags->all[name].items, tags->all[name].count);
    return copy;
}

void gi_page_tags_free(struct gi_page_tags *tags)
{
    for (enum gi_tag_name name = 0; name < GI_TAGS; name++)
        free(tags->all[name].items);
}

static bool equal(const struct gi_page_tags *a, const struct gi_page_tags *b)
{
    for (enum gi_tag_name name = 0; name < GI_TAGS; name++) {
        size_t bytes = (size_t)a->all[name].count * gi_tag_traits[name].item_bytes;
        if (a->all[name].count != b->all[name].count ||
            (bytes > 0 && memcmp(a->all[name].items, b->all[name].items, bytes) != 0))
            return false;
    }
    return a->colours == b->colours && a->orientation == b->orientation &&
           memcmp(&a->resolution, &b->resolution, sizeof a->resolution) == 0;
}

const struct gi_page_tags *gi_tag_pool_add(struct gi_tag_pool *pool, struct gi_page_tags *tags)
{
    static const struct gi_page_tags empty;
    if (equal(tags, &empty))
        return NULL;
    if (pool->count > 0 && equal(tags, pool->all[pool->count - 1]))
        gi_page_tags_free(tags);
    else
        *(*GI_APPEND(pool->all, pool->count) = GI_NEW(struct gi_page_tags, 1)) = *tags;
    return pool->all[pool->count - 1];
}

void gi_tag_pool_free(struct gi_tag_pool *pool)
{
    for (int i = 0; i < pool->count; i++) {
        gi_page_tags_free(pool->all[i]);
        free(pool->all[i]);
    }
    free(pool->all);
}
