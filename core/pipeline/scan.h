/* Words and numbers as people type them, whatever the locale. */
#ifndef GI_CORE_PIPELINE_SCAN_H
#define GI_CORE_PIPELINE_SCAN_H

#include "kernels/common.h"

#define GI_BLANKS " \t\v\f"

/* Trims white space in place, and returns the start of the trimmed text. */
char *gi_trim(char *text);

/* Each reads one number with the white space around it. `at` moves only on success. */
bool gi_scan_integer(const char **at, int64_t *value); /* saturates at 2^53 */
bool gi_scan_number(const char **at, double *value);   /* also nan and inf, but not 1e999 */

/* Whether the whole text is one number. */
bool gi_parse_integer(const char *text, int64_t *value);
bool gi_parse_number(const char *text, double *value);

/* Whether the character at `comma`, within `text`, is a comma between two digits. */
bool gi_is_decimal_comma(const char *text, const char *comma);

#endif
