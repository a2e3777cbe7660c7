#include "import/chrome/chrome.h"

#include "import/chrome/async.h"
#include "import/chrome/chunks.h"
#include "import/chrome/envelope.h"
#include "import/chrome/pairing.h"
#include "import/error.h"

/* Roughly how much of the time has gone when each stage ends. */
#define AFTER_READING 0.7
#define AFTER_PLACING 0.72
#define AFTER_PAIRING 0.8

bool uh_chrome_recognises(uh_span head)
{
    /* Any object is taken on, since the import can best say what is wrong with it. */
    uh_envelope envelope = {};
    return uh_envelope_feed(&envelope, &head, nullptr) || envelope.wrapped;
}

static void add_tally(uh_writer *writer, uh_tally_kind kind, int64_t amount)
{
    uh_record record = {UH_RECORD_TALLY, .tally = {.kind = kind, .amount = amount}};
    if (amount > 0)
        uh_writer_define(writer, &record);
}

static bool write_trace(const uh_chrome_sink *sink, uh_chrome_totals totals, uh_writer *writer,
                        const uh_import_options *options, GError **error)
{
    uh_extent_include(&totals.extent, sink->marks->extent);
    uh_extent extent =
        totals.extent.first_ns <= totals.extent.last_ns ? totals.extent : (uh_extent){};
    if (extent.last_ns >= extent.first_ns + UH_MAX_TIME)
        return uh_import_fail(error, "the times span over 146 years, which is the limit");
    if (!uh_place_async(sink, &(uh_stage){options->progress, AFTER_READING, AFTER_PLACING}, error))
        return false;

    uh_marks_define_trace(sink->marks, extent.first_ns);
    uh_catalog_define_threads(sink->catalog);
    add_tally(writer, UH_TALLY_BAD_EVENT, totals.bad_events + totals.other_values);
    add_tally(writer, UH_TALLY_NOT_IMPORTED, totals.not_imported);

    uh_stage pairing = {options->progress, AFTER_PLACING, AFTER_PAIRING};
    uh_stage layout = {options->progress, AFTER_PAIRING, 1};
    if (!uh_pair_edges(sink, extent.last_ns, &pairing, error) ||
        !uh_lay_out(sink->zones, extent, sink->catalog, writer, &layout, error))
        return false;

    uh_writer_finish(writer, (struct uh_finish_record){.complete = !totals.cut && !sink->marks->cut,
                                                       .end_ns = extent.last_ns - extent.first_ns,
                                                       .signal = sink->marks->signal});
    return uh_writer_sound(writer, error);
}

bool uh_chrome_import(uh_input *input, uh_writer *writer, const uh_import_options *options,
                      GError **error)
{
    g_autoptr(uh_sorter) async = uh_sorter_new();
    g_autoptr(uh_sorter) edges = uh_sorter_new();
    g_autoptr(uh_sorter) zones = uh_sorter_new();
    uh_marks marks = uh_marks_new(writer);
    uh_chrome_sink sink = {uh_catalog_new(writer), &marks, async, edges, zones,
                           options->zones_only};
    uh_stage reading = {options->progress, 0, AFTER_READING};
    uh_chrome_totals totals;
    bool imported = uh_read_chunks(input, &sink, &reading, &totals, error) &&
                    write_trace(&sink, totals, writer, options, error);
    uh_catalog_free(sink.catalog);
    uh_marks_free(&marks);
    return imported;
}
