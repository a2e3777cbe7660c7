/* random_trace SEED FILE: writes frames, zones, metadata, counters and messages at random. Its
 * blocks are mostly tiny, so that a few thousand events weigh enough for levels of summaries. */
#include "writer/packer.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    UNIT_NS = 10,
    DEEPEST = 5,
};

/* The last two have ids that a sketch cannot tell apart. */
enum site {
    RUN = 1,
    MAIN,
    INNER,
    COMMON,
    OTHER,
    LEVEL,
    LEVEL_AGAIN,
    WILD,
    ONCE,
    RARE,
    SELDOM = RARE + 256,
};

static const struct uh_site_record sites[] = {
    {.id = RUN},
    {.id = MAIN, .kind = UH_SITE_FRAME, .line = 7},
    {.id = INNER, .kind = UH_SITE_FRAME},
    {.id = COMMON},
    {.id = OTHER},
    {.id = LEVEL, .kind = UH_SITE_COUNTER},
    {.id = LEVEL_AGAIN, .kind = UH_SITE_COUNTER},
    {.id = WILD, .kind = UH_SITE_COUNTER},
    {.id = ONCE, .kind = UH_SITE_COUNTER},
    {.id = RARE},
    {.id = SELDOM},
};
static const char *const names[] = {"run",   "main", "inner", "common", "other", "level",
                                    "level", "wild", "once",  "rare",   "seldom"};

static uh_packer *packer;
static int64_t now;
static int flushing; /* one event in this many ends a block, or none */

static int roll(int limit)
{
    return (int)(lrand48() % limit);
}

static void pass_time(void)
{
    now += roll(2000) ? roll(4) : roll(5000);
    if (flushing && roll(flushing) == 0)
        uh_packer_flush(packer);
}

static uh_record wild_sample(void)
{
    static const double values[] = {NAN, INFINITY, -INFINITY, 0x1.8p62, -0x1p63, 0x1p62, 1.5e308};
    return uh_counter_note(WILD, roll(8) ? roll(4000) / 8.0 - 200 : values[roll(UH_COUNT(values))]);
}

static void add_note(void)
{
    char text[400];
    int size = snprintf(text, sizeof text, "%*d \xc3\xa9", roll(50) ? 0 : 252 + roll(4), roll(999));
    uh_span span = {(const uint8_t *)text, (size_t)size};
    uh_record note = uh_counter_note(roll(2) ? LEVEL : LEVEL_AGAIN, roll(1000));
    int choice = roll(40);
    if (choice < 12)
        note = wild_sample();
    else if (choice < 15)
        note = (uh_record){roll(8) ? UH_NOTE_MESSAGE : UH_NOTE_BOOKMARK, .message = {span}};
    else if (choice < 18)
        note = (uh_record){UH_NOTE_ARGUMENT,
                           .argument = {uh_text(roll(2) ? "x" : "y"), .number = roll(99)}};
    uh_packer_note(packer, now, &note);
}

static void add_zone(uint32_t site, int depth, bool is_bare)
{
    bool is_frame = site == MAIN || site == INNER;
    uh_packer_begin(packer, now, site, is_frame ? UH_SITE_FRAME : UH_SITE_ZONE);
    if (is_frame && roll(4))
        uh_packer_note(packer, now, &(uh_record){UH_NOTE_BUDGET, .budget = {100 + roll(2) * 50}});
    for (pass_time(); !is_bare && depth < DEEPEST && roll(4 + depth) < 3; pass_time()) {
        uint32_t child = roll(2) ? COMMON : OTHER;
        if (roll(3))
            add_note();
        else if (roll(300) == 0)
            add_zone(roll(2) ? RARE : SELDOM, depth + 1, true);
        else
            add_zone(roll(5) || depth > 1 ? child : INNER, depth + 1, false);
    }
    uh_packer_end(packer, now, roll(500) == 0);
}

/* Past the middle, frames are too many for a list. After those, two may start at the same time.
 * The last is left open. */
static int64_t write_track(uh_writer *writer, struct uh_track_record track, int frames)
{
    uh_writer_define(writer, &(uh_record){UH_RECORD_TRACK, .track = track});
    packer = uh_packer_new(writer, (uint32_t)track.id, UNIT_NS);
    now = roll(100);
    uh_packer_begin(packer, now, RUN, UH_SITE_ZONE);
    uh_packer_note(packer, now, &(uh_record){UH_NOTE_ARGUMENT, .argument.key = uh_text("first")});
    uh_record once = uh_counter_note(ONCE, (double)track.id);
    uh_packer_note(packer, now, &once);
    for (int frame = 0; frame < frames; frame++) {
        bool is_bare = frame > frames / 2 && frame < frames / 6 * 5;
        flushing = is_bare ? 0 : 4;
        add_zone(MAIN, 1, is_bare);
        now += frame < frames / 6 * 5;
        pass_time();
    }
    uh_packer_begin(packer, now, MAIN, UH_SITE_FRAME);
    uh_packer_close(packer, now += 300);
    return now * UNIT_NS;
}

static int append(void *file, uh_span bytes)
{
    return fwrite(bytes.data, 1, bytes.size, file) != bytes.size;
}

int main(int argc, char **argv)
{
    FILE *file = argc == 3 ? fopen(argv[2], "wb") : NULL;
    if (!file)
        return EXIT_FAILURE;
    srand48((int)strtol(argv[1], NULL, 10));
    uh_writer *writer = uh_writer_new((uh_sink){append, file}, (uh_compressor){0});
    for (size_t i = 0; i < UH_COUNT(sites); i++) {
        uh_record site = {UH_RECORD_SITE, .site = sites[i]};
        site.site.name = uh_text(names[i]);
        site.site.file = uh_text(sites[i].line ? "game.c" : "");
        uh_writer_define(writer, &site);
    }
    int64_t end_ns = write_track(writer, (struct uh_track_record){.id = 1}, 24000);
    end_ns = uh_max(end_ns, write_track(writer, (struct uh_track_record){.id = 2}, 2400));
    end_ns =
        uh_max(end_ns, write_track(writer, (struct uh_track_record){.id = 3, .lane_of = 2}, 1800));
    int error = uh_writer_finish(writer, (struct uh_finish_record){1, end_ns, 0});
    uh_writer_free(writer);
    return fclose(file) != 0 || error != 0;
}
