#include "query/search/hit_rows.h"

static void free_rows(gpointer data)
{
    uh_hit_rows *rows = data;
    uh_pager_free(rows->pager);
    uh_frame_reader_free(&rows->locator.reader);
    uh_report_free(rows->scratch);
    g_free(rows);
}

uh_hit_rows *uh_hit_rows_new(const uh_question *question, const uh_selection *selection,
                             const uh_series *series, uh_collect *collect, void *context)
{
    uh_hit_rows *rows = g_new(uh_hit_rows, 1);
    *rows = (uh_hit_rows){
        .selection = selection,
        .pager = uh_pager_new(selection, question->request->top, collect, context),
        .locator.reader.series = series,
        .scratch = uh_report_new(),
    };
    return uh_report_keep(question->report, rows, free_rows);
}

static void free_selection(gpointer selection)
{
    uh_selection_free(selection);
    g_free(selection);
}

uh_hit_rows *uh_note_rows_new(const uh_question *question, uint32_t kinds, const uh_series *series,
                              uh_collect *collect, void *context)
{
    uh_selection *selection = g_new(uh_selection, 1);
    *selection =
        uh_select_notes(question->trace, question->request->window, question->tracks, kinds);
    uh_report_keep(question->report, selection, free_selection);
    return uh_hit_rows_new(question, selection, series, collect, context);
}

const uh_hit *uh_begin_row(uh_hit_rows *rows, size_t index)
{
    uh_report_free(rows->scratch);
    rows->scratch = uh_report_new();
    return uh_pager_at(rows->pager, index);
}

const uh_track *uh_track_of_hit(const uh_hit_rows *rows, const uh_hit *hit)
{
    const uh_trace *trace = rows->selection->trace;
    const uh_block *block = uh_selected_block(rows->selection, hit->position.block);
    return uh_track_at(trace, uh_track_at(trace, block->track)->owner);
}
