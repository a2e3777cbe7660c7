/* Rows that are made, as they are printed, from the hits of a pager. */
#ifndef UH_QUERY_SEARCH_HIT_ROWS_H
#define UH_QUERY_SEARCH_HIT_ROWS_H

#include "query/search/locator.h"
#include "query/search/pager.h"

/* What the maker of a row has to hand. One thread. */
typedef struct uh_hit_rows {
    const uh_selection *selection;
    uh_pager *pager;
    uh_locator locator;
    uh_report *scratch; /* owns the texts of the latest row */
} uh_hit_rows;

/* The report owns it. The rest is as for uh_pager_new. */
uh_hit_rows *uh_hit_rows_new(const uh_question *question, const uh_selection *selection,
                             const uh_series *series, uh_collect *collect, void *context);

/* The same over the blocks that hold notes of these kinds, a set of uh_note_bit. */
uh_hit_rows *uh_note_rows_new(const uh_question *question, uint32_t kinds, const uh_series *series,
                              uh_collect *collect, void *context);

/* Drops the texts of the latest row, and returns the hit for another. */
const uh_hit *uh_begin_row(uh_hit_rows *rows, size_t index);

/* The track that a hit is on, or whose lane it is on. */
const uh_track *uh_track_of_hit(const uh_hit_rows *rows, const uh_hit *hit);

/* The record of a hit that is a note. A malformed one is of kind 0. */
static inline uh_record uh_note_of_hit(const uh_hit *hit)
{
    return uh_note_record(&(uh_note){.record = hit->records});
}

#endif
