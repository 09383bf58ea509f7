#include "core/formats/registry.h"

#include <fcntl.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "core/base/text.h"
#include "core/formats/kept.h"
#include "core/fs/folders.h"

#define FORMATS(X) \
    X(tiff)        \
    X(png)         \
    X(hdf5)        \
    X(zarr)        \
    X(jpeg)        \
    X(fits)        \
    X(mrc)         \
    X(csv)         \
    X(json)        \
    X(svg)

#define DECLARE(name) extern const struct gi_format gi_format_##name;
#define ADDRESS(name) &gi_format_##name,
FORMATS(DECLARE)
const struct gi_format *const gi_formats[] = { FORMATS(ADDRESS) NULL };
_Static_assert(GI_COUNT(gi_formats) <= GI_MAX_FORMATS, "raise GI_MAX_FORMATS");

enum { MOST_CHOICES_SHOWN = 20 };

/* The length of the first of the endings that the path has, or 0. */
static size_t match_ending(const char *path, const char *const *endings)
{
    for (size_t length = strlen(path); *endings; endings++)
        if (length >= strlen(*endings) &&
            strcasecmp(path + length - strlen(*endings), *endings) == 0)
            return strlen(*endings);
    return 0;
}

const struct gi_format *gi_format_of_path(const char *path)
{
    if (gi_is_standard_output(path))
        return &gi_format_csv;
    for (const struct gi_format *const *format = gi_formats; *format; format++)
        if (match_ending(path, (*format)->endings) || match_ending(path, (*format)->read_endings))
            return *format;
    return NULL;
}

size_t gi_read_ending_length(const char *path)
{
    const struct gi_format *format = gi_format_of_path(path);
    return format ? match_ending(path, format->read_endings) : 0;
}

size_t gi_stem_length(const char *name)
{
    size_t length = strlen(name), ending = gi_read_ending_length(name);
    const char *dot = ending ? name + length - ending : strrchr(name, '.');
    return dot && dot != name ? (size_t)(dot - name) : length;
}

const struct gi_format *gi_format_of_folder(const char *path)
{
    for (const struct gi_format *const *format = gi_formats; *format; format++)
        if ((*format)->folder_markers && gi_folder_holds_any(path, (*format)->folder_markers))
            return *format;
    char *bare = gi_copy_part(path, gi_length_without_slashes(path));
    const struct gi_format *named = gi_format_of_path(bare);
    free(bare);
    return named && named->folder_markers && gi_is_folder(path) ? named : NULL;
}

int gi_rank_image(const char *path, bool is_folder)
{
    const struct gi_format *format =
        is_folder ? gi_format_of_folder(path) : gi_format_of_path(path);
    return format && !format->table ? format->folder_rank : -1;
}

bool gi_format_check_built(const struct gi_format *format, const char *path, struct gi_error *err)
{
    return !format->missing_package ||
           gi_fail(err, GI_BAD_FILE,
                   "%s: this gpuimg was built without %s: install %s, and build it again", path,
                   format->name, format->missing_package);
}

static bool recognise(int fd, struct gi_image_file *file, struct gi_error *err)
{
    uint8_t head[GI_SNIFF_BYTES] = { 0 };
    if (file->identity.size == 0)
        return gi_fail(err, GI_BAD_FILE, "%s: the file is empty", file->path);
    if (gi_read_up_to(fd, head, sizeof head, 0) < 0)
        return gi_fail_errno(err, file->path, "read");
    for (int i = 0; (file->format = gi_formats[i]); i++)
        if (file->format->decoder && file->format->decoder->sniff &&
            file->format->decoder->sniff(head))
            return true;
    file->format = gi_format_of_path(file->path);
    return (file->format && file->format->folder_rank > 0 && !file->format->folder_markers) ||
           gi_fail(err, GI_BAD_FILE, "%s: not a TIFF or PNG file, nor of another known format",
                   file->path);
}

static int open_folder(struct gi_image_file *file, struct gi_error *err)
{
    int fd = gi_file_identify(file->path, &file->identity)
                 ? open(file->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)
                 : -1;
    if (fd < 0)
        gi_error_from_errno(err, file->path, "open");
    return fd;
}

bool gi_image_file_probe_dataset(const char *path, const char *dataset, struct gi_image_file *file,
                                 struct gi_error *err)
{
    *file = (struct gi_image_file){ .path = gi_copy_part(path, gi_length_without_slashes(path)),
                                    .dataset = dataset };
    int fd = gi_open_input(path, &file->identity, err);
    if (fd < 0 && (file->format = gi_format_of_folder(path)))
        fd = open_folder(file, err);
    if (fd < 0)
        return false;
    bool ok = (file->format || recognise(fd, file, err)) &&
              gi_format_check_built(file->format, path, err) &&
              (!dataset || file->format->reads_datasets ||
               gi_fail(err, GI_BAD_FILE, "%s: %s has no datasets to choose from", path,
                       file->format->name)) &&
              file->format->decoder->probe(fd, file, err);
    file->dataset = NULL;
    close(fd);
    return ok;
}

bool gi_choose_dataset(struct gi_image_file *file, struct gi_error *err)
{
    struct gi_text text = { 0 };
    file->needs_dataset = !file->dataset && file->dataset_count > 0;
    if (file->dataset)
        gi_text_printf(&text, "has no image '%s'; it ", file->dataset);
    if (file->dataset_count == 0)
        gi_text_printf(&text, "holds no image");
    else
        gi_text_printf(&text, "holds %d image%s, so set dataset to one of:", file->dataset_count,
                       gi_plural((uint64_t)file->dataset_count));
    for (int i = 0; i < GI_MIN(file->dataset_count, MOST_CHOICES_SHOWN); i++)
        gi_text_printf(&text, "%s %s", i ? "," : "", file->datasets[i]);
    gi_error_set(err, GI_BAD_FILE, "%s: %s%s", file->path, text.chars,
                 file->dataset_count > MOST_CHOICES_SHOWN ? ", ... (gpuimg info lists them all)"
                                                          : "");
    free(text.chars);
    return false;
}

void gi_image_file_free(struct gi_image_file *file)
{
    if (file->driver)
        file->format->decoder->release(file->driver);
    for (int i = 0; i < file->dataset_count; i++)
        free(file->datasets[i]);
    free(file->datasets);
    free(file->path);
    free(file->pages);
    free(file->hyperstacks);
    gi_kept_free(file->kept);
    gi_tag_pool_free(&file->tag_pool);
    *file = (struct gi_image_file){ 0 };
}
