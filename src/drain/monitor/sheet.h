/* All that the monitor keeps of the threads of one name. Under UH_LOCK_MONITOR. */
#ifndef UH_DRAIN_MONITOR_SHEET_H
#define UH_DRAIN_MONITOR_SHEET_H

#include "drain/monitor/shelf.h"
#include "format/table.h"
#include "unhitch/figures.h"

enum {
    UH_PAGE_FRAMES = 100
};

/* Of some zones. Zeroed, there are none. */
typedef struct uh_sums {
    int64_t count;
    int64_t total_ns;
    int64_t self_ns;
    int64_t min_ns;
    int64_t max_ns;
} uh_sums;

static inline void uh_sums_add(uh_sums *sums, const uh_sums *more)
{
    if (more->count > 0)
        sums->min_ns = sums->count > 0 ? uh_min(sums->min_ns, more->min_ns) : more->min_ns;
    sums->max_ns = uh_max(sums->max_ns, more->max_ns);
    sums->count += more->count;
    sums->total_ns += more->total_ns;
    sums->self_ns += more->self_ns;
}

/* The zones of one site. Recent ones are those of the page being filled, and of the one before. */
typedef struct uh_sheet_row {
    uint32_t site;
    uh_sums earlier;
    uh_sums last_page;
    uh_sums page;
} uh_sheet_row;

typedef struct uh_kept_frame {
    uint32_t site;
    int64_t start_ns;
    int64_t end_ns;
    int64_t budget_ns;
} uh_kept_frame;

typedef struct uh_sheet {
    char name[UH_THREAD_NAME_SIZE];
    size_t tracks; /* that add to it now */

    uh_table places; /* by site: one more than its row's index */
    uh_sheet_row *rows;
    size_t row_count;
    size_t row_capacity;

    int64_t frames;
    int64_t outermost_frames; /* by which pages turn */
    int64_t turned_at;        /* the count of those, or of the lead's, when `last_page` began */
    int64_t page_at;          /* and when `page` did */
    uh_kept_frame *history;   /* circular, by a frame's number */
    size_t history_capacity;

    uh_shelf shelf;

    /* For the log. */
    int64_t logged_at_ns; /* the end of the last logged frame, or 0 */
    int64_t logged_duration_ns;
    int64_t passed_over;
    int64_t answered_request;
} uh_sheet;

/* These two return false if memory runs out. */
bool uh_sheet_add(uh_sheet *sheet, uint32_t site, const uh_sums *sums);
bool uh_sheet_add_frame(uh_sheet *sheet, uh_kept_frame frame);

/* Starts a page, at a count of frames. */
void uh_sheet_turn_page(uh_sheet *sheet, int64_t frames);

uh_sums uh_sheet_row_recent(const uh_sheet_row *row);

void uh_sheet_free(uh_sheet *sheet);

#endif
