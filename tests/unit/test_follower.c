/* A file that is followed as it grows by random pieces is, at each step, the trace that opening it
 * anew would give. And a query that is cancelled at any point ends, and spoils no other. */
#include "dice.h"

#include "export/report_writer.h"
#include "export/spelling.h"
#include "reader/follower.h"
#include "writer/packer.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    TRACKS = 3,
    FRAME_SITE = 1,
    COUNTER_SITE = 2,
    FIRST_ZONE_SITE = 3,
    FRAMES_PER_NEW_SITE = 100,
    UNIT_NS = 1000,
    FRAME_UNITS = 10000,
};

static int append(void *buffer, uh_span bytes)
{
    uh_put_bytes(buffer, bytes.data, bytes.size);
    return 0;
}

static void define_site(uh_writer *writer, int64_t id, uh_site_kind kind)
{
    g_autofree char *name = g_strdup_printf("site %d", (int)id);
    uh_writer_define(writer,
                     &(uh_record){UH_RECORD_SITE, .site = {id, kind, .name = uh_text(name)}});
}

/* Definitions that replace earlier ones, or add to them. */
static void redefine(uh_writer *writer, GRand *dice)
{
    g_autofree char *text = g_strdup_printf("%d", (int)roll(dice, 4));
    const uh_record records[] = {
        {UH_RECORD_TRACK, .track = {1 + roll(dice, TRACKS), .name = uh_text(text)}},
        {UH_RECORD_LABEL, .label = {uh_text(text), uh_text(roll(dice, 2) ? "on" : "off")}},
        {UH_RECORD_TALLY, .tally = {roll(dice, 3), FRAME_SITE, 1 + roll(dice, 9)}},
    };
    uh_writer_define(writer, &records[roll(dice, UH_COUNT(records))]);
}

static void write_frame(uh_packer *packer, int frame, bool marked, GRand *dice)
{
    int64_t now = (int64_t)frame * FRAME_UNITS;
    uh_packer_begin(packer, now, marked ? FRAME_SITE : FIRST_ZONE_SITE,
                    marked ? UH_SITE_FRAME : UH_SITE_ZONE);
    uh_packer_note(packer, now, &(uh_record){UH_NOTE_COUNTER, .counter = {COUNTER_SITE, 0, frame}});
    for (int zone = 0; zone < 6; zone++) {
        int64_t site = FIRST_ZONE_SITE + roll(dice, 1 + frame / FRAMES_PER_NEW_SITE);
        uh_packer_begin(packer, now, (uint32_t)site, UH_SITE_ZONE);
        uh_packer_note(packer, now,
                       &(uh_record){UH_NOTE_ARGUMENT, .argument = {uh_text("n"), .number = zone}});
        if (roll(dice, 6) == 0)
            uh_packer_flush(packer);
        now += roll(dice, 200) == 0 ? 1500 : 10 + roll(dice, 5);
        uh_packer_end(packer, now, false);
    }
    uh_packer_note(packer, now, &(uh_record){UH_NOTE_MESSAGE, .message = {uh_text("done")}});
    uh_packer_end(packer, now, false);
}

static uh_buffer write_trace(int frames, GRand *dice)
{
    uh_buffer file = {};
    uh_writer *writer = uh_writer_new((uh_sink){append, &file}, (uh_compressor){});
    define_site(writer, FRAME_SITE, UH_SITE_FRAME);
    define_site(writer, COUNTER_SITE, UH_SITE_COUNTER);
    uh_packer *packers[TRACKS];
    for (uint32_t i = 0; i < TRACKS; i++) {
        uh_writer_define(writer, &(uh_record){UH_RECORD_TRACK, .track = {.id = i + 1}});
        packers[i] = uh_packer_new(writer, i + 1, UNIT_NS);
    }
    for (int frame = 0; frame < frames; frame++) {
        if (frame % FRAMES_PER_NEW_SITE == 0)
            define_site(writer, FIRST_ZONE_SITE + frame / FRAMES_PER_NEW_SITE, UH_SITE_ZONE);
        if (roll(dice, 20) == 0)
            redefine(writer, dice);
        for (int i = 0; i < TRACKS && i * frames <= frame * TRACKS; i++)
            write_frame(packers[i], frame, i == 0, dice);
    }
    int64_t end = (int64_t)frames * FRAME_UNITS;
    for (int i = 0; i < TRACKS; i++)
        uh_packer_close(packers[i], end);
    assert_int_equal(uh_writer_finish(writer, (struct uh_finish_record){1, end * UNIT_NS, 0}), 0);
    uh_writer_free(writer);
    return file;
}

/* All that a query could learn of a trace without reading it. */
static char *describe(const uh_trace *trace)
{
    GString *out = g_string_new(nullptr);
    g_string_printf(out, "%ld ns, %u gaps\n", (long)trace->duration_ns, trace->gaps->len);
    for (guint i = 0; i < trace->sites->len; i++)
        g_string_append_printf(out, "%s\n", uh_site_at(trace, i)->name);
    for (guint i = 0; i < trace->labels->len; i++) {
        const uh_trace_label *label = &g_array_index(trace->labels, uh_trace_label, i);
        g_string_append_printf(out, "%s=%s\n", label->key, label->value);
    }
    for (guint i = 0; i < trace->tallies->len; i++)
        uh_append_thousandths(out, g_array_index(trace->tallies, uh_tally, i).amount);
    for (guint id = 0; id < trace->tracks->len; id++) {
        const uh_track *track = uh_track_at(trace, id);
        uh_append(out, track->name);
        for (size_t i = 0; i < track->block_count; i++)
            uh_append_integer(out, -(int64_t)track->blocks[i].offset);
        for (size_t i = 0; i < track->summarised_count; i++) {
            const uh_run *run = &track->summarised[i];
            g_string_append_printf(out, " %td-%td@%lu", run->first - track->blocks,
                                   run->end - track->blocks, (unsigned long)run->summary->offset);
        }
    }
    return g_string_free(out, FALSE);
}

typedef struct growth {
    uh_buffer bytes;
    size_t written;
    int fd; /* the writer's */
    char *path;
    uh_follower *follower;
} growth;

static uh_trace *open_anew(const growth *g)
{
    return uh_trace_open(open(g->path, O_RDONLY), nullptr);
}

static void grow_to(growth *g, size_t size)
{
    assert_int_equal(write(g->fd, g->bytes.data + g->written, size - g->written),
                     size - g->written);
    g->written = size;
}

static growth begin(uh_buffer bytes, size_t size)
{
    growth g = {.bytes = bytes};
    g.fd = g_file_open_tmp(nullptr, &g.path, nullptr);
    grow_to(&g, size);
    g.follower = uh_follow(open_anew(&g));
    return g;
}

static void end(growth *g)
{
    uh_follower_free(g->follower);
    close(g->fd);
    unlink(g->path);
    g_free(g->path);
    uh_buffer_free(&g->bytes);
}

static void each_state_is_as_if_opened_and_stays_so(void **)
{
    for (guint32 seed = 0; seed < 6; seed++) {
        g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
        uh_buffer bytes = write_trace(3000, dice);
        growth g = begin(bytes, 1 + (size_t)roll(dice, seed % 2 ? 40 : (int64_t)bytes.size / 2));
        g_autoptr(GPtrArray) states =
            g_ptr_array_new_with_free_func((GDestroyNotify)uh_trace_close);
        g_autoptr(GPtrArray) expected = g_ptr_array_new_with_free_func(g_free);
        while (g.written < bytes.size) {
            size_t piece = 1 + (size_t)roll(dice, roll(dice, 2) ? 60 : (int64_t)bytes.size / 15);
            grow_to(&g, MIN(g.written + piece, bytes.size));
            uh_trace *trace = uh_follower_poll(g.follower);
            g_autoptr(uh_trace) opened = open_anew(&g);
            g_ptr_array_add(states, trace ? trace : uh_trace_copy(states->pdata[states->len - 1]));
            g_ptr_array_add(expected, describe(opened));
            assert_null(uh_follower_poll(g.follower));
        }
        end(&g);

        for (guint i = 0; i < states->len; i++) {
            const uh_trace *trace = g_ptr_array_index(states, i);
            g_autofree char *found = describe(trace);
            assert_string_equal(found, g_ptr_array_index(expected, i));
            assert_int_equal(trace->contents.holes->len, 0);
            assert_int_equal(trace->growing, i + 1 < states->len);
            assert_int_equal(uh_trace_complete(trace), i + 1 == states->len);
        }
    }
}

static void a_cut_block_is_damage_once_the_writer_has_gone(void **)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    uh_buffer bytes = write_trace(10, dice);
    growth g = begin(bytes, bytes.size - 1);
    g_autoptr(uh_trace) before = uh_follower_poll(g.follower);
    close(g_steal_fd(&g.fd));
    g_autoptr(uh_trace) after = uh_follower_poll(g.follower);
    assert_true(before->growing && before->contents.holes->len == 0);
    assert_true(!after->growing && after->contents.holes->len == 1);
    assert_null(uh_follower_poll(g.follower));
    end(&g);
}

static size_t count_blocks(const uh_trace *trace)
{
    size_t count = 0;
    for (guint id = 0; id < trace->tracks->len; id++)
        count += uh_track_at(trace, id)->block_count;
    return count;
}

static void damage_costs_one_block_and_is_told(void **)
{
    for (guint32 seed = 0; seed < 40; seed++) {
        g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
        uh_buffer bytes = write_trace(30, dice);
        size_t most = bytes.size - UH_END_BLOCK_SIZE;
        growth sound = begin(bytes, bytes.size);
        g_autoptr(uh_trace) whole = uh_follower_poll(sound.follower);

        bytes.data[UH_FILE_HEADER_SIZE + roll(dice, (int64_t)most / 2)] ^= 1;
        growth g = begin(bytes, UH_FILE_HEADER_SIZE);
        g_autoptr(uh_trace) trace = uh_follower_poll(g.follower);
        while (g.written < most) {
            size_t piece = 1 + (size_t)roll(dice, 300);
            grow_to(&g, MIN(g.written + piece, most));
            uh_trace *next = uh_follower_poll(g.follower);
            if (next) {
                g_clear_pointer(&trace, uh_trace_close);
                trace = next;
            }
        }
        assert_true(trace->growing);
        assert_int_equal(trace->contents.holes->len, 1);
        assert_in_range(count_blocks(trace), count_blocks(whole) - 1, count_blocks(whole));
        sound.bytes = (uh_buffer){};
        end(&sound);
        end(&g);
    }
}

typedef struct fuse {
    uh_trace *trace;
    atomic_int steps; /* of scans, until it cancels */
} fuse;

static void burn(void *context, double)
{
    fuse *f = context;
    if (atomic_fetch_sub(&f->steps, 1) == 1)
        uh_trace_cancel(f->trace);
}

/* Answers on a copy, with those of the settings that the query takes. Returns the steps taken. */
static int ask(const uh_query *query, const uh_trace *trace, const char *const *const *settings,
               int steps, uh_buffer *json)
{
    uh_request request = uh_request_default();
    for (const uh_parameter *const *parameter = query->parameters; *parameter; parameter++) {
        for (const char *const *const *setting = settings; *setting; setting++) {
            if (strcmp(**setting, (*parameter)->name) == 0)
                assert_true(uh_request_set(&request, *parameter, *setting + 1, nullptr));
        }
    }
    g_autoptr(uh_trace) copy = uh_trace_copy(trace);
    fuse f = {copy, steps};
    copy->watcher = (uh_watcher){burn, &f};
    if (steps == 0)
        uh_trace_cancel(copy);
    g_autoptr(GError) error = nullptr;
    g_autoptr(uh_report) report = uh_query_run(query, copy, &request, &error);
    uh_outlet outlet;
    uh_outlet_init(&outlet, (uh_sink){append, json}, false, false);
    json->size = 0;
    if (!error)
        uh_write_json(query, report, -1, &outlet);
    uh_outlet_finish(&outlet);
    uh_outlet_clear(&outlet);
    assert_int_equal(copy->contents.holes->len, 0);
    return steps - atomic_load(&f.steps);
}

#define SET(name, value) ((const char *const[]){name, value, nullptr})
#define SETTINGS(...) ((const char *const *const[]){__VA_ARGS__, nullptr})

static void a_query_may_be_cancelled_at_any_point(void **)
{
    const char *const *const *variants[] = {
        SETTINGS(SET("timer", "site 3"), SET("track", "1"), SET("at", "50005us")),
        SETTINGS(SET("frame", "site 1"), SET("frame-depth", "0"), SET("by", "frame")),
        SETTINGS(SET("counter", "site 2"), SET("by", "frame"), SET("where", "n>2")),
        SETTINGS(SET("from", "300ms"), SET("to", "1200ms"), SET("by", "n"), SET("index", "50")),
        SETTINGS(SET("counter", "site 2"), SET("sort", "time"), SET("width", "20")),
    };
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    uh_buffer bytes = write_trace(150, dice);
    growth g = begin(bytes, bytes.size);
    g_autoptr(uh_trace) trace = uh_follower_poll(g.follower);
    uh_buffer first = {};
    uh_buffer later = {};
    for (const uh_query *const *query = uh_queries; *query; query++) {
        for (size_t i = 0; i < UH_COUNT(variants); i++) {
            int steps = ask(*query, trace, variants[i], INT_MAX, &first);
            for (int step = 0; step <= steps; step += 1 + (int)roll(dice, 1 + steps / 12))
                ask(*query, trace, variants[i], step, &later);
            ask(*query, trace, variants[i], INT_MAX, &later);
            assert_int_equal(later.size, first.size);
            assert_memory_equal(later.data, first.data, first.size);
        }
    }
    uh_buffer_free(&first);
    uh_buffer_free(&later);
    end(&g);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_state_is_as_if_opened_and_stays_so),
        cmocka_unit_test(a_cut_block_is_damage_once_the_writer_has_gone),
        cmocka_unit_test(damage_costs_one_block_and_is_told),
        cmocka_unit_test(a_query_may_be_cancelled_at_any_point),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
