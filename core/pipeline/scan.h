/* Words and numbers as people type them, whatever the locale. */
#ifndef GI_CORE_PIPELINE_SCAN_H
#define GI_CORE_PIPELINE_SCAN_H

#include "kernels/common.h"

#define GI_BLANKS " \t\v\f"

/* Cuts white space off the end, in place, and gives the first character that is none. */
char *gi_trim(char *text);

/* Each reads one number and the white space round it, and only then moves `at`. */
bool gi_scan_integer(const char **at, int64_t *value); /* saturates at 2^53 */
bool gi_scan_number(const char **at, double *value);   /* also nan and inf, but not 1e999 */

/* Whether the whole text is one number. */
bool gi_parse_integer(const char *text, int64_t *value);
bool gi_parse_number(const char *text, double *value);

/* Whether the character at `comma`, within `text`, is a comma between two digits. */
bool gi_is_decimal_comma(const char *text, const char *comma);

#endif
