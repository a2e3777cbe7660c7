#include "drain/monitor/meter.h"

#include "drain/host.h"
#include "drain/monitor/tick_log.h"

#include <errno.h>

enum {
    CROWD = 256,
    LOGGED_ZONES = 1 << 16, /* that a tree has room for, once short ones are being left out */
};

#define NOT_KEPT SIZE_MAX

typedef struct uh_open_zone {
    int64_t start_ns;
    int64_t inner_ns; /* in its children */
    size_t kept;      /* its index among the zones */
    uint32_t site;
    uh_site_kind kind;
    int64_t budget_ns; /* these two only for frames */
    int64_t left_out;  /* the meter's count as it began */
} open_zone;

static bool check(uh_meter *meter, bool had_memory)
{
    if (!had_memory)
        meter->board->error = ENOMEM;
    return had_memory;
}

/* ---- To the sheet, under the lock ---- */

static void read_options(uh_meter *meter)
{
    const uh_monitor *board = meter->board;
    meter->keeps_short = board->options.kept_zones;
    meter->keeps_any = meter->keeps_short + LOGGED_ZONES;
    meter->short_ns = uh_min_duration_ns(board);
}

static void post_sums(uh_meter *meter)
{
    for (size_t i = 0; i < meter->fresh_count; i++) {
        uh_meter_row *row = &meter->rows[meter->fresh[i]];
        check(meter, uh_sheet_add(meter->sheet, row->site, &row->fresh));
        if (row->frame != meter->frame)
            row->in_frame = (uh_sums){0};
        row->frame = meter->frame;
        uh_sums_add(&row->in_frame, &row->fresh);
        row->fresh = (uh_sums){0};
    }
    meter->fresh_count = 0;
}

static void shelve(uh_meter *meter, size_t first, size_t end)
{
    if (meter->keeps_short == 0 || end == first)
        return;
    uh_shelf *shelf = &meter->sheet->shelf;
    uh_shelf_add(shelf, meter->zones + first, meter->uses ? meter->uses + first : NULL, end - first,
                 meter->keeps_short);
    shelf->lost += meter->left_out - meter->told_of;
    meter->told_of = meter->left_out;
}

static void post_finished_trees(uh_meter *meter)
{
    size_t finished = meter->finished;
    if (finished == 0)
        return;
    shelve(meter, 0, finished);
    meter->zone_count -= finished;
    memmove(meter->zones, meter->zones + finished, meter->zone_count * sizeof *meter->zones);
    if (meter->uses)
        memmove(meter->uses, meter->uses + finished, meter->zone_count * sizeof *meter->uses);
    for (size_t depth = 1; depth <= meter->depth; depth++)
        meter->stack[depth].kept -= meter->stack[depth].kept == NOT_KEPT ? 0 : finished;
    meter->finished = 0;
}

/* Takes the lock and brings the sheet up to date. If it returns false, there is no sheet. */
static bool lock_and_post(uh_meter *meter)
{
    uh_lock(UH_LOCK_MONITOR);
    if (!meter->sheet)
        meter->sheet = uh_board_check_out(meter->board, (uh_span){0});
    if (!check(meter, meter->sheet != NULL))
        return false;
    post_sums(meter);
    post_finished_trees(meter);
    read_options(meter);
    return true;
}

void uh_meter_flush(void *track)
{
    uh_meter *meter = track;
    if (meter->fresh_count > 0 || meter->finished > 0) {
        lock_and_post(meter);
        uh_unlock(UH_LOCK_MONITOR);
    }
}

/* The frame has just ended, with no finished tree before it. */
static void post_frame(uh_meter *meter, const open_zone *zone, int64_t end_ns, bool unfinished)
{
    bool outermost = meter->depth + 1 == meter->frame_depth;
    size_t first = zone->kept == NOT_KEPT ? meter->zone_count : zone->kept;
    uh_kept_frame frame = {zone->site, zone->start_ns, end_ns, zone->budget_ns};
    if (lock_and_post(meter) && !unfinished) {
        uh_log_consider(
            meter, (uh_logged_frame){frame, outermost, first, meter->left_out - zone->left_out});
        check(meter, uh_sheet_add_frame(meter->sheet, frame));
        if (outermost)
            uh_board_count_frame(meter->board, meter->sheet);
    }
    if (outermost && meter->sheet)
        shelve(meter, first, meter->zone_count);
    uh_unlock(UH_LOCK_MONITOR);
    if (outermost) {
        meter->zone_count = first;
        meter->frame_depth = 0;
    }
}

/* ---- Measuring ---- */

static uh_meter_row *add_row(uh_meter *meter, uint32_t site)
{
    size_t count = meter->row_count + 1;
    bool has_room = uh_grow(&meter->rows, &meter->row_capacity, count, sizeof *meter->rows) &&
                    uh_grow(&meter->fresh, &meter->fresh_capacity, count, sizeof *meter->fresh);
    uint64_t *place = has_room ? uh_table_place(&meter->places, site) : NULL;
    check(meter, place != NULL);
    if (!place)
        return NULL;
    *place = meter->row_count = count;
    meter->rows[count - 1].site = site;
    return &meter->rows[count - 1];
}

static uh_meter_row *find_row(uh_meter *meter, uint32_t site)
{
    uint64_t place = uh_table_get(&meter->places, site);
    uh_meter_row *row = place ? &meter->rows[place - 1] : add_row(meter, site);
    if (row)
        meter->hints[site % UH_METER_HINTS] = (uint32_t)(row - meter->rows);
    return row;
}

static inline void measure(uh_meter *meter, uint32_t site, int64_t ns, int64_t self_ns)
{
    uint32_t hint = meter->hints[site % UH_METER_HINTS];
    uh_meter_row *row = UH_LIKELY(meter->rows && meter->rows[hint].site == site)
                            ? &meter->rows[hint]
                            : find_row(meter, site);
    if (!row)
        return;
    if (!UH_LIKELY(row->fresh.count++ > 0)) {
        meter->fresh[meter->fresh_count++] = (uint32_t)(row - meter->rows);
        row->fresh.min_ns = ns;
    }
    row->fresh.total_ns += ns;
    row->fresh.self_ns += self_ns;
    row->fresh.min_ns = uh_min(row->fresh.min_ns, ns);
    row->fresh.max_ns = uh_max(row->fresh.max_ns, ns);
}

static bool make_room_for_uses(uh_meter *meter)
{
    return check(meter, uh_grow(&meter->uses, &meter->use_capacity, meter->zone_capacity,
                                sizeof *meter->uses));
}

static bool make_room(uh_meter *meter, size_t zones)
{
    return !meter->board->error &&
           check(meter, uh_grow(&meter->stack, &meter->stack_capacity, meter->depth + zones + 1,
                                sizeof *meter->stack)) &&
           check(meter, uh_grow(&meter->zones, &meter->zone_capacity, meter->zone_count + zones,
                                sizeof *meter->zones)) &&
           (!meter->uses || make_room_for_uses(meter));
}

static inline int64_t ns_of(const uh_meter *meter, int64_t time)
{
    return meter->board->origin_ns + time * meter->unit_ns;
}

/* Whether a zone that begins now goes in the tree, for as long as it is open. */
static inline bool has_place(const uh_meter *meter)
{
    return meter->stack[meter->depth].kept != NOT_KEPT &&
           meter->zone_count - meter->finished < meter->keeps_any;
}

/* A tree that outgrows what is kept still gets the zones that the log would show. */
static inline bool is_too_short(const uh_meter *meter, size_t index, int64_t ns)
{
    return index - meter->finished >= meter->keeps_short && ns < meter->short_ns;
}

static inline size_t keep(uh_meter *meter, int64_t start_ns, int64_t end_ns, uint32_t site)
{
    size_t index = meter->zone_count++;
    meter->zones[index] = (uh_kept_zone){start_ns, end_ns, site, (uint32_t)meter->depth};
    if (!UH_LIKELY(!meter->uses))
        meter->uses[index] = (uh_kept_uses){0};
    return index;
}

static inline open_zone *push(uh_meter *meter, int64_t ns, uint32_t site, uh_site_kind kind)
{
    bool is_kept = UH_LIKELY(has_place(meter)) || meter->depth + 1 == meter->frame_depth;
    size_t kept = is_kept ? keep(meter, ns, ns, site) : NOT_KEPT;
    open_zone *zone = &meter->stack[++meter->depth];
    zone->start_ns = ns;
    zone->inner_ns = 0;
    zone->kept = kept;
    zone->site = site;
    zone->kind = kind;
    return zone;
}

static inline void keep_or_leave_out(uh_meter *meter, const open_zone *zone, int64_t end_ns)
{
    if (zone->kept == NOT_KEPT) {
        meter->left_out++;
    } else if (is_too_short(meter, zone->kept, end_ns - zone->start_ns) &&
               zone->kind != UH_SITE_FRAME) {
        meter->left_out += (int64_t)(meter->zone_count - zone->kept);
        meter->zone_count = zone->kept;
    } else {
        meter->zones[zone->kept].end_ns = end_ns;
    }
}

static inline void pop(uh_meter *meter, int64_t end_ns, bool unfinished)
{
    const open_zone *zone = &meter->stack[meter->depth--];
    int64_t ns = end_ns - zone->start_ns;
    meter->stack[meter->depth].inner_ns += ns;
    if (!unfinished && !uh_is_interlude(zone->kind))
        measure(meter, zone->site, ns, ns - zone->inner_ns);
    keep_or_leave_out(meter, zone, end_ns);
    if (!UH_LIKELY(zone->kind != UH_SITE_FRAME))
        post_frame(meter, zone, end_ns, unfinished);
    else if (meter->depth == 0)
        meter->finished = meter->zone_count;
}

/* Most zones have no children, and need no place on the stack. */
static inline void add_leaf(uh_meter *meter, int64_t start_ns, int64_t end_ns, uint32_t site)
{
    int64_t ns = end_ns - start_ns;
    meter->stack[meter->depth].inner_ns += ns;
    measure(meter, site, ns, ns);
    if (has_place(meter) && !is_too_short(meter, meter->zone_count, ns))
        keep(meter, start_ns, end_ns, site);
    else
        meter->left_out++;
    if (meter->depth == 0)
        meter->finished = meter->zone_count;
}

/* Sums can wait for a flush, but trees would fill the meter. */
static void post_if_crowded(uh_meter *meter)
{
    if (meter->finished > 0 && meter->zone_count >= CROWD)
        uh_meter_flush(meter);
}

void uh_meter_add_edges(void *track, const uh_edge *edges, size_t count)
{
    uh_meter *meter = track;
    if (count == 0 || !make_room(meter, count))
        return;
    for (size_t i = 0; i < count; i++) {
        int64_t ns = ns_of(meter, edges[i].time);
        uint32_t site = edges[i].op - UH_OP_NOTE;
        if (edges[i].op == UH_OP_END)
            pop(meter, ns, false);
        else if (i + 1 < count && edges[i + 1].op == UH_OP_END)
            add_leaf(meter, ns, ns_of(meter, edges[++i].time), site);
        else
            push(meter, ns, site, UH_SITE_ZONE);
    }
    post_if_crowded(meter);
}

static void give_up_open_trees(uh_meter *meter)
{
    meter->left_out += (int64_t)meter->zone_count;
    meter->zone_count = 0;
    for (size_t depth = 1; depth <= meter->depth; depth++) {
        meter->left_out -= meter->stack[depth].kept != NOT_KEPT;
        meter->stack[depth].kept = NOT_KEPT;
    }
}

void uh_meter_begin(void *track, int64_t time, uint32_t site, uh_site_kind kind)
{
    uh_meter *meter = track;
    if (!make_room(meter, 1))
        return;
    if (kind == UH_SITE_FRAME && meter->frame_depth == 0) {
        uh_meter_flush(meter);
        /* A zone around the whole loop never ends, and must not crowd out the frames. */
        if (meter->zone_count > meter->keeps_short / 2)
            give_up_open_trees(meter);
        meter->frame_depth = meter->depth + 1;
        meter->frame++;
        meter->short_ns = uh_min_duration_ns(meter->board); /* it may have just been set */
    }
    open_zone *zone = push(meter, ns_of(meter, time), site, kind);
    zone->budget_ns = 0;
    zone->left_out = meter->left_out;
}

void uh_meter_end(void *track, int64_t time, bool unfinished)
{
    uh_meter *meter = track;
    if (meter->board->error)
        return;
    pop(meter, ns_of(meter, time), unfinished);
    post_if_crowded(meter);
}

static void add_use(uh_kept_uses *uses, struct uh_allocated_note more)
{
    struct uh_allocated_note *use = uses->of;
    while (use->heap && use->heap != more.heap && use + 1 < uses->of + UH_ZONE_HEAPS)
        use++;
    use->heap = use->heap && use->heap != more.heap ? -1 : more.heap;
    use->count += more.count;
    use->bytes = uh_min(use->bytes, INT64_MAX - more.bytes) + more.bytes;
}

void uh_meter_note(void *track, int64_t time, const uh_record *note)
{
    (void)time;
    uh_meter *meter = track;
    if (meter->depth == 0 || meter->board->error)
        return;
    open_zone *zone = &meter->stack[meter->depth];
    if (note->kind == UH_NOTE_BUDGET)
        zone->budget_ns = note->budget.ns;
    else if (note->kind == UH_NOTE_ALLOCATED && zone->kept != NOT_KEPT && make_room_for_uses(meter))
        add_use(&meter->uses[zone->kept], note->allocated);
}

/* ---- Its life ---- */

uh_meter *uh_meter_new(uh_monitor *board, uint32_t track, uint32_t unit_ns)
{
    uh_meter *meter = uh_allocate(sizeof *meter);
    if (!meter)
        return NULL;
    *meter = (uh_meter){.board = board, .track = track, .unit_ns = unit_ns};
    uh_lock(UH_LOCK_MONITOR);
    read_options(meter);
    uh_unlock(UH_LOCK_MONITOR);
    return meter;
}

static void change_sheet(uh_meter *meter, const uh_span *name)
{
    uh_meter_flush(meter);
    uh_lock(UH_LOCK_MONITOR);
    uh_sheet *old = meter->sheet;
    meter->sheet = name ? uh_board_check_out(meter->board, *name) : NULL;
    if (old)
        uh_board_check_in(meter->board, old);
    uh_unlock(UH_LOCK_MONITOR);
}

void uh_meter_rename(uh_meter *meter, uh_span name)
{
    change_sheet(meter, &name);
}

void uh_meter_close(void *track, int64_t time)
{
    (void)time;
    uh_meter *meter = track;
    change_sheet(meter, NULL);
    uh_table_remove(&meter->board->meters, meter->track);
    uh_table_clear(&meter->places);
    uh_free(meter->rows);
    uh_free(meter->fresh);
    uh_free(meter->stack);
    uh_free(meter->zones);
    uh_free(meter->uses);
    uh_free(meter);
}
