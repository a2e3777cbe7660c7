#include "cli/output.h"

#include "reader/trace.h"

#include <stdio.h>

enum {
    BATCH = 1 << 16
};

/* Several times as fast as printf, which matters for millions of frames. */
void uh_append_integer(GString *out, int64_t value)
{
    char digits[20];
    char *first = digits + sizeof digits;
    uint64_t rest = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    do
        *--first = (char)('0' + rest % 10);
    while (rest /= 10);
    if (value < 0)
        *--first = '-';
    g_string_append_len(out, first, digits + sizeof digits - first);
}

void uh_append_real(GString *out, double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    if (g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.15g", value), NULL) != value)
        g_ascii_dtostr(text, sizeof text, value);
    g_string_append(out, text);
}

void uh_append_plain(GString *out, const char *text)
{
    for (const char *nul; (nul = strstr(text, UH_TEXT_NUL)); text = nul + strlen(UH_TEXT_NUL)) {
        g_string_append_len(out, text, nul - text);
        g_string_append_c(out, '\0');
    }
    g_string_append(out, text);
}

void uh_emit(GString *out, bool end)
{
    if (end || out->len >= BATCH) {
        fwrite(out->str, 1, out->len, stdout);
        g_string_truncate(out, 0);
    }
}
