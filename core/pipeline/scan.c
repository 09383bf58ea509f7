#include "core/pipeline/scan.h"

#include <ctype.h>
#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>

#define LARGEST_INTEGER (1LL << 53)

char *gi_trim(char *text)
{
    text += strspn(text, GI_BLANKS);
    size_t length = strlen(text);
    while (length > 0 && strchr(GI_BLANKS, text[length - 1]))
        text[--length] = '\0';
    return text;
}

bool gi_scan_integer(const char **at, int64_t *value)
{
    char *end;
    long long number = strtoll(*at, &end, 10);
    if (end == *at)
        return false;
    *value = GI_MAX(GI_MIN(number, LARGEST_INTEGER), -LARGEST_INTEGER);
    *at = end + strspn(end, GI_BLANKS);
    return true;
}

bool gi_scan_number(const char **at, double *value)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return false;
    char *end;
    errno = 0;
    *value = strtod_l(*at, &end, plain);
    bool overflows = errno == ERANGE && isinf(*value);
    freelocale(plain);
    /* strtod also takes hexadecimal, which would read the size 0x5 as five, and nan(...). */
    size_t length = (size_t)(end - *at);
    if (length == 0 || overflows || memchr(*at, 'x', length) || memchr(*at, 'X', length) ||
        end[-1] == ')')
        return false;
    *at = end + strspn(end, GI_BLANKS);
    return true;
}

bool gi_parse_integer(const char *text, int64_t *value)
{
    return gi_scan_integer(&text, value) && !*text;
}

bool gi_parse_number(const char *text, double *value)
{
    return gi_scan_number(&text, value) && !*text;
}

bool gi_is_decimal_comma(const char *text, const char *comma)
{
    return *comma == ',' && comma > text && isdigit((unsigned char)comma[-1]) &&
           isdigit((unsigned char)comma[1]);
}
