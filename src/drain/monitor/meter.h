/* The monitor's side of one track. It measures zones without a lock, and takes that only to move
 * its sums and finished trees to the sheet of its name. The drain's thread only. */
#ifndef UH_DRAIN_MONITOR_METER_H
#define UH_DRAIN_MONITOR_METER_H

#include "drain/monitor/board.h"

enum {
    UH_METER_HINTS = 256
};

/* The zones of one site. */
typedef struct uh_meter_row {
    uint32_t site;
    uh_sums fresh;    /* not on the sheet yet */
    int64_t frame;    /* the serial number of the outermost frame that the next is of */
    uh_sums in_frame; /* on the sheet already */
} uh_meter_row;

typedef struct uh_meter {
    uh_monitor *board;
    uh_sheet *sheet; /* NULL until the track has a name */
    uint32_t track;
    int64_t unit_ns;

    uh_table places;                /* by site: one more than its row's index */
    uint32_t hints[UH_METER_HINTS]; /* by the last bits of a site: the index that was last found */
    uh_meter_row *rows;
    size_t row_count;
    size_t row_capacity;
    uint32_t *fresh; /* the indexes of the rows that have fresh sums */
    size_t fresh_count;
    size_t fresh_capacity;

    struct uh_open_zone *stack; /* from 1; entry 0 takes the time of roots */
    size_t stack_capacity;
    size_t depth;
    size_t frame_depth; /* of the outermost frame, or 0 */
    int64_t frame;      /* its serial number */

    /* In order of beginning: finished trees, then those that are not. */
    uh_kept_zone *zones;
    size_t zone_count;
    size_t zone_capacity;
    uh_kept_uses *uses; /* beside those, once anything is allocated */
    size_t use_capacity;
    size_t finished;
    size_t keeps_short; /* while the unfinished have fewer zones than this */
    size_t keeps_any;   /* likewise */
    int64_t short_ns;   /* the minimum duration */
    int64_t left_out;   /* zones, ever */
    int64_t told_of;    /* how many of those the shelf has counted */
} uh_meter;

/* NULL if memory runs out. */
uh_meter *uh_meter_new(uh_monitor *board, uint32_t track, uint32_t unit_ns);

void uh_meter_rename(uh_meter *meter, uh_span name);

/* The methods of a receiver's track. */
void uh_meter_add_edges(void *track, const uh_edge *edges, size_t count);
void uh_meter_begin(void *track, int64_t time, uint32_t site, uh_site_kind kind);
void uh_meter_end(void *track, int64_t time, bool unfinished);
void uh_meter_note(void *track, int64_t time, const uh_record *note);
void uh_meter_flush(void *track);
void uh_meter_close(void *track, int64_t time);

#endif
