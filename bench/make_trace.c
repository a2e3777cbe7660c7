/* Writes a trace of about so many zones, and prints as JSON the facts to check answers against.
 *
 *     bench-make-trace game|span|frames ZONES FILE
 *     bench-make-trace names|depth|tracks ZONES FILE HOW_MANY
 *
 * Every shape has marked frames with a budget, a counter, and up to 100 spikes with a message each.
 */
#include "random.h"
#include "shapes.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

enum {
    FEWEST_FRAMES = 10, /* enough to tell a spike from the rest */
    MOST_SPIKES = 100,
    FRAMES_A_SPIKE = 100,
    SPIKE_NS = 50000000,
    SAMPLE_PERIOD_NS = 1000000,
    SECOND_NS = 1000000000,
    GLIMPSE_FRAMES = 4,
    MAIN_TRACK = 1,
};

/* Whole frames from a third of the way in, until it has enough of either frames or time. */
typedef struct excerpt {
    const char *name;
    int64_t most_frames;
    int64_t most_ns;
    int64_t from_ns;
    int64_t to_ns;
    int64_t frames;
    int64_t zones;
} excerpt;

typedef struct film {
    const shape *shape;
    stage stage;
    uint32_t frame_site;
    uint32_t spike_site;
    uint32_t counter_site;
    uint32_t span_site;

    int64_t frames;
    int64_t spikes;
    int64_t spikes_played;
    int64_t samples;
    int64_t next_sample_ns;
    excerpt excerpts[3];
} film;

static int64_t frame_of_spike(const film *self, int64_t spike)
{
    return (2 * spike + 1) * self->frames / (2 * self->spikes);
}

static void play_spike(film *self)
{
    pen *p = self->stage.pen;
    pen_begin(p, self->spike_site);
    pen_message(p, "the heap is full");
    p->now_ns += SPIKE_NS;
    pen_end(p);
    self->spikes_played++;
}

static void sample_counter(film *self)
{
    pen *p = self->stage.pen;
    pen_note(p, uh_counter_note(self->counter_site, 500 + random_below(&self->stage.random, 100)));
    self->samples++;
    self->next_sample_ns = p->now_ns + SAMPLE_PERIOD_NS;
}

/* Leaves the time at the start of the next frame, which is after all the work of this one. */
static void play_frame(film *self, int64_t frame)
{
    pen *p = self->stage.pen;
    int64_t start_ns = p->now_ns;
    int64_t next_ns = start_ns + self->shape->period_ns;
    self->stage.pace = 92 + random_below(&self->stage.random, 17);
    for (uint32_t worker = 1; worker <= self->stage.workers; worker++) {
        pen_move_to(p, MAIN_TRACK + worker);
        self->shape->work(&self->stage);
        next_ns = uh_max(next_ns, p->now_ns + PEN_UNIT_NS);
        p->now_ns = start_ns;
    }

    pen_move_to(p, MAIN_TRACK);
    pen_begin_frame(p, self->frame_site, self->shape->period_ns);
    if (start_ns >= self->next_sample_ns)
        sample_counter(self);
    self->shape->play(&self->stage);
    if (frame == frame_of_spike(self, self->spikes_played))
        play_spike(self);
    pen_end(p);
    p->now_ns = uh_max(next_ns, p->now_ns + PEN_UNIT_NS) / PEN_UNIT_NS * PEN_UNIT_NS;
}

static void extend(excerpt *self, int64_t start_ns, int64_t end_ns, int64_t zones)
{
    if (self->frames == self->most_frames || self->to_ns - self->from_ns >= self->most_ns)
        return;
    if (self->frames++ == 0)
        self->from_ns = start_ns;
    self->to_ns = end_ns;
    self->zones += zones;
}

static void play(film *self)
{
    pen *p = self->stage.pen;
    pen_add_track(p, "main");
    self->frame_site = pen_add_site(p, "frame", UH_SITE_FRAME);
    self->spike_site = pen_add_site(p, "collect garbage", UH_SITE_ZONE);
    self->counter_site = pen_add_site(p, "entities", UH_SITE_COUNTER);
    self->span_site = pen_add_site(p, "run", UH_SITE_ZONE);
    self->stage.site = self->span_site + 1;
    if (self->shape->prepare)
        self->shape->prepare(&self->stage);

    pen_move_to(p, MAIN_TRACK);
    if (self->shape->spanned)
        pen_begin(p, self->span_site);
    for (int64_t frame = 0; frame < self->frames; frame++) {
        int64_t start_ns = p->now_ns;
        int64_t zones_before = p->zones;
        play_frame(self, frame);
        for (size_t i = 0; frame >= self->frames / 3 && i < UH_COUNT(self->excerpts); i++)
            extend(&self->excerpts[i], start_ns, p->now_ns, p->zones - zones_before);
    }
    if (self->shape->spanned)
        pen_end(p);
}

static void print_facts(const film *self)
{
    const pen *p = self->stage.pen;
    printf("{\"zones\": %" PRId64 ", \"frames\": %" PRId64 ", \"tracks\": %u, \"samples\": %" PRId64
           ", \"duration_ns\": %" PRId64 ", \"busy_ns\": %" PRId64,
           p->zones, self->frames, self->stage.workers + 1, self->samples, p->now_ns, p->busy_ns);
    printf(", \"timer\": \"%s\", \"timer_calls\": %" PRId64, self->shape->timer,
           pen_calls_of(p, self->shape->timer));
    fputs(", \"excerpts\": {", stdout);
    for (size_t i = 0; i < UH_COUNT(self->excerpts); i++) {
        const excerpt *e = &self->excerpts[i];
        printf("%s\"%s\": {\"from_ns\": %" PRId64 ", \"to_ns\": %" PRId64 ", \"frames\": %" PRId64
               ", \"zones\": %" PRId64 "}",
               i ? ", " : "", e->name, e->from_ns, e->to_ns, e->frames,
               e->zones + self->shape->spanned);
    }
    fputs("}, \"spikes\": [", stdout);
    for (int64_t spike = 0; spike < self->spikes; spike++)
        printf("%s%" PRId64, spike ? ", " : "", frame_of_spike(self, spike));
    puts("]}");
}

int main(int argc, char **argv)
{
    film self = {.shape = argc == 4 || argc == 5 ? shape_named(argv[1]) : nullptr};
    gint64 zones = 0;
    guint64 size = 2;
    if (!self.shape ||
        !g_ascii_string_to_signed(argv[2], 10, 1, INT64_C(1) << 40, &zones, nullptr) ||
        (argc == 5 &&
         !g_ascii_string_to_unsigned(argv[4], 10, 2, UH_MAX_DEPTH / 2, &size, nullptr))) {
        fputs("usage: bench-make-trace game|span|frames ZONES FILE\n"
              "       bench-make-trace names|depth|tracks ZONES FILE HOW_MANY\n",
              stderr);
        return EXIT_FAILURE;
    }
    FILE *file = fopen(argv[3], "wb");
    if (!file) {
        perror(argv[3]);
        return EXIT_FAILURE;
    }

    self.stage = (stage){.pen = pen_new(fileno(file)), .random = 1, .size = (uint32_t)size};
    self.frames = uh_max(zones / self.shape->frame_zones, FEWEST_FRAMES);
    self.spikes = CLAMP(self.frames / FRAMES_A_SPIKE, 1, MOST_SPIKES);
    self.excerpts[0] = (excerpt){"tenth", self.frames / 10, .most_ns = INT64_MAX};
    self.excerpts[1] = (excerpt){"second", INT64_MAX, .most_ns = SECOND_NS};
    self.excerpts[2] = (excerpt){"glimpse", GLIMPSE_FRAMES, .most_ns = INT64_MAX};
    play(&self);
    print_facts(&self);
    int error = pen_finish(self.stage.pen);
    if (fclose(file) != 0 && !error)
        error = errno;
    if (error) {
        fprintf(stderr, "%s: %s\n", argv[3], strerror(error));
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
