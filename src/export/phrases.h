/* Texts that are spelled once and then copied many times, such as the name of each site.
 *
 * Once they are all added, any thread may read them. */
#ifndef UH_EXPORT_PHRASES_H
#define UH_EXPORT_PHRASES_H

#include "export/spelling.h"

typedef struct uh_phrases {
    GString *text; /* append the next phrase here, and then end it */
    GArray *ends;  /* size_t, after a first 0 */
} uh_phrases;

/* The caller frees them. */
static inline uh_phrases uh_phrases_new(void)
{
    GArray *ends = g_array_new(FALSE, TRUE, sizeof(size_t));
    return (uh_phrases){g_string_new(nullptr), g_array_set_size(ends, 1)};
}

static inline void uh_phrases_free(uh_phrases *phrases)
{
    g_string_free(phrases->text, TRUE);
    g_array_unref(phrases->ends);
}

/* They are numbered from 0. */
static inline void uh_end_phrase(uh_phrases *phrases)
{
    g_array_append_val(phrases->ends, phrases->text->len);
}

static inline void uh_append_phrase(GString *out, const uh_phrases *phrases, size_t number)
{
    const size_t *edges = &g_array_index(phrases->ends, size_t, number);
    uh_append_bytes(out, phrases->text->str + edges[0], edges[1] - edges[0]);
}

#endif
