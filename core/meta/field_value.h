/* The value of a field: a number or a text that says which frame a frame is. */
#ifndef GI_CORE_META_FIELD_VALUE_H
#define GI_CORE_META_FIELD_VALUE_H

#include <math.h>

#include "core/base/text.h"

struct gi_field_value {
    const char *text; /* as it was spelt; NULL for a number that has no spelling */
    double number;    /* NaN unless the value reads as a finite number */
    bool is_text;     /* it equals only the same text, even if it reads as a number, as 1.10 does */
};

#define GI_NO_FIELD_VALUE ((struct gi_field_value){ NULL, NAN, false })

static inline bool gi_field_is_absent(struct gi_field_value value)
{
    return !value.text && isnan(value.number);
}

static inline struct gi_field_value gi_field_number(double number)
{
    return (struct gi_field_value){ NULL, isfinite(number) ? number : NAN, false };
}

/* Both keep the pointer. In a path only digits make a number; in a header any decimal does. */
struct gi_field_value gi_field_from_path(const char *text);
struct gi_field_value gi_field_from_header(const char *text);

/* Like strcmp: absent values first, then numbers by size, then texts in natural order. */
int gi_field_compare(struct gi_field_value a, struct gi_field_value b);

/* The spelling, or else the number. `label` holds the digits if they have to be made. */
const char *gi_field_spelling(struct gi_field_value value, struct gi_number_label *label);

#endif
