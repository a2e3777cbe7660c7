/* A sketch: a track's zones as they look from afar, in a row of spans for each depth.
 *
 * Time is cut into cells, each a power of two nanoseconds wide. A zone at least as wide as a cell
 * is a span by itself; the shorter zones that end in one cell are one span. So a sketch comes out
 * the same whether it is drawn from zones or from finer sketches of them. One thread at a time. */
#ifndef UH_FORMAT_SKETCH_H
#define UH_FORMAT_SKETCH_H

#include "format/walker.h"

enum {
    UH_SKETCHED_DEPTHS = 64, /* the rows that a file's sketches have */
};

/* Sites, roughly: those whose ids are a multiple of 256 apart cannot be told from each other. */
typedef struct uh_site_set {
    uint64_t bits[4];
} uh_site_set;

static inline void uh_site_set_add(uh_site_set *set, uint32_t site)
{
    set->bits[site / 64 % UH_COUNT(set->bits)] |= (uint64_t)1 << site % 64;
}

bool uh_site_sets_meet(const uh_site_set *a, const uh_site_set *b);

typedef struct uh_sketch_span {
    int64_t start_ns;
    int64_t end_ns;
    uint64_t count;
    uint64_t busy_ns;

    /* The longest of its zones, or the first of the longest. */
    int64_t longest_start_ns;
    int64_t longest_ns;
    uint32_t site;

    uint32_t flags; /* all that any of its zones has; a file keeps UH_ZONE_UNFINISHED */
} uh_sketch_span;

typedef struct uh_sketch_row {
    int64_t joins_before_ns; /* a short zone that ends before this joins the last span */
    uh_sketch_span *spans;   /* in order of time */
    size_t count;
    size_t capacity;
    uh_site_set sites; /* of its zones, as far as it has been told of them */
} uh_sketch_row;

/* With the first three set and the rest zeroed, it is ready. */
typedef struct uh_sketch {
    size_t first_depth; /* of row 0 */
    size_t most_rows;
    unsigned scale; /* a cell is 1 << scale nanoseconds wide */

    uh_sketch_row *rows;
    size_t row_count; /* some may be empty */
    size_t span_count;
    size_t depths; /* of all zones that it was given, also those for which it has no row */
    bool failed;   /* memory ran out, and spans are missing */
} uh_sketch;

static inline uh_sketch_span uh_lone_span(int64_t start_ns, int64_t end_ns, uint32_t site,
                                          uint32_t flags)
{
    int64_t ns = end_ns - start_ns;
    return (uh_sketch_span){start_ns, end_ns, 1, (uint64_t)ns, start_ns, ns, site, flags};
}

static inline void uh_join_spans(uh_sketch_span *span, const uh_sketch_span *next)
{
    span->end_ns = next->end_ns;
    span->count += next->count;
    span->busy_ns += next->busy_ns;
    span->flags |= next->flags;
    if (next->longest_ns > span->longest_ns) {
        span->longest_start_ns = next->longest_start_ns;
        span->longest_ns = next->longest_ns;
        span->site = next->site;
    }
}

/* Adds a span of this scale or a finer one. At each depth, spans must come in order of time.
 * Returns the time before which the next zone of that depth must end to join it, or 0. */
int64_t uh_sketch_add(uh_sketch *sketch, size_t depth, const uh_sketch_span *span);

/* The same for a zone without flags, but quicker. */
static inline void uh_sketch_add_zone(uh_sketch *sketch, size_t depth, int64_t start_ns,
                                      int64_t end_ns, uint32_t site)
{
    /* A zone that ends in the same cell as the one before it cannot be long. */
    size_t index = depth - sketch->first_depth;
    if (UH_LIKELY(index < sketch->row_count && end_ns < sketch->rows[index].joins_before_ns)) {
        uh_sketch_span span = uh_lone_span(start_ns, end_ns, site, 0);
        uh_join_spans(&sketch->rows[index].spans[sketch->rows[index].count - 1], &span);
    } else {
        uh_sketch_span span = uh_lone_span(start_ns, end_ns, site, 0);
        uh_sketch_add(sketch, depth, &span);
    }
}

/* Tells it of the sites of zones that it has been given at a depth. */
void uh_sketch_add_sites(uh_sketch *sketch, size_t depth, const uh_site_set *sites);

/* Adds all of a later sketch of this scale or a finer one. */
void uh_sketch_append(uh_sketch *sketch, const uh_sketch *later);

/* Redraws it with cells of this scale, unless they are as wide already. */
void uh_sketch_coarsen(uh_sketch *sketch, unsigned scale);

/* Frees the memory, and leaves it empty and ready. */
void uh_sketch_clear(uh_sketch *sketch);

/* Stores a sketch that starts at depth 0, and whose times are all multiples of `unit_ns`. */
void uh_put_sketch(uh_buffer *buffer, const uh_sketch *sketch, uint32_t unit_ns);

/* Adds what a block of this scale or a finer one stores. Sites above `site_count` become 0. Returns
 * false, having added a part, if the column is malformed. */
bool uh_take_sketch(uh_sketch *sketch, const uh_block *block, uh_span column, uint32_t site_count);

#endif
