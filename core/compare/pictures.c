#include "core/compare/pictures.h"

#include <stdlib.h>

#include "core/compare/heat_map.h"
#include "core/fs/output_file.h"

enum { FILE_SIDE = 1024, PANEL_SIDE = 420, MOST_PAGES = 16 };

/* Drops "." and ".." from the name, so that the file stays inside the folder. */
static char *heat_map_path(const char *folder, const struct gi_comparison *comparison, int page)
{
    struct gi_text path = { 0 };
    gi_text_printf(&path, "%s", folder);
    for (const char *part = comparison->name; *part; part += *part == '/') {
        size_t length = strcspn(part, "/");
        if (length > 2 || strspn(part, ".") < length)
            gi_text_printf(&path, "/%.*s", (int)length, part);
        part += length;
    }
    if (comparison->page_count > 1)
        gi_text_printf(&path, ".page%d", page);
    gi_text_printf(&path, ".diff.png");
    return gi_text_take(&path);
}

static bool write_heat_map(const char *folder, const struct gi_image_file files[2], int page,
                           const struct gi_comparison *comparison, struct gi_error *err)
{
    struct gi_heat_map map;
    bool ok = gi_heat_map_gather(files, page, &comparison->tolerance, FILE_SIDE, &map, err);
    if (ok) {
        struct gi_text png = gi_heat_map_paint(&map, GI_PANEL_DIFFERENCE);
        char *path = heat_map_path(folder, comparison, page);
        ok = gi_write_file(path, png.chars, png.length, err);
        free(path);
        free(png.chars);
    }
    gi_heat_map_free(&map);
    return ok;
}

static bool keep_panels(const struct gi_image_file files[2], struct gi_comparison *comparison,
                        struct gi_error *err)
{
    struct gi_heat_map map;
    bool ok = gi_heat_map_gather(files, comparison->pictured_page, &comparison->tolerance,
                                 PANEL_SIDE, &map, err);
    for (enum gi_panel panel = 0; panel < GI_PANELS && ok; panel++)
        comparison->panels[panel] = gi_heat_map_paint(&map, panel);
    gi_heat_map_free(&map);
    return ok;
}

static int worst_page(const struct gi_tally *tally, const atomic_bool *bad_pages)
{
    if (tally->first_mismatch.error > 0)
        return tally->first_mismatch.place.page;
    int page = tally->largest[GI_ABSOLUTE].place.page;
    if (!bad_pages[page]) /* the largest absolute error was within rtol or ulp */
        for (page = 0; !bad_pages[page];)
            page++;
    return page;
}

bool gi_picture_failure(struct gi_comparing *comparing, const struct gi_image_file files[2],
                        const atomic_bool *bad_pages, struct gi_comparison *comparison,
                        struct gi_error *err)
{
    int worst = comparison->pictured_page = worst_page(&comparison->tally, bad_pages), others = 0;
    for (int page = 0; page < comparison->page_count && comparing->diff_folder; page++)
        if (bad_pages[page] && (page == worst || ++others < MOST_PAGES) &&
            !write_heat_map(comparing->diff_folder, files, page, comparison, err))
            return false;
    return comparing->panels_left-- <= 0 || keep_panels(files, comparison, err);
}
