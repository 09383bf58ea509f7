#include "core/formats/tiff/handle.h"

#include <errno.h>
#include <stdio.h>

#include "core/base/memory.h"
#include "core/formats/format.h"
#include "core/fs/file_bytes.h"

static bool is_writing(const struct gi_tiff *tiff)
{
    return tiff->tif && TIFFGetMode(tiff->tif) != 0;
}

/* The window holds the file's header. */
static void redirect(struct gi_tiff *tiff)
{
    bool is_little = tiff->window[0] == 'I', is_big = tiff->window[is_little ? 2 : 3] == '+';
    int size = is_big ? 8 : 4;
    for (int i = 0; i < size; i++)
        tiff->window[size + (is_little ? i : size - 1 - i)] = (uint8_t)(tiff->first_at >> 8 * i);
}

static ssize_t read_through_window(struct gi_tiff *tiff, void *data, size_t bytes)
{
    if (tiff->at < tiff->window_at || tiff->at + bytes > tiff->window_at + tiff->window_bytes) {
        size_t wanted = GI_MIN(sizeof tiff->window, tiff->size - tiff->at);
        ssize_t got = gi_read_up_to(tiff->fd, tiff->window, wanted, tiff->at);
        tiff->window_at = tiff->at;
        tiff->window_bytes = (size_t)GI_MAX(got, 0);
        if (got < 0)
            return -1;
        if (tiff->at == 0 && tiff->first_at)
            redirect(tiff);
        bytes = GI_MIN(bytes, tiff->window_bytes);
    }
    memcpy(data, tiff->window + (tiff->at - tiff->window_at), bytes);
    return (ssize_t)bytes;
}

/* Zeiss's LSM stores the bit depths of two channels behind an offset, although they fit in their
 * entry. libtiff reads a directory's count and then its entries, which are corrected here. */
static void mend_lsm_directory(struct gi_tiff *tiff, uint8_t *entries, size_t bytes)
{
    enum { ENTRY_BYTES = 12, VALUE_AT = 8 };
    static const uint8_t two_depths[VALUE_AT] = { 2, 1, TIFF_SHORT, 0, 2 };
    uint8_t *value = NULL;
    for (uint8_t *entry = entries; entry + ENTRY_BYTES <= entries + bytes; entry += ENTRY_BYTES) {
        tiff->is_lsm |= (entry[0] | entry[1] << 8) == GI_TIFFTAG_LSM_INFO;
        if (memcmp(entry, two_depths, VALUE_AT) == 0)
            value = entry + VALUE_AT;
    }
    /* The probe has already accepted a page that is opened by its address. */
    if (value && (tiff->is_lsm || tiff->first_at) && memcmp(value, value + 2, 2) != 0)
        gi_read_up_to(tiff->fd, value, 4,
                      value[0] | value[1] << 8 | value[2] << 16 | (uint64_t)value[3] << 24);
}

static tmsize_t read_proc(thandle_t handle, void *data, tmsize_t bytes)
{
    struct gi_tiff *tiff = handle;
    ssize_t got;
    if (tiff->at >= tiff->size)
        got = 0;
    else if ((size_t)bytes < sizeof tiff->window && !is_writing(tiff))
        got = read_through_window(tiff, data, (size_t)bytes);
    else
        got = gi_read_up_to(tiff->fd, data, (size_t)bytes, tiff->at);
    if (got < 0) {
        tiff->error_number = errno;
        return 0;
    }
    tiff->cut_short |= got < bytes;
    if (tiff->at == tiff->entries_at && !tiff->decoding && !is_writing(tiff))
        mend_lsm_directory(tiff, data, (size_t)got);
    tiff->at += (uint64_t)got;
    tiff->entries_at = got == 2 ? tiff->at : UINT64_MAX;
    return got;
}

static tmsize_t write_proc(thandle_t handle, void *data, tmsize_t bytes)
{
    struct gi_tiff *tiff = handle;
    if (tiff->capture) {
        if ((size_t)bytes > tiff->capture_capacity - tiff->captured)
            return 0;
        memcpy(tiff->capture + tiff->captured, data, (size_t)bytes);
        tiff->captured += (size_t)bytes;
    }
    if (!tiff->skips_writes && !gi_write_at(tiff->fd, data, (size_t)bytes, tiff->at)) {
        tiff->error_number = errno;
        return 0;
    }
    tiff->at += (uint64_t)bytes;
    tiff->size = GI_MAX(tiff->size, tiff->at);
    return bytes;
}

static toff_t seek_proc(thandle_t handle, toff_t offset, int whence)
{
    struct gi_tiff *tiff = handle;
    tiff->at = offset + (whence == SEEK_END ? tiff->size : whence == SEEK_CUR ? tiff->at : 0);
    return tiff->at;
}

static toff_t size_proc(thandle_t handle)
{
    return ((struct gi_tiff *)handle)->size;
}

static int close_proc(thandle_t handle)
{
    (void)handle;
    return 0;
}

__attribute__((format(printf, 4, 0))) static int
on_error(TIFF *tif, void *handle, const char *module, const char *format, va_list args)
{
    (void)tif;
    (void)module;
    struct gi_tiff *tiff = handle;
    if (!tiff->damaged)
        vsnprintf(tiff->message, sizeof tiff->message, format, args);
    tiff->damaged |= tiff->decoding;
    return 1;
}

static bool warns_of_damage(const struct gi_tiff *tiff, const char *module, const char *format)
{
    static const char *const harmless[] = {
        "Old-style LZW",
        "not terminated with EOI",
        "strip size exceeds expected dimensions",
        "progressive mode",
        "old-style JPEG compression mode",
        "Subsampling",
    };
    /* A table of strips that is too short is padded with zeros, which would pass for sparse. */
    if (!tiff->decoding)
        return module && strcmp(module, "TIFFFetchStripThing") == 0;
    for (size_t i = 0; i < GI_COUNT(harmless); i++)
        if (strstr(format, harmless[i]))
            return false;
    return true;
}

__attribute__((format(printf, 4, 0))) static int
on_warning(TIFF *tif, void *handle, const char *module, const char *format, va_list args)
{
    struct gi_tiff *tiff = handle;
    if (warns_of_damage(tiff, module, format)) {
        on_error(tif, handle, module, format, args);
        tiff->damaged = true;
    }
    return 1;
}

static bool attach(struct gi_tiff *tiff, const char *mode, struct gi_error *err)
{
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options)
        return gi_fail(err, GI_BAD_DEVICE, "%s: out of memory", tiff->path);
    TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, tiff);
    TIFFOpenOptionsSetWarningHandlerExtR(options, on_warning, tiff);
    tiff->tif = TIFFClientOpenExt("TIFF", mode, tiff, read_proc, write_proc, seek_proc, close_proc,
                                  size_proc, NULL, NULL, options);
    TIFFOpenOptionsFree(options);
    return gi_tiff_check(tiff, tiff->tif != NULL, err);
}

bool gi_tiff_open(struct gi_tiff *tiff, int fd, const char *path, uint64_t size,
                  uint64_t directory_at, struct gi_error *err)
{
    *tiff = (struct gi_tiff){
        .path = path, .fd = fd, .size = size, .first_at = directory_at, .entries_at = UINT64_MAX
    };
    return attach(tiff, "rmc", err); /* unmapped, with strips as they are stored */
}

bool gi_tiff_create(struct gi_tiff *tiff, int fd, const char *path, bool big, struct gi_error *err)
{
    *tiff = (struct gi_tiff){
        .path = path, .fd = fd, .skips_writes = fd < 0, .entries_at = UINT64_MAX
    };
    return attach(tiff, big ? "w8" : "w", err);
}

uint64_t gi_tiff_number_at(struct gi_tiff *tiff, uint64_t at, int size)
{
    uint8_t bytes[8] = { 0 };
    uint64_t value = 0;
    tiff->at = at;
    if (at < tiff->size && (uint64_t)size <= tiff->size - at)
        read_proc(tiff, bytes, size);
    for (int i = 0; i < size; i++)
        value = value << 8 | bytes[TIFFIsBigEndian(tiff->tif) ? i : size - 1 - i];
    return value;
}

uint64_t gi_tiff_find_entry(struct gi_tiff *tiff, uint64_t directory_at, uint16_t tag)
{
    /* After their count, each entry has a tag, a type, a count and a value. */
    uint64_t word = TIFFIsBigTIFF(tiff->tif) ? 8 : 4, count_size = word == 8 ? 8 : 2;
    uint64_t count = gi_tiff_number_at(tiff, directory_at, (int)count_size);
    for (uint64_t at = directory_at + count_size; count-- > 0 && at < tiff->size;
         at += 4 + 2 * word)
        if (gi_tiff_number_at(tiff, at, 2) == tag)
            return at + 4 + word;
    return 0;
}

uint64_t gi_tiff_entry_count(struct gi_tiff *tiff, uint64_t directory_at, uint16_t tag)
{
    int word = TIFFIsBigTIFF(tiff->tif) ? 8 : 4;
    uint64_t at = gi_tiff_find_entry(tiff, directory_at, tag);
    return at ? gi_tiff_number_at(tiff, at - (uint64_t)word, word) : 0;
}

uint64_t gi_tiff_entry_number(struct gi_tiff *tiff, uint64_t directory_at, uint16_t tag)
{
    uint64_t word = TIFFIsBigTIFF(tiff->tif) ? 8 : 4;
    uint64_t at = gi_tiff_find_entry(tiff, directory_at, tag);
    if (!at)
        return 0;
    int size = TIFFDataWidth((TIFFDataType)gi_tiff_number_at(tiff, at - word - 2, 2));
    if (gi_tiff_number_at(tiff, at - word, (int)word) * (uint64_t)size > word)
        at = gi_tiff_number_at(tiff, at, (int)word);
    return gi_tiff_number_at(tiff, at, size);
}

char *gi_tiff_text_at(struct gi_tiff *tiff, uint64_t at, uint64_t bytes)
{
    enum { MOST_BYTES = 1 << 30 };
    bytes = at < tiff->size && bytes <= GI_MIN(tiff->size - at, MOST_BYTES) ? bytes : 0;
    char *text = GI_NEW(char, bytes + 1);
    gi_read_up_to(tiff->fd, text, bytes, at);
    return text;
}

char *gi_tiff_entry_text(struct gi_tiff *tiff, uint64_t directory_at, uint16_t tag)
{
    int word = TIFFIsBigTIFF(tiff->tif) ? 8 : 4;
    uint64_t at = gi_tiff_find_entry(tiff, directory_at, tag);
    uint64_t bytes = gi_tiff_entry_count(tiff, directory_at, tag);
    return gi_tiff_text_at(tiff, bytes > (uint64_t)word ? gi_tiff_number_at(tiff, at, word) : at,
                           bytes);
}

uint64_t gi_tiff_next_directory(struct gi_tiff *tiff, uint64_t directory_at)
{
    uint64_t word = TIFFIsBigTIFF(tiff->tif) ? 8 : 4, count_size = word == 8 ? 8 : 2;
    uint64_t count = gi_tiff_number_at(tiff, directory_at, (int)count_size);
    return gi_tiff_number_at(tiff, directory_at + count_size + count * (4 + 2 * word), (int)word);
}

bool gi_tiff_claim(struct gi_tiff *tiff, uint64_t bytes, struct gi_error *err)
{
    tiff->claimed += bytes;
    return tiff->claimed <= tiff->size || gi_fail_too_few_bytes(err, tiff->path);
}

void gi_tiff_close(struct gi_tiff *tiff)
{
    tiff->skips_writes = true;
    tiff->capture = NULL;
    if (tiff->tif)
        TIFFClose(tiff->tif);
    tiff->tif = NULL;
}

bool gi_tiff_check(struct gi_tiff *tiff, bool succeeded, struct gi_error *err)
{
    if (tiff->error_number) {
        errno = tiff->error_number;
        return gi_fail_errno(err, tiff->path,
                             tiff->size == 0 || is_writing(tiff) ? "write" : "read");
    }
    if (tiff->cut_short)
        return gi_fail_cut_short(err, tiff->path);
    if (succeeded && !tiff->damaged) {
        tiff->message[0] = '\0';
        return true;
    }
    return gi_fail(err, GI_BAD_FILE, "%s: %s: %s", tiff->path,
                   is_writing(tiff) ? "cannot write" : "damaged TIFF",
                   tiff->message[0] ? tiff->message : "its directories do not add up");
}
