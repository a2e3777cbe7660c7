#include "drain/monitor/tick_log.h"

#include <stdlib.h>

/* An entry and all that it points to, but for the names of timers, in one allocation. */
typedef struct packed_entry {
    uh_log_entry entry;
    char thread[UH_THREAD_NAME_SIZE];
    uh_past_zone zones[]; /* and then the timers */
} packed_entry;

static int64_t setting(const uh_monitor *board, uh_setting_kind kind, int64_t fallback)
{
    int64_t value = uh_setting_value(board->settings, board->slots[kind]);
    return value == UH_UNSET ? fallback : value;
}

int64_t uh_min_duration_ns(const uh_monitor *board)
{
    return setting(board, UH_SETTING_MIN_DURATION, UH_DEFAULT_MIN_DURATION_NS);
}

/* ---- The entry ---- */

/* A site's zones in the frame, and in the recent ones before it. */
static uh_sums usual_sums(const uh_meter *meter, const uh_sheet_row *row, uh_sums *in_frame)
{
    uint64_t place = uh_table_get(&meter->places, row->site);
    bool was_there = place && meter->rows[place - 1].frame == meter->frame;
    *in_frame = was_there ? meter->rows[place - 1].in_frame : (uh_sums){0};
    uh_sums usual = uh_sheet_row_recent(row);
    usual.count = uh_max(usual.count - in_frame->count, 0);
    usual.total_ns = uh_max(usual.total_ns - in_frame->total_ns, 0);
    usual.self_ns = uh_max(usual.self_ns - in_frame->self_ns, 0);
    return usual;
}

static int64_t usual_duration(const uh_meter *meter, uint32_t site)
{
    uint64_t place = uh_table_get(&meter->sheet->places, site);
    uh_sums in_frame;
    uh_sums usual =
        place ? usual_sums(meter, &meter->sheet->rows[place - 1], &in_frame) : (uh_sums){0};
    return usual.count > 0 ? usual.total_ns / usual.count : 0;
}

/* Returns how many zones are long enough, and writes those unless `zones` is NULL. */
static size_t list_zones(const uh_meter *meter, size_t first, uh_past_zone *zones)
{
    int64_t short_ns = uh_min_duration_ns(meter->board);
    size_t count = 0;
    for (size_t i = first; i < meter->zone_count; i++) {
        const uh_kept_zone *zone = &meter->zones[i];
        if (i > first && zone->end_ns - zone->start_ns < short_ns)
            continue;
        if (zones) {
            zones[count] =
                uh_board_describe(meter->board, zone, meter->uses ? &meter->uses[i] : NULL);
            zones[count].depth -= meter->zones[first].depth;
            zones[count].usual_ns = usual_duration(meter, zone->site);
        }
        count++;
    }
    return count;
}

static int by_name(const void *left, const void *right)
{
    return strcmp(((const uh_logged_timer *)left)->name, ((const uh_logged_timer *)right)->name);
}

static int by_excess(const void *left, const void *right)
{
    const uh_logged_timer *a = left;
    const uh_logged_timer *b = right;
    int order = uh_order(b->self_ns - b->usual_self_ns, a->self_ns - a->usual_self_ns);
    return order ? order : by_name(a, b);
}

/* `timers` has room for each row of the sheet. Returns how many there are. */
static size_t list_timers(const uh_meter *meter, uh_logged_timer *timers)
{
    const uh_sheet *sheet = meter->sheet;
    for (size_t i = 0; i < sheet->row_count; i++) {
        uh_sums now;
        uh_sums usual = usual_sums(meter, &sheet->rows[i], &now);
        timers[i] = (uh_logged_timer){uh_board_name(meter->board, sheet->rows[i].site), now.count,
                                      now.self_ns, (double)usual.count, usual.self_ns};
    }
    qsort(timers, sheet->row_count, sizeof *timers, by_name);

    int64_t frames = sheet->outermost_frames > 0 ? uh_board_recent_frames(meter->board, sheet) : 0;
    size_t count = 0;
    for (size_t i = 0; i < sheet->row_count;) {
        uh_logged_timer sum = {.name = timers[i].name};
        for (; i < sheet->row_count && timers[i].name == sum.name; i++) {
            sum.calls += timers[i].calls;
            sum.self_ns += timers[i].self_ns;
            sum.usual_calls += timers[i].usual_calls;
            sum.usual_self_ns += timers[i].usual_self_ns;
        }
        sum.usual_calls = frames > 0 ? sum.usual_calls / (double)frames : 0;
        sum.usual_self_ns = frames > 0 ? sum.usual_self_ns / frames : 0;
        if (sum.calls > 0)
            timers[count++] = sum;
    }
    qsort(timers, count, sizeof *timers, by_excess);
    return count;
}

static uh_log_entry *make_entry(const uh_meter *meter, uh_logged_frame logged, uh_log_reason reason)
{
    const uh_sheet *sheet = meter->sheet;
    size_t zones = list_zones(meter, logged.first_zone, NULL);
    packed_entry *packed = uh_allocate(sizeof *packed + zones * sizeof(uh_past_zone) +
                                       sheet->row_count * sizeof(uh_logged_timer));
    if (!packed)
        return NULL;
    memcpy(packed->thread, sheet->name, sizeof sheet->name);
    uh_logged_timer *timers = (void *)(packed->zones + zones);
    uh_kept_frame frame = logged.frame;
    packed->entry = (uh_log_entry){
        .reason = reason,
        .thread = packed->thread,
        .frame = {uh_board_name(meter->board, frame.site), sheet->frames, frame.start_ns,
                  frame.end_ns, frame.budget_ns},
        .passed_over = sheet->passed_over,
        .zones = packed->zones,
        .zone_count = list_zones(meter, logged.first_zone, packed->zones),
        .short_zones = logged.left_out + (int64_t)(meter->zone_count - logged.first_zone - zones),
        .timers = timers,
        .timer_count = logged.outermost ? list_timers(meter, timers) : 0,
    };
    return &packed->entry;
}

/* ---- Which frames ---- */

static bool takes_request(const uh_monitor *board, uh_sheet *sheet, uh_logged_frame logged)
{
    int64_t request = setting(board, UH_SETTING_LOG_REQUEST, 0);
    int64_t request_ns = request * 1000;
    bool takes = logged.outermost && request != sheet->answered_request &&
                 request_ns >= board->origin_ns && request_ns < logged.frame.end_ns;
    if (takes)
        sheet->answered_request = request;
    return takes;
}

static bool is_too_soon(const uh_monitor *board, const uh_sheet *sheet, uh_kept_frame frame,
                        bool over_budget)
{
    int64_t interval_ns = setting(board, UH_SETTING_LOG_INTERVAL, UH_DEFAULT_LOG_INTERVAL_NS);
    bool is_far_worse =
        over_budget && frame.end_ns - frame.start_ns >= 2 * sheet->logged_duration_ns;
    return sheet->logged_at_ns && frame.end_ns - sheet->logged_at_ns < interval_ns && !is_far_worse;
}

void uh_log_consider(const uh_meter *meter, uh_logged_frame logged)
{
    uh_monitor *board = meter->board;
    uh_sheet *sheet = meter->sheet;
    if (!board->options.logs)
        return;
    uh_kept_frame frame = logged.frame;
    int64_t every = setting(board, UH_SETTING_LOG_EVERY, 0);
    bool requested = takes_request(board, sheet, logged);
    bool periodic = every > 0 && logged.outermost && (sheet->outermost_frames + 1) % every == 0;
    bool over_budget = frame.budget_ns > 0 && frame.end_ns - frame.start_ns > frame.budget_ns &&
                       setting(board, UH_SETTING_LOG_OVER_BUDGET, 1);
    if (!requested && !periodic && !over_budget)
        return;

    uh_log_reason reason = over_budget ? UH_LOG_OVER_BUDGET : UH_LOG_PERIODIC;
    bool takes = board->entry_count < UH_WAITING_ENTRIES &&
                 (requested || !is_too_soon(board, sheet, frame, over_budget));
    uh_log_entry *entry =
        takes ? make_entry(meter, logged, requested ? UH_LOG_REQUESTED : reason) : NULL;
    if (!entry) {
        sheet->passed_over++;
        return;
    }
    board->entries[(board->first_entry + board->entry_count++) % UH_WAITING_ENTRIES] = entry;
    sheet->logged_at_ns = frame.end_ns;
    sheet->logged_duration_ns = frame.end_ns - frame.start_ns;
    sheet->passed_over = 0;
}
