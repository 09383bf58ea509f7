/* The CF attributes of a Zarr array, in xarray's spellings. */
#include "core/formats/array/meaning.h"

#include "core/formats/zarr/metadata.h"

struct array {
    struct json_object *json, *attributes;
};

/* In version 3, a float's _FillValue is the Base64 of a little-endian float64. */
static double decode_base64(const char *text)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    if (strspn(text, digits) != 11 || strcmp(text + 11, "=") != 0)
        return NAN;
    uint64_t bits = 0;
    for (int bit = 0; bit < 64; bit++) {
        uint64_t digit = (uint64_t)(strchr(digits, text[bit / 6]) - digits);
        bits |= (digit >> (5 - bit % 6) & 1) << (bit / 8 * 8 + 7 - bit % 8);
    }
    double number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

static double number_in(struct json_object *json)
{
    if (json_object_is_type(json, json_type_int) || json_object_is_type(json, json_type_double))
        return json_object_get_double(json);
    const char *text = gi_zarr_text(json, NULL);
    char *end;
    double number = strtod(text, &end);
    return end != text && !*end ? number : decode_base64(text);
}

/* In version 2, xarray names the axes in _ARRAY_DIMENSIONS, and keeps _FillValue in the array's
 * fill_value. For other writers, that is only the value of chunks that were never written. */
static double attribute_number(void *context, const char *name)
{
    const struct array *array = context;
    struct json_object *value = gi_zarr_member(array->attributes, name);
    if (!value && strcmp(name, "_FillValue") == 0 &&
        gi_zarr_member(array->attributes, "_ARRAY_DIMENSIONS") &&
        gi_zarr_member(array->json, "dtype"))
        value = gi_zarr_member(array->json, "fill_value");
    return number_in(gi_zarr_count(value) == 1 ? gi_zarr_item(value, 0) : value);
}

void gi_zarr_apply_meaning(struct gi_image_file *file, struct json_object *json,
                           struct json_object *attributes)
{
    gi_array_apply_meaning(file, attribute_number, &(struct array){ json, attributes });
}
