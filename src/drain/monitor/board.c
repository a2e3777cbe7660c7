#include "drain/monitor/board.h"

static uint64_t key_of(uh_span name)
{
    return uh_hash(name) | 1;
}

/* NULL if memory runs out. */
static const char *intern(uh_monitor *board, uh_span name)
{
    uint64_t *text = uh_table_place(&board->texts, key_of(name));
    char *copy = text && !*text ? uh_allocate(name.size + 1) : NULL;
    if (copy) {
        memcpy(copy, name.size > 0 ? (const void *)name.data : "", name.size);
        *text = (uintptr_t)copy;
    }
    return text ? (const char *)(uintptr_t)*text : NULL;
}

bool uh_board_set_name(uh_monitor *board, uint32_t site, uh_span name)
{
    return uh_grow(&board->names, &board->name_capacity, (size_t)site + 1, sizeof(char *)) &&
           (board->names[site] = intern(board, name)) != NULL;
}

bool uh_board_set_heap(uh_monitor *board, const struct uh_heap_record *heap)
{
    uint64_t *name = uh_table_place(&board->heap_names, (uint64_t)heap->id);
    return name && (*name = (uintptr_t)intern(board, heap->name)) != 0;
}

uh_past_zone uh_board_describe(const uh_monitor *board, const uh_kept_zone *zone,
                               const uh_kept_uses *uses)
{
    uh_past_zone past = {uh_board_name(board, zone->site), zone->depth, zone->start_ns,
                         .end_ns = zone->end_ns};
    for (size_t i = 0; uses && i < UH_ZONE_HEAPS && uses->of[i].heap; i++) {
        const struct uh_allocated_note *use = &uses->of[i];
        const char *heap =
            (const char *)(uintptr_t)uh_table_get(&board->heap_names, (uint64_t)use->heap);
        past.allocated[i] = (uh_heap_use){heap ? heap : "(other heaps)", use->count, use->bytes};
    }
    return past;
}

uh_sheet *uh_board_find(const uh_monitor *board, uh_span name)
{
    name = uh_text_cut(name, UH_THREAD_NAME_SIZE - 1);
    return (uh_sheet *)(uintptr_t)uh_table_get(&board->sheets_by_name, key_of(name));
}

static uh_sheet *add_sheet(uh_monitor *board, uh_span name)
{
    name = uh_text_cut(name, UH_THREAD_NAME_SIZE - 1);
    uint64_t *place = uh_table_place(&board->sheets_by_name, key_of(name));
    bool has_room = place && uh_grow(&board->sheets, &board->sheet_capacity, board->sheet_count + 1,
                                     sizeof(uh_sheet *));
    uh_sheet *sheet = has_room ? uh_allocate(sizeof *sheet) : NULL;
    if (!sheet)
        return NULL;
    if (name.size > 0)
        memcpy(sheet->name, name.data, name.size);
    if (board->lead) {
        sheet->turned_at = board->lead->turned_at;
        sheet->page_at = board->lead->page_at;
    }
    *place = (uintptr_t)sheet;
    board->idle_sheets++;
    return board->sheets[board->sheet_count++] = sheet;
}

uh_sheet *uh_board_check_out(uh_monitor *board, uh_span name)
{
    uh_sheet *sheet = uh_board_find(board, name);
    if (!sheet)
        sheet = add_sheet(board, name);
    if (sheet && sheet->tracks++ == 0)
        board->idle_sheets--;
    return sheet;
}

static void forget_oldest_idle_sheet(uh_monitor *board)
{
    uh_sheet **place = board->sheets;
    while ((*place)->tracks > 0 || *place == board->lead)
        place++;
    uh_table_remove(&board->sheets_by_name, key_of(uh_text((*place)->name)));
    uh_sheet_free(*place);
    size_t later = --board->sheet_count - (size_t)(place - board->sheets);
    memmove(place, place + 1, later * sizeof(uh_sheet *));
    board->idle_sheets--;
}

void uh_board_check_in(uh_monitor *board, uh_sheet *sheet)
{
    if (--sheet->tracks == 0 && ++board->idle_sheets > UH_IDLE_SHEETS)
        forget_oldest_idle_sheet(board);
}

void uh_board_count_frame(uh_monitor *board, uh_sheet *sheet)
{
    int64_t frames = ++sheet->outermost_frames;
    if (frames == 1)
        sheet->turned_at = sheet->page_at = 0;
    if (!board->lead || frames > board->lead->outermost_frames)
        board->lead = sheet;
    if (frames % UH_PAGE_FRAMES != 0)
        return;
    uh_sheet_turn_page(sheet, frames);
    for (size_t i = 0; sheet == board->lead && i < board->sheet_count; i++) {
        if (board->sheets[i]->outermost_frames == 0)
            uh_sheet_turn_page(board->sheets[i], frames);
    }
}

int64_t uh_board_recent_frames(const uh_monitor *board, const uh_sheet *sheet)
{
    const uh_sheet *counter = sheet->outermost_frames > 0 ? sheet : board->lead;
    return counter ? counter->outermost_frames - sheet->turned_at : 0;
}

void uh_board_clear(uh_monitor *board)
{
    for (size_t i = 0; i < board->texts.capacity; i++)
        uh_free((void *)(uintptr_t)board->texts.slots[i].value);
    for (size_t i = 0; i < board->sheet_count; i++)
        uh_sheet_free(board->sheets[i]);
    for (size_t i = 0; i < board->entry_count; i++)
        uh_free(board->entries[(board->first_entry + i) % UH_WAITING_ENTRIES]);
    uh_table_clear(&board->meters);
    uh_table_clear(&board->texts);
    uh_table_clear(&board->heap_names);
    uh_table_clear(&board->sheets_by_name);
    uh_free(board->names);
    uh_free(board->sheets);
}
