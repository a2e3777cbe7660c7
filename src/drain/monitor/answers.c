/* What a program can ask its monitor. */
#include "drain/monitor/board.h"

#include <stdlib.h>

typedef struct named_row {
    const uh_sheet *sheet;
    const char *name; /* equal names are one pointer */
    const uh_sheet_row *row;
} named_row;

static int by_thread_then_name(const void *left, const void *right)
{
    const named_row *a = left;
    const named_row *b = right;
    return a->sheet == b->sheet ? strcmp(a->name, b->name) : strcmp(a->sheet->name, b->sheet->name);
}

/* The caller frees them. NULL if there are none, or memory runs out. */
static named_row *sorted_rows(const uh_monitor *board, size_t *count)
{
    size_t total = 0;
    for (size_t i = 0; i < board->sheet_count; i++)
        total += board->sheets[i]->row_count;
    named_row *rows = total > 0 ? uh_reallocate(NULL, total * sizeof *rows) : NULL;
    *count = 0;
    if (!rows)
        return NULL;
    for (size_t i = 0; i < board->sheet_count; i++) {
        const uh_sheet *sheet = board->sheets[i];
        for (size_t j = 0; j < sheet->row_count; j++)
            rows[(*count)++] =
                (named_row){sheet, uh_board_name(board, sheet->rows[j].site), &sheet->rows[j]};
    }
    qsort(rows, *count, sizeof *rows, by_thread_then_name);
    return rows;
}

static uh_spread spread_of(uh_sums sums)
{
    return (uh_spread){sums.count, sums.min_ns, sums.max_ns,
                       sums.count ? sums.total_ns / sums.count : 0};
}

size_t uh_monitor_timers(uh_monitor *monitor, uh_timer_spread *timers, size_t capacity)
{
    size_t row_count;
    named_row *rows = sorted_rows(monitor, &row_count);
    size_t count = 0;
    for (size_t i = 0; i < row_count; count++) {
        named_row first = rows[i];
        uh_sums run = {0};
        uh_sums recent = {0};
        for (; i < row_count && rows[i].sheet == first.sheet && rows[i].name == first.name; i++) {
            uh_sums_add(&run, &rows[i].row->earlier);
            uh_sums_add(&recent, &rows[i].row->last_page);
            uh_sums_add(&recent, &rows[i].row->page);
        }
        uh_sums_add(&run, &recent);
        if (count >= capacity)
            continue;
        timers[count] = (uh_timer_spread){"", first.name, spread_of(run), spread_of(recent),
                                          uh_board_recent_frames(monitor, first.sheet)};
        memcpy(timers[count].thread, first.sheet->name, sizeof first.sheet->name);
    }
    uh_free(rows);
    return count;
}

static uh_sheet *sheet_for(const uh_monitor *board, const char *thread)
{
    if (!thread && !board->lead)
        return NULL;
    return uh_board_find(board, uh_text(thread ? thread : board->lead->name));
}

size_t uh_monitor_frames(uh_monitor *monitor, const char *thread, uh_past_frame *frames,
                         size_t capacity)
{
    const uh_sheet *sheet = sheet_for(monitor, thread);
    size_t count = sheet ? (size_t)uh_min(sheet->frames, UH_HISTORY_FRAMES) : 0;
    count = count < capacity ? count : capacity;
    for (size_t i = 0; i < count; i++) {
        int64_t number = sheet->frames - (int64_t)(count - i);
        const uh_kept_frame *frame = &sheet->history[number % UH_HISTORY_FRAMES];
        frames[i] = (uh_past_frame){uh_board_name(monitor, frame->site), number, frame->start_ns,
                                    frame->end_ns, frame->budget_ns};
    }
    return count;
}

static void copy_zones(const uh_monitor *board, const uh_sheet *sheet, size_t first, size_t count,
                       uh_past_zone *zones)
{
    for (size_t i = 0; i < count; i++) {
        const uh_kept_zone *zone = uh_shelf_at(&sheet->shelf, first + i);
        uint64_t place = uh_table_get(&sheet->places, zone->site);
        uh_sums recent = place ? uh_sheet_row_recent(&sheet->rows[place - 1]) : (uh_sums){0};
        zones[i] = uh_board_describe(board, zone, uh_shelf_uses_at(&sheet->shelf, first + i));
        zones[i].usual_ns = spread_of(recent).mean_ns;
    }
}

/* If not even one tree fits, both of these give the start of it. */

static size_t peek(const uh_monitor *board, const uh_sheet *sheet, uh_past_zone *zones,
                   size_t capacity)
{
    const uh_shelf *shelf = &sheet->shelf;
    size_t first = shelf->count > capacity ? shelf->count - capacity : 0;
    size_t root = uh_shelf_next_root(shelf, first);
    if (root < shelf->count)
        first = root;
    while (first > 0 && uh_shelf_at(shelf, first)->depth > 0)
        first--;
    size_t count = shelf->count - first < capacity ? shelf->count - first : capacity;
    copy_zones(board, sheet, first, count, zones);
    return count;
}

static size_t take(const uh_monitor *board, uh_sheet *sheet, uh_past_zone *zones, size_t capacity)
{
    uh_shelf *shelf = &sheet->shelf;
    size_t count = shelf->count < capacity ? shelf->count : capacity;
    size_t whole = count;
    while (whole > 0 && whole < shelf->count && uh_shelf_at(shelf, whole)->depth > 0)
        whole--;
    count = whole > 0 ? whole : count;
    copy_zones(board, sheet, 0, count, zones);
    size_t forgotten = uh_shelf_next_root(shelf, count);
    shelf->lost += (int64_t)(forgotten - count);
    uh_shelf_forget(shelf, forgotten);
    return count;
}

size_t uh_monitor_zones(uh_monitor *monitor, const char *thread, uh_past_zone *zones,
                        size_t capacity, int64_t *lost)
{
    uh_sheet *sheet = capacity > 0 ? sheet_for(monitor, thread) : NULL;
    if (!sheet)
        return 0;
    if (!lost)
        return peek(monitor, sheet, zones, capacity);
    size_t count = take(monitor, sheet, zones, capacity);
    *lost = sheet->shelf.lost;
    sheet->shelf.lost = 0;
    return count;
}
