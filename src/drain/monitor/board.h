/* What the monitor's parts share: the names of sites, the sheets, and the entries of the log that
 * wait to be told. Under UH_LOCK_MONITOR, but for what is noted. */
#ifndef UH_DRAIN_MONITOR_BOARD_H
#define UH_DRAIN_MONITOR_BOARD_H

#include "drain/monitor/monitor.h"
#include "drain/monitor/sheet.h"

enum {
    UH_IDLE_SHEETS = 1024 /* that no living thread adds to; past this the oldest is forgotten */
};

struct uh_monitor {
    uh_monitor_options options;
    const uh_settings *settings;
    uint32_t slots[UH_SETTING_KINDS]; /* of the settings that have no name */

    /* The drain's thread only. */
    int error;
    int64_t origin_ns;
    uh_table meters; /* by track */

    uh_table texts;     /* by hash; each name is kept once, and for good */
    const char **names; /* by site */
    size_t name_capacity;
    uh_table heap_names; /* by id */

    uh_sheet **sheets; /* oldest first */
    size_t sheet_count;
    size_t sheet_capacity;
    size_t idle_sheets;
    uh_table sheets_by_name; /* by its hash */
    const uh_sheet *lead;    /* has the most frames; NULL if none has any */

    uh_log_entry *entries[UH_WAITING_ENTRIES]; /* circular */
    size_t first_entry;
    size_t entry_count;
};

static inline const char *uh_board_name(const uh_monitor *board, uint32_t site)
{
    return site < board->name_capacity && board->names[site] ? board->names[site] : "";
}

/* A zone as the program is told of it, less its usual time. `uses` may be NULL. */
uh_past_zone uh_board_describe(const uh_monitor *board, const uh_kept_zone *zone,
                               const uh_kept_uses *uses);

/* These return false if memory runs out. */
bool uh_board_set_name(uh_monitor *board, uint32_t site, uh_span name);
bool uh_board_set_heap(uh_monitor *board, const struct uh_heap_record *heap);

/* NULL if there is none. */
uh_sheet *uh_board_find(const uh_monitor *board, uh_span name);

/* A track begins to add to the sheet of a name, which is NULL if memory runs out; and stops. */
uh_sheet *uh_board_check_out(uh_monitor *board, uh_span name);
void uh_board_check_in(uh_monitor *board, uh_sheet *sheet);

/* Counts a frame that lies in no other. Sheets without frames turn their pages with the lead. */
void uh_board_count_frame(uh_monitor *board, uh_sheet *sheet);

/* How many frames a sheet's recent figures are of. */
int64_t uh_board_recent_frames(const uh_monitor *board, const uh_sheet *sheet);

/* Frees all that it points to. */
void uh_board_clear(uh_monitor *board);

#endif
