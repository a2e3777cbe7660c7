/* The language of filters, from text to clauses. docs/memory.md describes it. Any thread. */
#ifndef UH_QUERY_MEMORY_FILTER_H
#define UH_QUERY_MEMORY_FILTER_H

#include "reader/trace.h"

/* The time of what does not happen in the trace. */
#define UH_NEVER UH_MAX_TIME

enum {
    UH_LONGEST_PATTERN = 63 /* elements, so that the states of a match are the bits of a word */
};

/* Both ends are in it. */
typedef struct uh_range {
    int64_t least;
    int64_t most;
} uh_range;

/* Zeroed, it accepts any name. */
typedef struct uh_name_test {
    char *text;
    bool is_part;  /* a name need only contain the text */
    GRegex *regex; /* in place of the text */
} uh_name_test;

/* What one frame must be. A list of other names is held as one of functions. */
typedef struct uh_element {
    uh_name_test function;
    uh_name_test file;
    uh_range line;
    bool is_run; /* it stands for any number of frames. No two of these are neighbours. */
} uh_element;

typedef enum uh_clause_kind {
    UH_CLAUSE_SIZE,
    UH_CLAUSE_ALLOCATED,

    /* These depend on what becomes of an allocation. */
    UH_CLAUSE_LIFETIME,
    UH_CLAUSE_AGE,
    UH_CLAUSE_FREED,
    UH_CLAUSE_LIVE,
    UH_CLAUSE_LIVE_AT_PEAK,

    /* These have elements, rather than a range. */
    UH_CLAUSE_HEAP,
    UH_CLAUSE_THREAD,
    UH_CLAUSE_HIDE,
    UH_CLAUSE_SITE,
    UH_CLAUSE_STACK,
    UH_CLAUSE_ZONES,
} uh_clause_kind;

typedef struct uh_clause {
    uh_clause_kind kind;
    bool negated;
    uh_range range;
    GArray *elements; /* uh_element */
} uh_clause;

/* An array of uh_clause, which the caller frees, or NULL with an error that names `option`. */
GArray *uh_parse_filter(const char *option, const char *text, int64_t word_bytes, GError **error);

/* Appends a name as a filter spells it. */
void uh_append_quoted(GString *out, const char *name);

static inline bool uh_in_range(uh_range range, int64_t value)
{
    return value >= range.least && value <= range.most;
}

bool uh_name_fits(const uh_name_test *test, const char *name);
bool uh_frame_fits(const uh_element *element, const uh_source_site *frame);

#endif
