#include "query/frames/blind_spots.h"

#include "query/rank.h"

/* They are windows in order of their starts, and each reaches as far as any before it. */
GArray *uh_blind_spots_of(const uh_trace *trace, const uh_series *series)
{
    GArray *spots = g_array_new(FALSE, FALSE, sizeof(uh_window));
    for (guint i = 0; i < trace->gaps->len; i++) {
        const uh_gap *gap = &g_array_index(trace->gaps, uh_gap, i);
        if (!gap->track ||
            uh_track_at(trace, (size_t)gap->track)->owner == series->name.track_number)
            g_array_append_vals(spots, &(uh_window){gap->begin_ns, gap->end_ns}, 1);
    }
    uh_sort_ascending(spots, offsetof(uh_window, from_ns));
    for (guint i = 1; i < spots->len; i++) {
        uh_window *spot = &g_array_index(spots, uh_window, i);
        spot->to_ns = uh_max(spot->to_ns, spot[-1].to_ns);
    }
    return spots;
}

bool uh_is_blind(const GArray *spots, int64_t from_ns, int64_t to_ns)
{
    guint low = 0;
    for (guint high = spots->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(spots, uh_window, middle).to_ns < from_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low < spots->len && g_array_index(spots, uh_window, low).from_ns <= to_ns;
}
