/* Any bytes as a FITS file, plain or gzipped, whose cards then follow a crop and a turn. */
#include "core/formats/fits/fits.h"
#include "core/meta/wcs.h"
#include "tests/fuzz/image_file.h"

static void move_cards(const struct gi_image_file *file, int fd)
{
    struct gi_text cards = { 0 };
    gi_text_add(&cards, file->pages->cards, strlen(file->pages->cards));
    const struct gi_affine maps[] = { gi_affine_shift(1, 2), { .xy = -2, .yx = 2, .x0 = 9 } };
    for (size_t i = 0; i < GI_COUNT(maps); i++) {
        gi_wcs_move(&cards, maps[i]);
        gi_sensor_cards_move(&cards, maps[i]);
    }
    gi_wcs_slice(&cards, 3, 1, -2);
    gi_wcs_drop_further_axes(&cards);
    free(gi_cards_text(cards.chars, "OBJECT"));
    if (cards.length % GI_CARD_BYTES != 0)
        abort();
    free(cards.chars);
    struct gi_fits_file *fits = file->driver;
    struct gi_raw_reader *reader = gi_raw_open(fd, file);
    if (fits->is_tiled) /* what lies within the tiles is cfitsio's to parse */
        gi_tile_table_check(&fits->tiles, file->pages->codec, reader, &(struct gi_error){ 0 });
    else
        read_last_row(file, fd);
    gi_raw_close(reader);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    probe_bytes(gi_format_of_path("a.fits"), data, size, move_cards);
    return 0;
}
