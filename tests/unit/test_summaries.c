/* Random tracks, long enough to be summarised, give the timelines and the frames that a naive pass
 * over their zones does: with their summaries, with some of them damaged, and with none. */
#include "dice.h"

#include "import/import.h"
#include "query/frames/series.h"
#include "writer/packer.h"

#include <unistd.h>

enum {
    TRACKS = 3,
    LANE = 2,    /* of track 1 */
    COUNTER = 7, /* the site after those of zones */
    EVENTS = 9000,
    DEEPEST = 70,
    UNIT_NS = 10,
};

static const struct {
    const char *name;
    uh_site_kind kind;
} sites[] = {{"", UH_SITE_ZONE},        {"main", UH_SITE_FRAME}, {"main", UH_SITE_FRAME},
             {"draw", UH_SITE_FRAME},   {"a", UH_SITE_ZONE},     {"b", UH_SITE_ZONE},
             {"wait", UH_SITE_PROFILER}};

typedef struct zone {
    int64_t start_ns;
    int64_t end_ns;
    int64_t budget_ns;
    uint32_t site;
    uint32_t track;
    uint32_t depth;
    bool unfinished;
    bool in_namesake;
} zone;

typedef struct model {
    GRand *dice;
    GArray *zones; /* by track, then in order of beginning */
    uh_buffer file;
    int64_t duration_ns;

    uh_packer *packer;
    guint stack[DEEPEST];
    uint32_t depth;
} model;

static zone *zone_at(const model *m, guint index)
{
    return &g_array_index(m->zones, zone, index);
}

static int append(void *buffer, uh_span bytes)
{
    uh_put_bytes(buffer, bytes.data, bytes.size);
    return 0;
}

static void begin_zone(model *m, uint32_t track, int64_t now)
{
    uint32_t site = 1 + (uint32_t)roll(m->dice, UH_COUNT(sites) - 1);
    zone z = {now * UNIT_NS, .site = site, .track = track, .depth = m->depth};
    for (uint32_t i = 0; i < m->depth; i++)
        z.in_namesake |= strcmp(sites[zone_at(m, m->stack[i])->site].name, sites[site].name) == 0;
    m->stack[m->depth++] = m->zones->len;
    g_array_append_val(m->zones, z);
    uh_packer_begin(m->packer, now, site, sites[site].kind);
}

static void end_zone(model *m, int64_t now, bool unfinished)
{
    zone *z = zone_at(m, m->stack[--m->depth]);
    z->end_ns = now * UNIT_NS;
    z->unfinished = unfinished;
}

/* Blocks of a few events each weigh enough for two levels of sketches. */
static void write_track(model *m, uh_writer *writer, uint32_t track)
{
    struct uh_track_record record = {.id = track, .lane_of = track == LANE};
    uh_writer_define(writer, &(uh_record){UH_RECORD_TRACK, .track = record});
    m->packer = uh_packer_new(writer, track, UNIT_NS);
    int64_t now = roll(m->dice, 100);
    uint32_t lasting = (uint32_t)roll(m->dice, 2); /* a zone that spans the track */
    const uh_record message = {UH_NOTE_MESSAGE, .message = {uh_text("hi")}};
    int dive = (int)roll(m->dice, (int64_t)3 * EVENTS);
    for (int event = 0; event < EVENTS; event++) {
        now += roll(m->dice, 500) ? roll(m->dice, 4) : roll(m->dice, 3000);
        bool diving = event >= dive && event < dive + DEEPEST;
        if (m->depth == DEEPEST || (m->depth > lasting && !diving && roll(m->dice, 10) < 7)) {
            bool unfinished = roll(m->dice, 100) == 0;
            uh_packer_end(m->packer, now, unfinished);
            end_zone(m, now, unfinished);
        } else {
            begin_zone(m, track, now);
        }
        if (roll(m->dice, 3) == 0)
            uh_packer_flush(m->packer);
        if (m->depth > 0 && roll(m->dice, 4) == 0) {
            int64_t ns = zone_at(m, m->stack[m->depth - 1])->budget_ns = roll(m->dice, 3) * 100;
            uh_packer_note(m->packer, now, &(uh_record){UH_NOTE_BUDGET, .budget = {ns}});
        }
        uh_record sample = uh_counter_note(COUNTER, event / 2.0);
        uh_packer_note(m->packer, now, event % 50 ? &sample : &message);
    }
    now += roll(m->dice, 3);
    while (m->depth > 0)
        end_zone(m, now, true);
    uh_packer_close(m->packer, now);
    m->duration_ns = MAX(m->duration_ns, now * UNIT_NS);
}

static model write_model(guint32 seed)
{
    model m = {g_rand_new_with_seed(seed), g_array_new(FALSE, FALSE, sizeof(zone)), .file = {}};
    uh_writer *writer = uh_writer_new((uh_sink){append, &m.file}, (uh_compressor){});
    for (int id = 1; id < (int)UH_COUNT(sites); id++) {
        struct uh_site_record record = {id, sites[id].kind, .name = uh_text(sites[id].name)};
        uh_writer_define(writer, &(uh_record){UH_RECORD_SITE, .site = record});
    }
    struct uh_site_record counter = {COUNTER, UH_SITE_COUNTER, .name = uh_text("load")};
    uh_writer_define(writer, &(uh_record){UH_RECORD_SITE, .site = counter});
    for (uint32_t track = 1; track <= TRACKS; track++)
        write_track(&m, writer, track);
    assert_int_equal(uh_writer_finish(writer, (struct uh_finish_record){1, m.duration_ns, 0}), 0);
    uh_writer_free(writer);
    return m;
}

static void free_model(model *m)
{
    g_rand_free(m->dice);
    g_array_unref(m->zones);
    uh_buffer_free(&m->file);
}

typedef enum harm {
    INTACT,
    SOME_SUMMARIES_DAMAGED,
    SUMMARIES_REMOVED,
    EVENTS_DAMAGED, /* all of them */
    NONSENSE,       /* with sound checksums */
} harm;

static uh_trace *open_harmed(const model *m, harm what)
{
    uh_buffer file = {};
    uh_put_bytes(&file, m->file.data, UH_FILE_HEADER_SIZE);
    uh_block block = {.offset = UH_FILE_HEADER_SIZE};
    for (; block.offset < m->file.size; block.offset = uh_block_end(&block)) {
        assert_true(uh_block_parse(m->file.data + block.offset, &block));
        if (uh_is_summary(&block) && what == SUMMARIES_REMOVED)
            continue;
        uh_put_bytes(&file, m->file.data + block.offset, UH_BLOCK_HEADER_SIZE + block.size);
        uint8_t *payload = file.data + file.size - block.size;
        if ((uh_is_summary(&block) && what == SOME_SUMMARIES_DAMAGED && roll(m->dice, 2)) ||
            (block.kind == UH_BLOCK_EVENTS && what == EVENTS_DAMAGED))
            file.data[file.size - 1] ^= 1;
        if (uh_is_summary(&block) && what == NONSENSE && block.size > 0) {
            payload[roll(m->dice, block.size)] = (uint8_t)roll(m->dice, 256);
            uh_block_seal(payload - UH_BLOCK_HEADER_SIZE, &block);
        }
    }
    int fd = uh_scratch_file(nullptr);
    assert_int_equal(write(fd, file.data, file.size), file.size);
    uh_buffer_free(&file);
    return uh_trace_open(fd, nullptr);
}

static const void *member(const void *owner, const uh_field *fields, const char *key)
{
    return uh_field_value(owner, uh_field_named(fields, key));
}

static int64_t figure(const void *owner, const uh_field *fields, const char *key)
{
    return *(const int64_t *)member(owner, fields, key);
}

/* The zones of one row that overlap a window. */
static GArray *zones_of_row(const model *m, int64_t track, int64_t depth, uh_window window)
{
    GArray *row = g_array_new(FALSE, FALSE, sizeof(const zone *));
    for (guint i = 0; i < m->zones->len; i++) {
        const zone *z = zone_at(m, i);
        if (z->track == track && z->depth == depth && uh_overlaps(window, z->start_ns, z->end_ns))
            g_array_append_val(row, z);
    }
    return row;
}

static int64_t length_in(const zone *z, uh_window window)
{
    return MIN(z->end_ns, window.to_ns) - MAX(z->start_ns, window.from_ns);
}

/* Checks a span against the zones from `first` on, and returns how many of them it is. */
static guint check_span(const void *span, const uh_field *fields, const zone *const *first,
                        guint left, uh_window window, int64_t cell_ns)
{
    const zone *longest = first[0];
    int64_t busy_ns = 0;
    bool unfinished = false;
    bool clipped = false;
    guint count = 0;
    do {
        const zone *z = first[count++];
        busy_ns += length_in(z, window);
        longest = length_in(z, window) > length_in(longest, window) ? z : longest;
        unfinished |= z->unfinished && z->end_ns < window.to_ns;
        clipped |= z->start_ns < window.from_ns || z->end_ns > window.to_ns;
    } while (count < left && length_in(first[0], window) < cell_ns &&
             MIN(first[count]->end_ns, window.to_ns) / cell_ns ==
                 MIN(first[0]->end_ns, window.to_ns) / cell_ns);

    assert_int_equal(figure(span, fields, "count"), count);
    assert_int_equal(figure(span, fields, "start_ns"), MAX(first[0]->start_ns, window.from_ns));
    assert_int_equal(figure(span, fields, "end_ns"), MIN(first[count - 1]->end_ns, window.to_ns));
    assert_int_equal(figure(span, fields, "busy_ns"), busy_ns);
    assert_int_equal(figure(span, fields, "longest_ns"), length_in(longest, window));
    assert_int_equal(figure(span, fields, "longest_start_ns"),
                     MAX(longest->start_ns, window.from_ns));
    assert_string_equal(member(span, fields, "name"), sites[longest->site].name);
    assert_int_equal(*(const bool *)member(span, fields, "unfinished"), unfinished);
    assert_int_equal(*(const bool *)member(span, fields, "clipped"), clipped);
    return count;
}

/* Returns how many zones the timeline has. */
static int64_t check_rows(const model *m, const void *answer, const uh_request *request)
{
    const uh_field *fields = uh_field_named(uh_query_timeline.fields, "rows")->fields;
    const uh_rows *rows = member(answer, uh_query_timeline.fields, "rows");
    int64_t cell_ns = figure(answer, uh_query_timeline.fields, "cell_ns");
    int64_t pixel_ns = MAX((request->window.to_ns - request->window.from_ns) / request->width, 1);
    assert_true(cell_ns <= pixel_ns && 2 * cell_ns > pixel_ns);

    int64_t total = 0;
    for (size_t i = 0; i < rows->count; i++) {
        const void *row = uh_row_at(rows, i);
        const uh_rows *spans = member(row, fields, "spans");
        int64_t track = figure(row, fields, "track_number") + figure(row, fields, "lane");
        g_autoptr(GArray) zones =
            zones_of_row(m, track, figure(row, fields, "depth"), request->window);
        guint done = 0;
        for (size_t j = 0; j < spans->count; j++) {
            assert_true(done < zones->len);
            done += check_span(uh_row_at(spans, j), uh_field_named(fields, "spans")->fields,
                               &g_array_index(zones, const zone *, done), zones->len - done,
                               request->window, cell_ns);
        }
        assert_true(spans->count <= 4 * (size_t)request->width + 4);
        total += done;
    }
    return total;
}

static void check_timeline(const model *m, uh_trace *trace, const uh_request *request)
{
    int64_t zones = 0;
    int64_t depths = 0;
    for (guint i = 0; i < m->zones->len; i++) {
        const zone *z = zone_at(m, i);
        if (!uh_overlaps(request->window, z->start_ns, z->end_ns))
            continue;
        depths = MAX(depths, z->depth + 1);
        zones +=
            z->depth >= request->first_depth && z->depth - request->first_depth < request->depth;
    }
    g_autoptr(uh_report) report = uh_query_run(&uh_query_timeline, trace, request, nullptr);
    assert_int_equal(check_rows(m, report->answer, request), zones);
    assert_int_equal(figure(report->answer, uh_query_timeline.fields, "depths"), depths);
}

/* Its end is between events, since a block cannot tell that a zone ends just as the next begins. */
static uh_window roll_window(const model *m)
{
    int64_t from_ns = roll(m->dice, 3) ? 5 * roll(m->dice, m->duration_ns / 10) : 0;
    int64_t length_ns = roll(m->dice, 2 * m->duration_ns) >> (roll(m->dice, 3) ? 0 : 8);
    return (uh_window){from_ns, (from_ns + length_ns + 1) | 1};
}

static void timelines_are_exact(void **)
{
    for (guint32 seed = 0; seed < 9; seed++) {
        model m = write_model(seed);
        g_autoptr(uh_trace) trace = open_harmed(&m, (harm)(seed % (SUMMARIES_REMOVED + 1)));
        for (int i = 0; i < 16; i++) {
            uh_request request = uh_request_default();
            request.window = roll_window(&m);
            request.width = 1 + roll(m.dice, (int64_t)2 << roll(m.dice, 11));
            request.first_depth = roll(m.dice, 4) ? 0 : roll(m.dice, 3);
            request.depth = roll(m.dice, 4) ? 60 : roll(m.dice, (int64_t)2 * DEEPEST);
            check_timeline(&m, trace, &request);
        }
        free_model(&m);
    }
}

static int by_start(gconstpointer left, gconstpointer right)
{
    const zone *a = left;
    const zone *b = right;
    if (a->start_ns != b->start_ns)
        return uh_order(a->start_ns, b->start_ns);
    return a->track != b->track ? uh_order(a->track, b->track) : uh_order(a->depth, b->depth);
}

static GArray *naive_frames(const model *m, const uh_request *request, const char *name, bool first)
{
    GArray *frames = g_array_new(FALSE, FALSE, sizeof(zone));
    for (guint i = 0; i < m->zones->len; i++) {
        const zone *z = zone_at(m, i);
        bool qualifies = request->frame_depth >= 0 ? z->depth == request->frame_depth
                         : request->frame          ? !z->in_namesake
                                                   : sites[z->site].kind == UH_SITE_FRAME;
        if (qualifies && (z->track <= LANE) == first && g_strcmp0(sites[z->site].name, name) == 0)
            g_array_append_val(frames, *z);
    }
    g_array_sort(frames, by_start);
    return frames;
}

static void check_frames(const model *m, const uh_series *series, const GArray *frames)
{
    uh_frame_reader reader = {.series = series};
    for (guint step = 0; step < frames->len + 20; step++) {
        size_t number = step < frames->len ? step : (size_t)roll(m->dice, MAX(frames->len, 1));
        const zone *z = &g_array_index(frames, zone, number);
        uh_frame frame = uh_frame_at(&reader, number);
        assert_int_equal(frame.number, number);
        assert_int_equal(frame.start_ns, z->start_ns);
        assert_int_equal(frame.duration_ns, z->end_ns - z->start_ns);
        assert_int_equal(frame.budget_ns, z->budget_ns ? z->budget_ns : UH_ABSENT);
        assert_int_equal(frame.track, z->track);
        assert_int_equal(frame.depth, z->depth);
        assert_int_equal(frame.open, z->unfinished);
    }
    uh_frame_reader_free(&reader);
}

static void check_series(const model *m, uh_trace *trace, const uh_request *request, bool first)
{
    g_autoptr(uh_report) report = uh_report_new();
    const bool tracks[TRACKS + 1] = {false, first, first, !first};
    uh_series series;
    if (!uh_find_series(&(uh_question){trace, request, tracks, report}, &series, nullptr)) {
        assert_non_null(request->frame);
        g_autoptr(GArray) none = naive_frames(m, request, request->frame, first);
        assert_int_equal(none->len, 0);
        return;
    }
    g_autoptr(GArray) frames = naive_frames(m, request, series.name.name, first);
    assert_int_equal(series.count, frames->len);
    check_frames(m, &series, frames);
    for (size_t i = 0; i < series.others.count; i++) {
        const uh_series_name *other = uh_row_at(&series.others, i);
        g_autoptr(GArray) theirs = naive_frames(m, request, other->name, first);
        assert_int_equal(other->frames, theirs->len);
        assert_true(theirs->len <= frames->len);
    }

    size_t first_shown = 0;
    size_t shown = 0;
    for (guint i = 0; i < frames->len; i++) {
        const zone *z = &g_array_index(frames, zone, i);
        if (uh_overlaps(request->window, z->start_ns, z->end_ns)) {
            first_shown = shown ? first_shown : i;
            shown = i + 1 - first_shown;
        }
    }
    assert_int_equal(series.first_shown, first_shown);
    assert_int_equal(series.shown, shown);
}

static void frames_are_exact(void **)
{
    static const struct {
        const char *name;
        int64_t depth;
    } choices[] = {{nullptr, -1}, {"main", -1}, {"draw", -1}, {"a", -1}, {"main", 1}, {nullptr, 1}};
    for (guint32 seed = 0; seed < 9; seed++) {
        model m = write_model(seed);
        g_autoptr(uh_trace) trace = open_harmed(&m, (harm)(seed % (SUMMARIES_REMOVED + 1)));
        for (size_t i = 0; i < 2 * UH_COUNT(choices); i++) {
            uh_request request = uh_request_default();
            request.window = roll_window(&m);
            request.frame = choices[i / 2].name;
            request.frame_depth = choices[i / 2].depth;
            check_series(&m, trace, &request, i % 2);
        }
        free_model(&m);
    }
}

/* Each block of events that is read shows as a gap, since all of them are damaged. */
static void summaries_spare_the_events(void **)
{
    model m = write_model(1);
    uh_request request = uh_request_default();
    request.width = 10;
    const uh_query *const queries[] = {&uh_query_frames, &uh_query_timeline};
    for (size_t i = 0; i < UH_COUNT(queries); i++) {
        g_autoptr(uh_trace) trace = open_harmed(&m, EVENTS_DAMAGED);
        uh_report_free(uh_query_run(queries[i], trace, &request, nullptr));
        assert_in_range(trace->gaps->len, TRACKS, trace->contents.blocks->len / 5);
    }
    free_model(&m);
}

static void nonsense_in_a_summary_is_survived(void **)
{
    model m = write_model(2);
    uh_request request = uh_request_default();
    const uh_query *const queries[] = {&uh_query_frames, &uh_query_timeline, &uh_query_strip,
                                       &uh_query_marks};
    for (request.width = 1; request.width < 60; request.width++) {
        g_autoptr(uh_trace) trace = open_harmed(&m, NONSENSE);
        const uh_query *query = queries[(size_t)request.width % UH_COUNT(queries)];
        g_autoptr(uh_report) report = uh_query_run(query, trace, &request, nullptr);
        assert_non_null(report->answer);
        assert_int_equal(trace->gaps->len, 0);
    }
    free_model(&m);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(timelines_are_exact),
        cmocka_unit_test(frames_are_exact),
        cmocka_unit_test(summaries_spare_the_events),
        cmocka_unit_test(nonsense_in_a_summary_is_survived),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
