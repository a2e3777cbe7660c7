#include "query/search/mark_reader.h"

#include "query/search/subset.h"
#include "reader/summaries.h"

#include <stdlib.h>

static int compare_names(gconstpointer left, gconstpointer right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static GPtrArray *counter_names(const uh_trace *trace)
{
    GPtrArray *names = g_ptr_array_new();
    g_autoptr(GHashTable) known = g_hash_table_new(nullptr, nullptr);
    for (guint id = 0; id < trace->sites->len; id++) {
        const uh_source_site *site = uh_site_at(trace, id);
        if (site->kind == UH_SITE_COUNTER && g_hash_table_add(known, (gpointer)site->name))
            g_ptr_array_add(names, (gpointer)site->name);
    }
    g_ptr_array_sort(names, compare_names);
    return names;
}

bool uh_choose_counters(const uh_question *question, uh_counter_set *set, GError **error)
{
    const uh_trace *trace = question->trace;
    const char *wanted = question->request->counter;
    GPtrArray *names =
        uh_report_keep(question->report, counter_names(trace), (GDestroyNotify)g_ptr_array_unref);
    guint place;
    if (wanted && !g_ptr_array_find_with_equal_func(names, wanted, g_str_equal, &place)) {
        uh_set_unknown_name(error, "counter", wanted, names);
        return false;
    }
    if (wanted) {
        names->pdata[0] = names->pdata[place];
        g_ptr_array_set_size(names, 1);
    }

    uint32_t *keys = uh_report_alloc(question->report, trace->sites->len * sizeof *keys);
    for (guint id = 0; id < trace->sites->len; id++) {
        const uh_source_site *site = uh_site_at(trace, id);
        gpointer *name = nullptr;
        if (site->kind == UH_SITE_COUNTER)
            name = bsearch(&site->name, names->pdata, names->len, sizeof *name, compare_names);
        keys[id] = name ? (uint32_t)(name - names->pdata) + 1 : 0;
    }
    *set = (uh_counter_set){names, keys, trace->sites->len};
    return true;
}

typedef struct reading {
    uh_trace *trace;
    const uh_counter_set *set;
    uh_window window;
    unsigned scale;
    uint32_t kinds; /* of notes, as a set of uh_note_bit */
    GArray *runs;

    pthread_mutex_t lock; /* for `all` */
    uh_marks all;
} reading;

static bool will_do(const void *context, const uh_block *summary)
{
    const reading *r = context;
    return summary->kind == UH_BLOCK_MARKS && summary->scale <= r->scale &&
           summary->begin_ns >= r->window.from_ns && summary->end_ns < r->window.to_ns;
}

static void add_runs(reading *r, const uh_track *track)
{
    const uh_block *first = uh_block_reaching(track, r->window.from_ns);
    const uh_block *end = uh_block_reaching(track, r->window.to_ns);
    if (end < track->blocks + track->block_count && end->begin_ns < r->window.to_ns)
        end++;
    g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(uh_run));
    uh_cover(track, first, end, will_do, r, runs);
    for (guint i = 0; i < runs->len; i++) {
        const uh_run *run = &g_array_index(runs, uh_run, i);
        if ((run->summary ? run->summary : run->first)->notes & r->kinds)
            g_array_append_vals(r->runs, run, 1);
    }
}

static bool read_summary(const reading *r, const uh_block *summary, uh_scanner *scanner,
                         uh_marks *marks)
{
    uh_columns columns;
    if (uh_load_columns(&scanner->loader, r->trace->fd, summary, &columns) &&
        uh_take_marks(marks, summary, columns.of[UH_COLUMN_SUMMARY]))
        return true;
    uh_trace_note_damage(r->trace, summary);
    uh_marks_clear(marks);
    return false;
}

static void read_events(const reading *r, const uh_run *run, uh_scanner *scanner, uh_marks *marks)
{
    uint32_t order = 0;
    for (const uh_block *block = run->first; block < run->end; block++) {
        if (!(block->notes & r->kinds) || !uh_scanner_walk(scanner, r->trace, block))
            continue;
        for (size_t i = 0; i < scanner->walk.note_count; i++) {
            const uh_note *note = &scanner->walk.notes[i];
            if (!(uh_note_bit(uh_note_kind(note)) & r->kinds) ||
                !uh_overlaps(r->window, note->time_ns, note->time_ns))
                continue;
            uh_record record = uh_note_record(note);
            uh_mark mark;
            if (!uh_mark_of_note(&record, note->time_ns, &mark))
                continue;
            mark.order = order++;
            uh_marks_add(marks, &mark);
        }
    }
}

static void read_run(void *context, uh_scanner *scanner, size_t index)
{
    reading *r = context;
    const uh_run *run = &g_array_index(r->runs, uh_run, index);
    uh_marks marks = {.scale = r->scale};
    if (!run->summary || !read_summary(r, run->summary, scanner, &marks))
        read_events(r, run, scanner, &marks);

    uint32_t owner = uh_track_at(r->trace, run->first->track)->owner;
    pthread_mutex_lock(&r->lock);
    for (size_t i = 0; i < marks.count; i++) {
        uh_mark mark = marks.of[i];
        mark.key = mark.is_message ? owner : uh_counter_key(r->set, mark.key);
        mark.order += (uint64_t)index << 32;
        if (mark.is_message ? r->kinds & uh_note_bit(UH_NOTE_MESSAGE) : mark.key)
            uh_marks_add(&r->all, &mark);
    }
    while (r->all.count > UH_MOST_MARKS && r->all.scale < UH_MAX_SCALE)
        uh_marks_coarsen(&r->all);
    pthread_mutex_unlock(&r->lock);
    uh_marks_clear(&marks);
}

static uh_marks read_kinds(const uh_question *question, const uh_counter_set *set, uh_window window,
                           unsigned scale, uint32_t kinds)
{
    g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(uh_run));
    reading r = {question->trace,   set, window, scale, kinds, runs, PTHREAD_MUTEX_INITIALIZER,
                 .all.scale = scale};
    for (guint id = 0; id < r.trace->tracks->len; id++) {
        if (question->tracks[id] && window.from_ns < window.to_ns)
            add_runs(&r, uh_track_at(r.trace, id));
    }
    uh_parallel(r.trace, runs->len, uh_worker_count(), read_run, &r);
    return r.all;
}

uh_marks uh_read_marks(const uh_question *question, const uh_counter_set *set, uh_window window,
                       unsigned scale)
{
    return read_kinds(question, set, window, scale, UH_MARKED_NOTES);
}

uh_mark *uh_counter_totals(const uh_question *question, const uh_counter_set *set, uh_window window)
{
    uh_marks marks = read_kinds(question, set, window, UH_MAX_SCALE, uh_note_bit(UH_NOTE_COUNTER));
    uh_mark *totals = g_new0(uh_mark, set->names->len);
    for (size_t i = 0; i < marks.count; i++)
        totals[marks.of[i].key - 1] = marks.of[i];
    uh_marks_clear(&marks);
    return totals;
}
