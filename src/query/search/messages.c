/* The `messages` query: messages and bookmarks in order of time, over all tracks. */
#include "query/search/conditions.h"
#include "query/search/hit_rows.h"
#include "query/units.h"
#include "query/whereabouts.h"

typedef struct message {
    int64_t time_ns;
    const char *wall_time;
    int64_t frame;
    const char *track;
    const char *track_id;
    int64_t track_number;
    const char *zone;
    bool is_bookmark;
    const char *mark; /* the same, for text */
    const char *text;
} message;

typedef struct messages {
    int64_t count;
    uh_rows messages;
} messages;

static const uh_field message_fields[] = {
    UH_FIELD(message, time_ns, "time_ns", "time", TIME),
    UH_FIELD(message, wall_time, "wall_time", "wall clock", TEXT),
    UH_FIELD(message, frame, "frame", "frame", NUMBER),
    UH_FIELD(message, track, "track", "track", TEXT),
    UH_FIELD(message, track_id, "track_id", nullptr, TEXT),
    UH_FIELD(message, track_number, "track_number", nullptr, NUMBER),
    UH_FIELD(message, zone, "zone", "zone", TEXT),
    UH_FIELD(message, is_bookmark, "bookmark", nullptr, FLAG),
    UH_FIELD(message, mark, nullptr, "", TEXT),
    UH_FIELD(message, text, "text", "message", TEXT),
    {0},
};

static const uh_field fields[] = {
    UH_FIELD(messages, count, "count", nullptr, COUNT),
    UH_NESTED(messages, messages, "messages", "", ROWS, message_fields),
    {0},
};

typedef struct listing {
    bool bookmarks_only;
    const char *zone; /* the name of the innermost one, or NULL for any */
    GRegex *pattern;  /* NULL for any text */
    const uh_trace *trace;
    uh_hit_rows *rows;
    message row;
} listing;

static bool is_wanted(const listing *l, const uh_walk *walk, const uh_note *note)
{
    uh_record_kind kind = uh_note_kind(note);
    if (kind != UH_NOTE_BOOKMARK && (kind != UH_NOTE_MESSAGE || l->bookmarks_only))
        return false;
    if (l->zone && (note->zone == UH_NO_ZONE ||
                    uh_site_at(l->trace, walk->zones[note->zone].site)->name != l->zone))
        return false;
    return !l->pattern || uh_pattern_matches(l->pattern, uh_note_record(note).message.text);
}

static void collect(void *context, uh_sieve *sieve, const uh_walk *walk)
{
    for (size_t i = 0; i < walk->note_count; i++) {
        if (is_wanted(context, walk, &walk->notes[i]))
            uh_sieve_add_note(sieve, walk, i);
    }
}

static const void *make_row(void *context, size_t index)
{
    listing *l = context;
    const uh_hit *hit = uh_begin_row(l->rows, index);
    const uh_track *track = uh_track_of_hit(l->rows, hit);
    uh_record note = uh_note_of_hit(hit);
    int64_t time_ns = hit->position.first;
    l->row = (message){
        .time_ns = time_ns,
        .wall_time = uh_wall_time_text(l->rows->scratch, l->trace, time_ns),
        .frame = uh_frame_holding(&l->rows->locator, time_ns),
        .track = track->name,
        .track_id = track->os_id,
        .track_number = track->owner,
        .zone = uh_note_is_in_zone(hit) ? uh_site_at(l->trace, hit->zone.site)->name : nullptr,
        .is_bookmark = note.kind == UH_NOTE_BOOKMARK,
        .mark = note.kind == UH_NOTE_BOOKMARK ? "bookmark" : nullptr,
        .text = uh_report_bytes(l->rows->scratch, note.message.text),
    };
    return &l->row;
}

static bool read_filters(const uh_question *question, listing *l, GError **error)
{
    const uh_request *request = question->request;
    l->bookmarks_only = request->bookmarks;
    if (request->match) {
        l->pattern = uh_pattern_new("match", request->match, error);
        if (!l->pattern)
            return false;
        uh_report_keep(question->report, l->pattern, (GDestroyNotify)g_regex_unref);
    }
    l->zone = request->timer ? uh_zone_named(question->trace, request->timer, error) : nullptr;
    return l->zone || !request->timer;
}

static const void *answer(const uh_question *question, GError **error)
{
    uh_report *report = question->report;
    listing *l = uh_report_alloc(report, sizeof *l);
    l->trace = question->trace;
    const uh_series *series =
        read_filters(question, l, error) ? uh_series_for(question, false, error) : nullptr;
    if (!series)
        return nullptr;
    uint32_t kinds =
        uh_note_bit(UH_NOTE_BOOKMARK) | (l->bookmarks_only ? 0 : uh_note_bit(UH_NOTE_MESSAGE));
    l->rows = uh_note_rows_new(question, kinds, series, collect, l);

    messages *result = uh_report_alloc(report, sizeof *result);
    size_t count = uh_pager_survey(l->rows->pager, 1);
    result->count = (int64_t)count;
    result->messages = (uh_rows){.count = count, .make = make_row, .context = l};
    report->headline =
        uh_report_text(report, "%s %s%s", uh_show_count(result->count).text,
                       l->bookmarks_only ? "bookmark" : "message", uh_plural(result->count));
    return result;
}

static const uh_parameter match = {"match", "REGEX", "Take the messages whose text has a match",
                                   UH_PARAMETER_TEXT, offsetof(uh_request, match)};
static const uh_parameter timer = {"timer", "NAME", "Take those directly inside zones of this name",
                                   UH_PARAMETER_TEXT, offsetof(uh_request, timer)};
static const uh_parameter bookmarks = {"bookmarks", nullptr, "Take only bookmarks",
                                       UH_PARAMETER_FLAG, offsetof(uh_request, bookmarks)};

const uh_query uh_query_messages = {
    .name = "messages",
    .summary = "List messages and bookmarks in order of time",
    .parameters =
        (const uh_parameter *const[]){&match, &timer, &bookmarks, &uh_parameter_from,
                                      &uh_parameter_to, &uh_parameter_thread, &uh_parameter_track,
                                      &uh_parameter_async, &uh_parameter_frame,
                                      &uh_parameter_frame_depth, &uh_parameter_top, nullptr},
    .fields = fields,
    .main_rows = "messages",
    .answer = answer,
};
