#include "core/formats/fits/tile_table.h"

#include <inttypes.h>

#include "core/base/memory.h"
#include "core/meta/cards.h"

enum { CHUNK_BYTES = 64 << 10, MOST_ROW_BYTES = CHUNK_BYTES, TILE_HEAD_BYTES = 10 };

/* Of a TFORM letter; 0 if a table of tiles has no use for it. */
static int item_bytes(char letter)
{
    static const char letters[] = "LABIJEKDPQ";
    static const int sizes[] = { 1, 1, 1, 2, 4, 4, 8, 8, 8, 16 };
    const char *found = letter ? strchr(letters, letter) : NULL;
    return found ? sizes[found - letters] : 0;
}

static bool add_column(const char *cards, int number, struct gi_tile_table *table)
{
    char *form = gi_cards_text(cards, gi_key("TFORM%d", number).chars), *letter;
    if (!form)
        return false;
    unsigned long repeat = strtoul(form, &letter, 10);
    repeat = letter == form ? 1 : repeat;
    int size = item_bytes(*letter);
    bool points = *letter == 'P' || *letter == 'Q';
    bool ok = size > 0 && repeat <= MOST_ROW_BYTES &&
              (!points || (repeat == 1 && item_bytes(letter[1]) > 0 &&
                           table->column_count < (int)GI_COUNT(table->columns)));
    if (ok && points)
        table->columns[table->column_count++] =
            (struct gi_heap_column){ table->row_bytes, size / 2, item_bytes(letter[1]),
                                     gi_cards_say(cards, gi_key("TTYPE%d", number).chars,
                                                  "COMPRESSED_DATA") };
    table->row_bytes += repeat * (uint64_t)size;
    free(form);
    return ok;
}

bool gi_tile_table_describe(const char *cards, struct gi_tile_table *table)
{
    for (int number = 1; number <= gi_cards_number(cards, "TFIELDS", 0); number++)
        if (!add_column(cards, number, table))
            return false;
    double row_bytes = (double)table->row_bytes, rows = gi_cards_number(cards, "NAXIS2", 0);
    double heap_at = gi_cards_number(cards, "THEAP", rows * row_bytes);
    if (table->column_count == 0 || row_bytes != gi_cards_number(cards, "NAXIS1", 0) ||
        row_bytes > MOST_ROW_BYTES || rows < 0 || heap_at < rows * row_bytes ||
        heap_at > (double)table->bytes)
        return false;
    table->rows = (uint64_t)rows;
    table->heap_at = (uint64_t)heap_at;
    char *datasum = gi_cards_text(cards, "DATASUM");
    table->datasum = datasum && *datasum ? strtod(datasum, NULL) : -1;
    free(datasum);
    return true;
}

static uint64_t big_endian(const uint8_t *bytes, int count)
{
    uint64_t number = 0;
    for (int i = 0; i < count; i++)
        number = number << 8 | bytes[i];
    return number;
}

/* The sum of the 32-bit words in ones' complement, in which a carry comes back in at the bottom. */
static bool check_datasum(const struct gi_tile_table *table, struct gi_raw_reader *reader,
                          uint8_t *chunk, struct gi_error *err)
{
    uint64_t sum = 0;
    for (uint64_t done = 0; done < table->bytes; done += CHUNK_BYTES) {
        size_t bytes = GI_MIN(table->bytes - done, CHUNK_BYTES);
        memset(chunk + bytes, 0, GI_ROUND_UP(bytes, 4) - bytes);
        if (!gi_raw_read_bytes(reader, chunk, bytes, table->at + done, err))
            return false;
        for (size_t at = 0; at < bytes; at += 4)
            sum += big_endian(chunk + at, 4);
        while (sum >> 32)
            sum = (sum >> 32) + (uint32_t)sum;
    }
    return (double)sum == table->datasum ||
           gi_fail(err, GI_BAD_FILE, "%s: damaged FITS tiles: they do not add up to DATASUM",
                   reader->file->path);
}

/* Each of these codecs states a length of its own, which has to fit the tile. */
static bool check_stated_length(const struct gi_tile_table *table, const char *codec,
                                struct gi_raw_reader *reader, uint64_t at, uint64_t bytes,
                                bool *fits, struct gi_error *err)
{
    bool is_gzip = strcmp(codec, "gzip") == 0, is_plio = strcmp(codec, "plio") == 0;
    uint8_t part[TILE_HEAD_BYTES];
    if (!is_gzip && !is_plio && strcmp(codec, "hcompress") != 0)
        return true;
    if (!(*fits = bytes >= sizeof part))
        return true;
    if (!gi_raw_read_bytes(reader, part, sizeof part, is_gzip ? at + bytes - sizeof part : at, err))
        return false;
    if (is_gzip) { /* it ends with the inflated size */
        uint32_t size = __builtin_bswap32((uint32_t)big_endian(part + sizeof part - 4, 4));
        *fits = size > 0 && size <= table->tile_pixels * sizeof(double);
    } else if (is_plio) { /* words 1 to 4: the header's length, a version, and the list's length */
        uint64_t words = big_endian(part + 6, 2) + (big_endian(part + 8, 2) << 15);
        *fits = part[4] >= 0x80 ? big_endian(part + 2, 2) <= words && words <= bytes / 2
                                : big_endian(part + 4, 2) <= bytes / 2;
    } else { /* the tile's sides follow two magic bytes */
        double pixels = (double)big_endian(part + 2, 4) * (double)big_endian(part + 6, 4);
        *fits = pixels > 0 && pixels <= table->tile_pixels;
    }
    return true;
}

static bool check_row(const struct gi_tile_table *table, const char *codec,
                      struct gi_raw_reader *reader, const uint8_t *row, uint64_t number,
                      struct gi_error *err)
{
    uint64_t heap_bytes = table->bytes - table->heap_at;
    bool fits = true;
    for (int i = 0; i < table->column_count && fits; i++) {
        struct gi_heap_column column = table->columns[i];
        uint64_t count = big_endian(row + column.at, column.field_bytes);
        uint64_t offset = big_endian(row + column.at + column.field_bytes, column.field_bytes);
        if (count == 0)
            continue;
        fits = offset <= heap_bytes && count <= (heap_bytes - offset) / (uint64_t)column.item_bytes;
        if (fits && column.holds_tiles &&
            !check_stated_length(table, codec, reader, table->at + table->heap_at + offset,
                                 count * (uint64_t)column.item_bytes, &fits, err))
            return false;
    }
    return fits || gi_fail(err, GI_BAD_FILE,
                           "%s: damaged FITS tiles: tile %" PRIu64 " has an impossible length",
                           reader->file->path, number);
}

static bool check_rows(const struct gi_tile_table *table, const char *codec,
                       struct gi_raw_reader *reader, uint8_t *chunk, struct gi_error *err)
{
    uint64_t at_once = CHUNK_BYTES / table->row_bytes;
    for (uint64_t row = 0; row < table->rows; row++) {
        if (row % at_once == 0 &&
            !gi_raw_read_bytes(reader, chunk, GI_MIN(at_once, table->rows - row) * table->row_bytes,
                               table->at + row * table->row_bytes, err))
            return false;
        if (!check_row(table, codec, reader, chunk + row % at_once * table->row_bytes, row, err))
            return false;
    }
    return true;
}

bool gi_tile_table_check(struct gi_tile_table *table, const char *codec,
                         struct gi_raw_reader *reader, struct gi_error *err)
{
    if (table->is_checked)
        return true;
    uint8_t *chunk = GI_NEW(uint8_t, CHUNK_BYTES);
    bool ok = (table->datasum < 0 || check_datasum(table, reader, chunk, err)) &&
              check_rows(table, codec, reader, chunk, err);
    free(chunk);
    table->is_checked = ok;
    return ok;
}
