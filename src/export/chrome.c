/* Chrome's Trace Event JSON. What the format has no place for goes in marks, the members named
 * "unhitch", which other readers skip. docs/chrome.md lists them.
 *
 * Zones are all X events: where one starts with a B event, viewers disagree on which is inside.
 * Async spans have no such event, so they are a b and an e, and the b says all that an X would. */
#include "export/export.h"
#include "export/listing.h"
#include "export/phrases.h"
#include "format/kind_names.h"

#include <math.h>

enum {
    FIRST_SPARE_ID = 1000000000, /* above any that Linux gives */
};

typedef struct chrome {
    const uh_trace *trace;
    uh_outlet *outlet;
    uh_phrases threads; /* by track: the members "pid" and "tid" */
    uh_phrases sites;   /* the members "name" and "cat" */
} chrome;

/* Viewers want small numbers, and each track must have one of its own. */
typedef struct numbering {
    int64_t *of; /* by id; 0 until it is given */
    GHashTable *taken;
} numbering;

static int64_t give_number(numbering *numbers, uint32_t id, const char *os_id)
{
    gint64 number;
    if (!g_ascii_string_to_signed(os_id, 10, 1, FIRST_SPARE_ID - 1, &number, nullptr) ||
        !g_hash_table_add(numbers->taken, GINT_TO_POINTER(number)))
        number = FIRST_SPARE_ID + id;
    return numbers->of[id] = number;
}

/* Starts a member, after a comma unless it is its object's first. */
static void append_key(GString *out, const char *key)
{
    uh_append(out, out->str[out->len - 1] == '{' ? "\"" : ",\"");
    uh_append(out, key);
    uh_append(out, "\":");
}

static void append_number(GString *out, const char *key, int64_t value)
{
    append_key(out, key);
    uh_append_integer(out, value);
}

static void append_text(GString *out, const char *key, const char *text)
{
    append_key(out, key);
    uh_append_json(out, text);
}

/* Starts a metadata event. Every event follows a comma, as the first is the file's opening. */
static GString *start_metadata(const chrome *c, const char *name)
{
    uh_outlet_spill(c->outlet);
    GString *out = c->outlet->text;
    uh_append(out, ",\n{\"ph\":\"M\"");
    append_text(out, "name", name);
    return out;
}

static void start_mark(GString *out)
{
    uh_append(out, ",\"unhitch\":{");
}

static void append_name_argument(GString *out, const char *name)
{
    uh_append(out, ",\"args\":{");
    append_text(out, "name", name);
    uh_append(out, "}");
}

static void write_process(const chrome *c, const uh_process *process, int64_t pid)
{
    GString *out = start_metadata(c, "process_name");
    append_number(out, "pid", pid);
    append_name_argument(out, process->name);
    start_mark(out);
    append_text(out, "id", process->os_id);
    append_text(out, "build_id", process->build_id);
    append_text(out, "clock", process->clock);
    uh_append(out, "}}");
}

static void write_track(const chrome *c, uint32_t id, const numbering *tids)
{
    uint32_t owner_id = uh_track_at(c->trace, id)->owner;
    const uh_track *owner = uh_track_at(c->trace, owner_id);
    GString *out = start_metadata(c, "thread_name");
    uh_append_phrase(out, &c->threads, id);
    append_name_argument(out, owner->name);
    start_mark(out);
    append_text(out, "id", owner->os_id);
    append_text(out, "kind", uh_track_kind_names[uh_track_at(c->trace, id)->kind]);
    if (owner_id != id && tids->of[owner_id])
        append_number(out, "lane_of", tids->of[owner_id]);
    uh_append(out, "}}");
}

static void write_tracks(chrome *c, const bool *tracks)
{
    const uh_trace *trace = c->trace;
    numbering pids = {g_new0(int64_t, trace->processes->len), g_hash_table_new(nullptr, nullptr)};
    numbering tids = {g_new0(int64_t, trace->tracks->len), g_hash_table_new(nullptr, nullptr)};
    for (uint32_t id = 0; id < trace->tracks->len; id++) {
        const uh_track *track = uh_track_at(trace, uh_track_at(trace, id)->owner);
        const uh_process *process = uh_process_at(trace, track->process);
        if (tracks[id] && !pids.of[track->process])
            write_process(c, process, give_number(&pids, track->process, process->os_id));
        if (tracks[id])
            g_string_append_printf(c->threads.text,
                                   ",\"pid\":%" G_GINT64_FORMAT ",\"tid\":%" G_GINT64_FORMAT,
                                   pids.of[track->process], give_number(&tids, id, track->os_id));
        uh_end_phrase(&c->threads);
        if (tracks[id])
            write_track(c, id, &tids);
    }
    g_free(pids.of);
    g_free(tids.of);
    g_hash_table_unref(pids.taken);
    g_hash_table_unref(tids.taken);
}

/* The category is what viewers show beside a name, so the place goes there if it is free. */
static void spell_site(GString *out, const uh_source_site *site, uint32_t distinction)
{
    g_autoptr(GString) category = g_string_new(site->category);
    if (category->len == 0 && *site->file) {
        g_autofree char *file = g_path_get_basename(site->file);
        g_string_printf(category, "%s:%" G_GINT64_FORMAT, file, site->line);
    }
    if (distinction)
        g_string_append_printf(category, "#%u", distinction);
    uh_append(out, ",\"name\":");
    uh_append_json(out, site->name);
    if (category->len > 0)
        append_text(out, "cat", category->str);
}

static bool are_alike(const uh_source_site *a, const uh_source_site *b)
{
    return a->kind == b->kind && a->line == b->line && strcmp(a->file, b->file) == 0;
}

/* A name and a category must stand for one kind and place, which the site's mark then gives. */
static void spell_sites(chrome *c)
{
    g_autoptr(GHashTable) spelled = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    GString *text = c->sites.text;
    for (uint32_t id = 0; id <= uh_lost_site(c->trace); id++) {
        const uh_source_site *site = uh_replayed_site(c->trace, id);
        size_t start = text->len;
        spell_site(text, site, 0);
        const uh_source_site *twin;
        for (uint32_t distinction = id;
             (twin = g_hash_table_lookup(spelled, text->str + start)) && !are_alike(site, twin);)
            spell_site(g_string_truncate(text, start), site, distinction++);
        g_hash_table_insert(spelled, g_strdup(text->str + start), (gpointer)site);
        uh_end_phrase(&c->sites);
    }
}

static void write_site(const chrome *c, uint32_t id)
{
    const uh_source_site *site = uh_replayed_site(c->trace, id);
    if (site->kind == UH_SITE_END || (site->kind == UH_SITE_ZONE && !*site->file))
        return;
    GString *out = start_metadata(c, "unhitch_site");
    start_mark(out);
    append_text(out, "kind", uh_site_kind_names[site->kind]);
    uh_append_phrase(out, &c->sites, id);
    append_text(out, "file", site->file);
    append_number(out, "line", site->line);
    uh_append(out, "}}");
}

static void write_opening(const chrome *c, uh_window window)
{
    const uh_trace *trace = c->trace;
    GString *out = c->outlet->text;
    uh_append(out, "{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n");
    uh_append(out, "{\"ph\":\"M\",\"name\":\"unhitch_trace\"");
    start_mark(out);
    append_number(out, "from_ns", window.from_ns);
    append_number(out, "to_ns", uh_min(window.to_ns, trace->duration_ns));
    append_number(out, "wall_ns", trace->wall_ns);
    append_number(out, "monotonic_ns", trace->monotonic_ns);
    append_text(out, "host", trace->host);
    uh_append(out, "}}");
    for (guint i = 0; i < trace->labels->len; i++) {
        const uh_trace_label *label = &g_array_index(trace->labels, uh_trace_label, i);
        out = start_metadata(c, "unhitch_label");
        start_mark(out);
        append_text(out, "key", label->key);
        append_text(out, "value", label->value);
        uh_append(out, "}}");
    }
}

/* What is known only once the blocks have been read. */
static void write_closing(const chrome *c, uh_window window, const bool *tracks)
{
    const uh_trace *trace = c->trace;
    if (trace->contents.holes->len > 0)
        write_site(c, uh_lost_site(trace));
    for (guint i = 0; i < trace->gaps->len; i++) {
        uh_gap gap = g_array_index(trace->gaps, uh_gap, i);
        if (!uh_clip_gap(&gap, window, tracks))
            continue;
        GString *out = start_metadata(c, "unhitch_gap");
        uh_append_phrase(out, &c->threads, (size_t)gap.track);
        start_mark(out);
        append_number(out, "from_ns", gap.begin_ns);
        append_number(out, "to_ns", gap.end_ns);
        append_number(out, "events", gap.events);
        append_number(out, "reason", gap.reason);
        uh_append(out, "}}");
    }
    GString *out = start_metadata(c, "unhitch_finish");
    start_mark(out);
    append_number(out, "complete", uh_trace_complete(trace));
    append_number(out, "signal", window.to_ns >= trace->duration_ns ? trace->signal : 0);
    uh_append(out, "}}\n]}\n");
}

static inline void append_when(GString *out, const chrome *c, uint32_t track, int64_t time_ns)
{
    uh_append_phrase(out, &c->threads, track);
    uh_append(out, ",\"ts\":");
    uh_append_thousandths(out, time_ns);
}

static void append_zone_mark(GString *out, const uh_zone *zone, bool is_async, uh_span notes)
{
    int64_t budget_ns = 0;
    uh_cursor cursor = uh_cursor_over(notes);
    for (uh_record note; uh_take_record(&cursor, &note);)
        budget_ns = note.kind == UH_NOTE_BUDGET ? note.budget.ns : budget_ns;
    if (budget_ns <= 0 && !is_async && !(zone->flags & UH_ZONE_UNFINISHED))
        return;
    start_mark(out);
    if (is_async)
        append_number(out, "placed", 1);
    if (budget_ns > 0)
        append_number(out, "budget_ns", budget_ns);
    if (zone->flags & UH_ZONE_UNFINISHED)
        append_number(out, "unfinished", 1);
    uh_append(out, "}");
}

/* A lane's spans nest, so its number serves them all as an id. */
static void append_span_id(GString *out, uint32_t track)
{
    uh_append(out, ",\"id2\":{\"local\":\"");
    uh_append_integer(out, track);
    uh_append(out, "\"}");
}

static void append_span_end(GString *out, const chrome *c, uint32_t track, const uh_zone *zone)
{
    uh_append(out, ",\n{\"ph\":\"e\"");
    uh_append_phrase(out, &c->sites, zone->site);
    append_when(out, c, track, zone->end_ns);
    append_span_id(out, track);
    uh_append(out, ",\"unhitch\":{\"placed\":1}}");
}

static void append_zone(GString *out, const void *context, uint32_t track, const uh_zone *zone,
                        uh_span notes)
{
    const chrome *c = context;
    bool is_async = uh_track_at(c->trace, track)->kind == UH_TRACK_ASYNC;
    uh_append(out, is_async ? ",\n{\"ph\":\"b\"" : ",\n{\"ph\":\"X\"");
    uh_append_phrase(out, &c->sites, zone->site);
    append_when(out, c, track, zone->start_ns);
    uh_append(out, ",\"dur\":");
    uh_append_thousandths(out, zone->end_ns - zone->start_ns);
    if (is_async)
        append_span_id(out, track);
    if (notes.size > 0 || is_async || (zone->flags & UH_ZONE_UNFINISHED)) {
        uh_append_arguments(out, c->trace, ",\"args\":", notes);
        append_zone_mark(out, zone, is_async, notes);
    }
    uh_append(out, "}");
    if (is_async)
        append_span_end(out, c, track, zone);
}

/* The site that a note names, which the reader has not checked. */
static void append_noted_site(GString *out, const chrome *c, int64_t site)
{
    uh_append_phrase(out, &c->sites, site > 0 && site < c->trace->sites->len ? (size_t)site : 0);
}

/* The id is a string, as a number would lose digits in most readers. */
static void append_flow(GString *out, const chrome *c, uint32_t track, int64_t time_ns,
                        struct uh_flow_note flow)
{
    uh_append(out, flow.phase == UH_FLOW_BEGINS ? ",\n{\"ph\":\"s\""
                   : flow.phase == UH_FLOW_ENDS ? ",\n{\"ph\":\"f\",\"bp\":\"e\""
                                                : ",\n{\"ph\":\"t\"");
    append_noted_site(out, c, flow.site);
    append_when(out, c, track, time_ns);
    g_string_append_printf(out, ",\"id\":\"0x%" G_GINT64_MODIFIER "x\"}", (guint64)flow.id);
}

static void append_counter(GString *out, const chrome *c, uint32_t track, int64_t time_ns,
                           struct uh_counter_note counter)
{
    double real;
    memcpy(&real, &counter.number, sizeof real);
    if (counter.type != UH_VALUE_INTEGER && !isfinite(real))
        return;
    uh_append(out, ",\n{\"ph\":\"C\"");
    append_noted_site(out, c, counter.site);
    append_when(out, c, track, time_ns);
    uh_append(out, ",\"args\":{\"value\":");
    if (counter.type == UH_VALUE_INTEGER)
        uh_append_integer(out, counter.number);
    else
        uh_append_real(out, real);
    uh_append(out, "}}");
}

static void append_moment(GString *out, const void *context, uint32_t track, const uh_note *note)
{
    uh_record record = uh_note_record(note);
    if (record.kind == UH_NOTE_COUNTER)
        append_counter(out, context, track, note->time_ns, record.counter);
    if (record.kind == UH_NOTE_FLOW)
        append_flow(out, context, track, note->time_ns, record.flow);
    if (record.kind != UH_NOTE_MESSAGE && record.kind != UH_NOTE_BOOKMARK)
        return;
    uh_append(out, ",\n{\"ph\":\"i\",\"name\":");
    uh_append_json_bytes(out, record.message.text);
    append_when(out, context, track, note->time_ns);
    uh_append(out, record.kind == UH_NOTE_MESSAGE ? ",\"s\":\"t\"}"
                                                  : ",\"s\":\"g\",\"unhitch\":{\"bookmark\":1}}");
}

static bool write_chrome(const uh_question *question, uh_outlet *outlet,
                         GError **error [[maybe_unused]])
{
    chrome c = {question->trace, outlet, uh_phrases_new(), uh_phrases_new()};
    write_opening(&c, question->request->window);
    write_tracks(&c, question->tracks);
    spell_sites(&c);
    for (uint32_t id = 1; id < c.trace->sites->len; id++)
        write_site(&c, id);
    uh_list_zones(question, &(uh_lister){append_zone, append_moment, &c}, outlet);
    write_closing(&c, question->request->window, question->tracks);
    uh_phrases_free(&c.threads);
    uh_phrases_free(&c.sites);
    return true;
}

const uh_exporter uh_exporter_chrome = {"chrome", ".json", .has_async = true,
                                        .write = write_chrome};
