/* Items, the events of an import while they wait to be put in order. */
#ifndef UH_IMPORT_ITEM_H
#define UH_IMPORT_ITEM_H

#include "format/bytes.h"

typedef enum uh_item_kind {
    UH_ITEM_ZONE,
    UH_ITEM_UNFINISHED, /* a zone whose end is only the last that is known of it */
    UH_ITEM_MOMENT,     /* nothing but its notes */
    UH_ITEM_FLOW,       /* a moment that follows the latest zone to begin, also to a further lane */
    UH_ITEM_PRELUDE, /* a note for the next zone to begin; it ends at UH_MAX_TIME, to come first */
    UH_ITEM_BEGIN,   /* a zone's edges, still to be paired */
    UH_ITEM_END,
    UH_ITEM_NAMED_END, /* `site` is only the id of a name */
    UH_ITEM_KINDS,
} uh_item_kind;

/* Times are on the input's clock. Notes travel beside an item, as encoded records. */
typedef struct uh_item {
    int64_t start_ns;
    int64_t end_ns; /* the same as the start, for all but zones */
    uint64_t order; /* its place in the input, which no other item has */
    uint32_t track;
    uint32_t site;
    uint32_t kind;  /* uh_item_kind */
    uint32_t notes; /* 0 if it has none; else whatever holds the item says how it finds them */
} uh_item;

/* The order within a track, in which a zone comes before all that it holds. */
static inline bool uh_item_earlier(const uh_item *a, const uh_item *b)
{
    if (UH_LIKELY(a->start_ns != b->start_ns))
        return a->start_ns < b->start_ns;
    return a->end_ns != b->end_ns ? a->end_ns > b->end_ns : a->order < b->order;
}

/* Sorts items into `sorted`, by track and then as above, and leaves `items` scrambled. Items that
 * are nearly in order take nearly linear time. Any thread. */
void uh_sort_items(uh_item *items, uh_item *sorted, size_t count);

#endif
