/* Random trees of zones go through the writer, in blocks cut at random, and come back through the
 * reader and the queries as arithmetic on the trees says that they should. */
#include "dice.h"

#include "import/import.h"
#include "query/query.h"
#include "reader/codec.h"
#include "writer/packer.h"

#include <unistd.h>

enum {
    SITES = 4,
    TRACKS = 2,
    EVENTS = 120,
    UNIT_NS = 10,
    NONE = -1
};

typedef struct zone {
    int64_t start_ns;
    int64_t end_ns;
    uint32_t site;
    int parent;
} zone;

typedef struct model {
    zone zones[TRACKS * EVENTS];
    int count;
    uh_buffer file;
} model;

static const char *const names[SITES + 1] = {"", "a", "b", "c", "d"};

static int append(void *buffer, uh_span bytes)
{
    uh_put_bytes(buffer, bytes.data, bytes.size);
    return 0;
}

static void write_track(model *m, uh_writer *writer, uint32_t track, GRand *dice)
{
    uh_writer_define(writer, &(uh_record){UH_RECORD_TRACK, .track = {.id = track}});
    uh_packer *packer = uh_packer_new(writer, track, UNIT_NS);
    int64_t now = 0;
    int top = NONE;
    for (int event = 0; event < EVENTS; event++) {
        now += roll(dice, 3);
        if (top != NONE && roll(dice, 20) < 9) {
            uh_packer_end(packer, now, roll(dice, 10) == 0);
            m->zones[top].end_ns = now * UNIT_NS;
            top = m->zones[top].parent;
        } else {
            m->zones[m->count] = (zone){now * UNIT_NS, 0, 1 + (uint32_t)roll(dice, SITES), top};
            top = m->count++;
            uh_packer_begin(packer, now, m->zones[top].site,
                            m->zones[top].site == 1 ? UH_SITE_FRAME : UH_SITE_ZONE);
        }
        if (roll(dice, 10) == 0)
            uh_packer_note(packer, ++now,
                           &(uh_record){UH_NOTE_MESSAGE, .message = {uh_text("hi")}});
        if (roll(dice, 8) == 0)
            uh_packer_flush(packer);
    }
    now += roll(dice, 3);
    for (; top != NONE; top = m->zones[top].parent)
        m->zones[top].end_ns = now * UNIT_NS;
    uh_packer_close(packer, now);
}

static void write_model(model *m, GRand *dice, uh_compressor compressor)
{
    *m = (model){};
    uh_writer *writer = uh_writer_new((uh_sink){append, &m->file}, compressor);
    for (int site = 1; site <= SITES; site++) {
        struct uh_site_record record = {site, site == 1 ? UH_SITE_FRAME : UH_SITE_ZONE,
                                        .name = uh_text(names[site])};
        uh_writer_define(writer, &(uh_record){UH_RECORD_SITE, .site = record});
    }
    for (uint32_t track = 1; track <= TRACKS; track++)
        write_track(m, writer, track, dice);
    assert_int_equal(uh_writer_finish(writer, (struct uh_finish_record){1, 10000, 0}), 0);
    uh_writer_free(writer);
}

static uh_trace *open_bytes(const uint8_t *bytes, size_t size)
{
    int fd = uh_scratch_file(nullptr);
    assert_int_equal(write(fd, bytes, size), size);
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

/* The time of a zone within a window, or NONE if it is outside. */
static int64_t clipped(const zone *z, uh_window window)
{
    bool is_instant = z->start_ns == z->end_ns;
    int64_t ns = MIN(z->end_ns, window.to_ns) - MAX(z->start_ns, window.from_ns);
    return ns > 0 || (is_instant && ns == 0 && z->start_ns < window.to_ns) ? ns : NONE;
}

static void check_timer(const model *m, uh_window window, uint32_t site, const void *row)
{
    int64_t inclusive[TRACKS * EVENTS];
    int64_t exclusive[TRACKS * EVENTS];
    int64_t totals[2] = {0, 0};
    size_t count = 0;
    for (int i = 0; i < m->count; i++) {
        int64_t ns = clipped(&m->zones[i], window);
        if (m->zones[i].site != site || ns == NONE)
            continue;
        inclusive[count] = exclusive[count] = ns;
        for (int child = i; child < m->count; child++)
            exclusive[count] -=
                m->zones[child].parent == i ? MAX(clipped(&m->zones[child], window), 0) : 0;
        int ancestor = m->zones[i].parent;
        while (ancestor != NONE && m->zones[ancestor].site != site)
            ancestor = m->zones[ancestor].parent;
        totals[0] += ancestor == NONE ? ns : 0;
        totals[1] += exclusive[count++];
    }

    const uh_field *fields = uh_field_named(uh_query_stats.fields, "timers")->fields;
    assert_int_equal(row ? figure(row, fields, "count") : 0, count);
    if (count == 0)
        return;
    assert_int_equal(figure(row, fields, "incl_total_ns"), totals[0]);
    assert_int_equal(figure(row, fields, "excl_total_ns"), totals[1]);
    assert_int_equal(figure(row, fields, "incl_median_ns"), sorted_median(inclusive, count));
    assert_int_equal(figure(row, fields, "excl_median_ns"), sorted_median(exclusive, count));
    assert_int_equal(figure(row, fields, "incl_max_ns"), inclusive[count - 1]);
    assert_int_equal(figure(row, fields, "excl_min_ns"), exclusive[0]);
}

static void check_stats(const model *m, uh_trace *trace, uh_window window)
{
    uh_request request = uh_request_default();
    request.window = window;
    g_autoptr(uh_report) report = uh_query_run(&uh_query_stats, trace, &request, nullptr);
    const uh_field *timers = uh_field_named(uh_query_stats.fields, "timers");
    const uh_rows *rows = uh_field_in(report->answer, timers);
    for (uint32_t site = 1; site <= SITES; site++) {
        size_t i = 0;
        while (i < rows->count &&
               strcmp(member(uh_row_at(rows, i), timers->fields, "name"), names[site]) != 0)
            i++;
        check_timer(m, window, site, i < rows->count ? uh_row_at(rows, i) : nullptr);
    }
}

static void statistics_of_any_window_are_exact(void **)
{
    uh_compressor compressor = uh_compressor_new();
    for (guint32 seed = 0; seed < 150; seed += STRIDE) {
        g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
        model m;
        write_model(&m, dice, compressor);
        g_autoptr(uh_trace) trace = open_bytes(m.file.data, m.file.size);
        check_stats(&m, trace, UH_ALL_TIME);
        for (int i = 0; i < 12; i++) {
            int64_t from_ns = 5 * roll(dice, 280);
            check_stats(&m, trace, (uh_window){from_ns, from_ns + 5 + 5 * roll(dice, 200)});
        }
        uh_buffer_free(&m.file);
    }
    uh_compressor_free(compressor);
}

/* Runs every query, and returns the zones that `stats` finds. */
static int64_t ask_everything(uh_trace *trace)
{
    uh_request request = uh_request_default();
    int64_t zones = 0;
    for (const uh_query *const *query = uh_queries; *query; query++) {
        g_autoptr(uh_report) report = uh_query_run(*query, trace, &request, nullptr);
        if (*query == &uh_query_stats)
            zones = figure(report->answer, uh_query_stats.fields, "zones");
    }
    return zones;
}

static void a_file_cut_at_any_byte_opens(void **)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    model m;
    write_model(&m, dice, (uh_compressor){});
    int64_t zones = 0;
    for (size_t size = 1 + (m.file.size - 1) % STRIDE; size <= m.file.size; size += STRIDE) {
        assert_true(uh_trace_recognise((uh_span){m.file.data, size}));
        g_autoptr(uh_trace) trace = open_bytes(m.file.data, size);
        int64_t found = ask_everything(trace);
        assert_true(found >= zones);
        assert_int_equal(uh_trace_complete(trace), size == m.file.size);
        zones = found;
    }
    assert_int_equal(zones, m.count);
    uh_buffer_free(&m.file);
}

static void damage_to_any_byte_is_noticed(void **)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(2);
    model m;
    write_model(&m, dice, (uh_compressor){});
    for (size_t offset = 0; offset < m.file.size; offset += STRIDE) {
        m.file.data[offset] ^= 1;
        g_autoptr(uh_trace) trace = open_bytes(m.file.data, m.file.size);
        assert_in_range(ask_everything(trace), (uint64_t)m.count - EVENTS / 4, (uint64_t)m.count);
        assert_false(uh_trace_complete(trace));
        m.file.data[offset] ^= 1;
    }
    uh_buffer_free(&m.file);
}

/* With sound checksums over senseless content, as a faulty writer would leave it. */
static void nonsense_in_a_block_is_survived(void **)
{
    unsigned refused = 0;
    for (guint32 seed = 0; seed < 1500; seed += STRIDE) {
        g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
        model m;
        write_model(&m, dice, (uh_compressor){});
        uh_block block = {.offset = UH_FILE_HEADER_SIZE};
        for (; block.offset < m.file.size; block.offset = uh_block_end(&block)) {
            uint8_t *bytes = m.file.data + block.offset;
            assert_true(uh_block_parse(bytes, &block));
            if (roll(dice, 4) == 0)
                bytes[UH_BLOCK_HEADER_SIZE + roll(dice, block.size)] = (uint8_t)roll(dice, 256);
            uh_block_seal(bytes, &block);
        }
        g_autoptr(uh_trace) trace = open_bytes(m.file.data, m.file.size);
        ask_everything(trace);
        refused += !uh_trace_complete(trace);
        uh_buffer_free(&m.file);
    }
    assert_true(refused * STRIDE > 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(statistics_of_any_window_are_exact),
        cmocka_unit_test(a_file_cut_at_any_byte_opens),
        cmocka_unit_test(damage_to_any_byte_is_noticed),
        cmocka_unit_test(nonsense_in_a_block_is_survived),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
