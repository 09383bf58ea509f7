#include "core/formats/tiff/micro_manager.h"

#include <ctype.h>

#include "core/base/hash.h"
#include "core/base/memory.h"
#include "core/fs/paths.h"
#include "core/meta/json_scan.h"
#include "core/meta/micro_manager.h"

enum { STACK_MARK = 54773648, NDTIFF_MARK = 483729, INDEX_MARK = 3453623, SUMMARY_MARK = 2355492 };
enum { MARK_AT = 8, INDEX_OFFSET_AT = 12, HEADER_BYTES = 40, TAG_METADATA = 51123 };
enum { MOST_INDEX_BYTES = 1 << 30 };

/* The numbers of an entry in a stack's index. */
enum column { CHANNEL, SLICE, TIME, POSITION, DIRECTORY, COLUMNS };

/* 0 past the index's end. */
static uint64_t index_number(struct gi_tiff *tiff, int entry, enum column column)
{
    uint64_t at = gi_tiff_number_at(tiff, INDEX_OFFSET_AT, 4);
    return gi_tiff_number_at(tiff, at, 4) == INDEX_MARK &&
                   gi_tiff_number_at(tiff, at + 4, 4) > (uint64_t)entry
               ? gi_tiff_number_at(tiff, at + 8 + 4 * ((uint64_t)entry * COLUMNS + column), 4)
               : 0;
}

bool gi_micro_manager_check(struct gi_tiff *tiff, const struct gi_image_file *file,
                            struct gi_error *err)
{
    return gi_tiff_number_at(tiff, MARK_AT, 4) != STACK_MARK ||
           index_number(tiff, file->page_count, DIRECTORY) == 0 ||
           gi_fail(err, GI_BAD_FILE,
                   "%s: damaged TIFF: Micro-Manager's index lists more frames than the %d that are "
                   "linked",
                   file->path, file->page_count);
}

static int compare_address(const void *wanted, const void *page)
{
    uint64_t a = *(const uint64_t *)wanted, b = ((const struct gi_page *)page)->address;
    return (a > b) - (a < b);
}

static bool list_stack(struct gi_tiff *tiff, const struct gi_image_file *file,
                       struct gi_mm_list *list)
{
    uint64_t at = gi_tiff_number_at(tiff, INDEX_OFFSET_AT, 4) + 8;
    if (index_number(tiff, file->page_count - 1, DIRECTORY) == 0)
        return false;
    for (int entry = 0; entry < file->page_count; entry++) {
        uint64_t numbers[COLUMNS];
        for (int column = 0; column < COLUMNS; column++, at += 4)
            numbers[column] = gi_tiff_number_at(tiff, at, 4);
        const struct gi_page *page =
            bsearch(&numbers[DIRECTORY], file->pages, (size_t)file->page_count, sizeof *page,
                    compare_address);
        if (!page || (numbers[CHANNEL] | numbers[SLICE] | numbers[TIME]) >= 1 << 30)
            return false;
        *GI_APPEND(list->frames, list->count) = (struct gi_mm_frame){
            (int)(page - file->pages),
            numbers[POSITION],
            { (int)numbers[CHANNEL], (int)numbers[SLICE], (int)numbers[TIME] },
        };
    }
    return true;
}

static bool list_by_index_file(struct gi_image_file *file, struct gi_mm_list *list)
{
    char *path = gi_path_beside(file->path, "NDTiff.index");
    struct gi_file_identity identity;
    char *index = gi_read_small_file(path, MOST_INDEX_BYTES, &identity);
    free(path);
    if (!index)
        return false;
    uint64_t *pixels_at = GI_NEW(uint64_t, (size_t)file->page_count);
    for (int page = 0; page < file->page_count; page++)
        pixels_at[page] = file->pages[page].pixels_at;
    bool ok = gi_mm_add_index(list, (const uint8_t *)index, identity.size, gi_path_name(file->path),
                              pixels_at, file->page_count);
    int listed = 0;
    for (int i = 0; i < list->count; i++)
        listed += list->frames[i].page >= 0;
    free(pixels_at);
    free(index);
    if (!ok || listed < file->page_count)
        return false;
    file->linked_stamp = gi_hash_number(identity.size, (uint64_t)identity.modified_ns);
    return true;
}

/* Channels are numbered as they come, so only an acquisition's first file can do without the
 * index. The others have names that end in a number. */
static bool list_by_pages(struct gi_tiff *tiff, struct gi_image_file *file, struct gi_mm_list *list)
{
    const char *suffix = strstr(gi_path_name(file->path), "Stack_");
    if (suffix && isdigit((unsigned char)suffix[strlen("Stack_")])) {
        file->caution = "no NDTiff.index beside it lists its pages, so its axes are unknown";
        return false;
    }
    gi_mm_list_free(list);
    bool ok = true;
    for (int page = 0; page < file->page_count && ok; page++) {
        char *text = gi_tiff_entry_text(tiff, file->pages[page].address, TAG_METADATA);
        const char *axes = gi_json_member(text, "Axes").chars;
        ok = axes && gi_mm_add_axes(list, axes, page);
        free(text);
    }
    return ok;
}

/* Its place in the header varies with the version. The caller frees it. */
static char *read_summary(struct gi_tiff *tiff)
{
    uint64_t at = MARK_AT;
    while (at < HEADER_BYTES && gi_tiff_number_at(tiff, at, 4) != SUMMARY_MARK)
        at += 4;
    return gi_tiff_text_at(tiff, at + 8,
                           at < HEADER_BYTES ? gi_tiff_number_at(tiff, at + 4, 4) : 0);
}

void gi_micro_manager_map(struct gi_tiff *tiff, struct gi_image_file *file,
                          struct gi_plane_map *map)
{
    uint64_t mark = gi_tiff_number_at(tiff, MARK_AT, 4);
    struct gi_mm_list list = { 0 };
    if (mark == STACK_MARK ? list_stack(tiff, file, &list)
                           : mark == NDTIFF_MARK && (list_by_index_file(file, &list) ||
                                                     list_by_pages(tiff, file, &list))) {
        char *summary = read_summary(tiff);
        gi_mm_place(&list, summary, file->page_count, map);
        free(summary);
    }
    gi_mm_list_free(&list);
}
