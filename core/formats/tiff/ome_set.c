#include "core/formats/tiff/ome_set.h"

#include <pthread.h>
#include <unistd.h>

#include "core/base/hash.h"
#include "core/base/memory.h"
#include "core/formats/tiff/handle.h"
#include "core/fs/paths.h"

enum { MOST_COMPANION_BYTES = 1 << 30, MASTERS_KEPT = 16 };

/* A set's description grows with its files, so parsing it for each would take quadratic time. The
 * latest few stay parsed. */
static struct master {
    struct gi_file_identity identity;
    struct gi_ome ome;
    uint64_t hash; /* of its text; 0 if that is missing or damaged */
} masters[MASTERS_KEPT];
static unsigned masters_read;
static pthread_mutex_t masters_lock = PTHREAD_MUTEX_INITIALIZER;

/* A TIFF's description, or else the whole file. NULL if it cannot be read. */
static char *read_description(const char *path)
{
    struct gi_file_identity identity;
    struct gi_error unused;
    int fd = gi_open_input(path, &identity, &unused);
    if (fd < 0)
        return NULL;
    struct gi_tiff tiff;
    char *text =
        gi_tiff_open(&tiff, fd, path, identity.size, 0, &unused)
            ? gi_tiff_entry_text(&tiff, TIFFCurrentDirOffset(tiff.tif), TIFFTAG_IMAGEDESCRIPTION)
            : gi_read_small_file(path, MOST_COMPANION_BYTES, &identity);
    gi_tiff_close(&tiff);
    close(fd);
    return text;
}

/* With the lock held. NULL if there is no such file. */
static const struct master *find_master(const char *path)
{
    struct gi_file_identity identity;
    if (!gi_file_identify(path, &identity))
        return NULL;
    for (unsigned i = 0; i < GI_MIN(masters_read, MASTERS_KEPT); i++)
        if (memcmp(&masters[i].identity, &identity, sizeof identity) == 0)
            return &masters[i];
    struct master *master = &masters[masters_read++ % MASTERS_KEPT];
    gi_ome_free(&master->ome);
    *master = (struct master){ .identity = identity };
    char *text = read_description(path);
    if (text && gi_ome_parse(text, &master->ome))
        master->hash = gi_hash_string(0, text);
    free(text);
    return master;
}

static void map_pages(struct gi_image_file *file, const struct gi_ome *ome, struct gi_ome_file own,
                      const int *pages, struct gi_plane_map *map)
{
    struct gi_plane_place *places = gi_ome_place(ome, own);
    int *numbers = GI_NEW(int, (size_t)ome->image_count); /* in the map, plus 1 */
    for (int directory = 0; places && directory < own.directory_count; directory++) {
        struct gi_plane_place place = places[directory];
        if (pages[directory] < 0 || place.image < 0)
            continue;
        const struct gi_ome_image *image = &ome->images[place.image];
        struct gi_shape shape = file->pages[pages[directory]].shape;
        if (image->size.width != shape.width || image->size.height != shape.height) {
            file->description_unfit = true;
            continue;
        }
        if (!numbers[place.image])
            numbers[place.image] = 1 + gi_plane_map_add_image(map, &image->hyperstack);
        while (map->plane_count < pages[directory])
            gi_plane_map_add_plane(map, -1, GI_NO_AXES);
        gi_plane_map_add_plane(map, numbers[place.image] - 1, place.axes);
    }
    free(numbers);
    free(places);
}

static void map_by_master(struct gi_image_file *file, const char *name, struct gi_ome_file own,
                          const int *pages, struct gi_plane_map *map)
{
    char *path = gi_path_beside(file->path, name);
    pthread_mutex_lock(&masters_lock);
    const struct master *master = find_master(path);
    if (master && master->hash) {
        map_pages(file, &master->ome, own, pages, map);
        file->linked_stamp = master->hash;
    }
    pthread_mutex_unlock(&masters_lock);
    free(path);
    if (map->image_count == 0)
        file->caution = "the file that holds its OME description is missing, damaged or does not "
                        "list it, so its axes are unknown";
}

void gi_ome_set_map(struct gi_image_file *file, const char *description, const int *pages,
                    int directory_count, struct gi_plane_map *map)
{
    struct gi_ome ome;
    if (gi_ome_parse(description, &ome)) {
        struct gi_ome_file own = { gi_path_name(file->path), ome.uuid, directory_count,
                                   .holds_description = !ome.metadata_file };
        if (ome.metadata_file)
            map_by_master(file, ome.metadata_file, own, pages, map);
        else
            map_pages(file, &ome, own, pages, map);
    }
    file->description_unfit |= map->image_count == 0 && !ome.metadata_file;
    gi_ome_free(&ome);
}
