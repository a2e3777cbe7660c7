#include "query/search/locator.h"

const uh_series *uh_series_for(const uh_question *question, bool required, GError **error)
{
    uh_report *report = question->report;
    uh_request *request = uh_report_alloc(report, sizeof *request);
    *request = *question->request;
    request->threads = request->tracks = nullptr;
    bool *tracks =
        uh_report_keep(report, uh_request_tracks(request, question->trace, nullptr), g_free);

    required |= request->frame || request->frame_depth >= 0;
    uh_series *series = uh_report_alloc(report, sizeof *series);
    if (uh_find_series(&(uh_question){question->trace, request, tracks, report}, series,
                       required ? error : nullptr))
        return series;
    *series = (uh_series){};
    return required ? nullptr : series;
}

static bool has_begun(uh_locator *locator, size_t number, int64_t time_ns)
{
    return uh_frame_at(&locator->reader, number).start_ns <= time_ns;
}

/* Searches outward from the last answer in growing steps, and then by halves. */
static size_t count_begun(uh_locator *locator, int64_t time_ns)
{
    size_t count = locator->reader.series->count;
    size_t low = locator->begun;
    size_t high = low;
    for (size_t step = 1; high < count && has_begun(locator, high, time_ns); step *= 2) {
        low = high + 1;
        high = MIN(high + step, count);
    }
    for (size_t step = 1; low > 0 && !has_begun(locator, low - 1, time_ns); step *= 2) {
        high = low - 1;
        low -= MIN(step, low);
    }
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (has_begun(locator, middle, time_ns))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void uh_locator_move(uh_locator *locator, int64_t time_ns)
{
    locator->begun = count_begun(locator, time_ns);
    locator->known = UH_ALL_TIME;
    locator->held_ns = 0;
    if (locator->begun > 0) {
        uh_frame frame = uh_frame_at(&locator->reader, locator->begun - 1);
        locator->known.from_ns = frame.start_ns;
        /* A frame that a crash left open also holds the last thing that happened. */
        locator->held_ns = frame.start_ns + uh_max(frame.duration_ns + frame.open, 1);
    }
    if (locator->begun < locator->reader.series->count)
        locator->known.to_ns = uh_frame_at(&locator->reader, locator->begun).start_ns;
}
