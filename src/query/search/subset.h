/* Reading only those blocks and notes of a selection that can matter. */
#ifndef UH_QUERY_SEARCH_SUBSET_H
#define UH_QUERY_SEARCH_SUBSET_H

#include "reader/scan.h"

static inline const uh_block *uh_selected_block(const uh_selection *selection, size_t index)
{
    return g_ptr_array_index(selection->blocks, index);
}

/* Quicker than decoding all of the note, which may yet turn out to be malformed. */
static inline uh_record_kind uh_note_kind(const uh_note *note)
{
    uh_cursor cursor = uh_cursor_over(note->record);
    uint64_t kind = uh_take_varint(&cursor);
    return kind <= UINT8_MAX ? (uh_record_kind)kind : 0;
}

/* As uh_select, less the blocks that hold no note of these kinds, a set of uh_note_bit. */
uh_selection uh_select_notes(uh_trace *trace, uh_window window, const bool *tracks, uint32_t kinds);

/* As uh_scan on all cores, for the blocks at these indices of the selection. */
void uh_scan_subset(const uh_selection *selection, const uint32_t *indices, size_t count,
                    uh_visit *visit, void *context);

#endif
