#include "shapes.h"

#include "random.h"

enum {
    FRAME_ZONES = 10000,
    PERIOD_NS = 16666670,
    STEP_NS = 400,
    GAME_WORKERS = 3,
    NAMES_IN_GROUP = 100,
};

/* A node of a call tree. Those below it follow it, with a greater depth. */
typedef struct routine {
    int depth;
    const char *name;
    uint32_t calls_in_100; /* calls of its parent, on average */
    uint32_t cost_ns;
} routine;

/* The main thread's roots come first. With the workers' jobs they make about FRAME_ZONES. */
static const routine game[] = {
    {0, "input", 100, 40000},       {0, "update", 100, 20000},      {1, "ai", 100, 9000},
    {2, "think", 20000, 500},       {3, "perceive", 100, 900},      {3, "choose goal", 100, 300},
    {4, "evaluate", 150, 400},      {5, "read state", 100, 150},    {3, "find path", 12, 6000},
    {4, "allocate", 200, 120},      {3, "steer", 100, 500},         {1, "physics", 100, 15000},
    {2, "substep", 200, 8000},      {3, "move body", 20000, 300},   {4, "find pairs", 100, 700},
    {4, "collide", 50, 900},        {5, "solve contact", 150, 600}, {4, "integrate", 100, 200},
    {1, "scripts", 100, 6000},      {2, "run script", 15000, 400},  {3, "evaluate", 100, 500},
    {4, "read state", 100, 150},    {4, "evaluate", 120, 500},      {5, "allocate", 40, 120},
    {5, "evaluate", 30, 500},       {3, "write state", 100, 250},   {0, "render", 100, 30000},
    {1, "cull", 100, 400000},       {1, "draw", 57500, 300},        {2, "pick detail", 100, 150},
    {2, "bind material", 12, 2500}, {2, "set uniforms", 100, 350},  {2, "submit", 100, 800},
    {0, "present", 100, 300000},    {0, "job", 100, 500},           {1, "animate", 100, 400},
    {2, "sample clip", 100, 700},   {3, "evaluate", 200, 300},      {2, "blend poses", 25, 1200},
    {2, "skin", 100, 2500},         {1, "mix voice", 50, 300},      {2, "decode", 100, 1500},
    {2, "resample", 100, 900},
};

enum {
    JOB = 34,          /* the index of the workers' root */
    FRAME_JOBS = 1482, /* that make FRAME_ZONES alone */
    WORKER_JOBS = 156,
};

/* From half of the cost to one and a half times it, at the frame's pace. */
static void spend(stage *self, uint32_t cost_ns)
{
    uint32_t noisy_ns = cost_ns / 2 + random_below(&self->random, cost_ns);
    self->pen->now_ns += (int64_t)noisy_ns * self->pace / 100;
}

static void play_leaf(stage *self, uint32_t site)
{
    pen_begin(self->pen, site);
    spend(self, STEP_NS);
    pen_end(self->pen);
    spend(self, STEP_NS / 8);
}

/* Plays the routines from `first` up to `end` that are as deep as the first, and theirs in turn. */
static void play_routines(stage *self, size_t first, size_t end)
{
    for (size_t at = first, next; at < end; at = next) {
        for (next = at + 1; next < end && game[next].depth > game[at].depth;)
            next++;
        uint32_t calls = (game[at].calls_in_100 + random_below(&self->random, 100)) / 100;
        for (; calls > 0; calls--) {
            spend(self, STEP_NS / 8);
            pen_begin(self->pen, self->site + (uint32_t)at);
            spend(self, game[at].cost_ns);
            play_routines(self, at + 1, next);
            pen_end(self->pen);
        }
    }
}

static void prepare_routines(stage *self, uint32_t workers)
{
    for (size_t i = 0; i < UH_COUNT(game); i++)
        pen_add_site(self->pen, game[i].name, UH_SITE_ZONE);
    for (self->workers = 0; self->workers < workers; self->workers++) {
        g_autofree char *name = g_strdup_printf("worker %u", self->workers + 1);
        pen_add_track(self->pen, name);
    }
}

static void prepare_game(stage *self)
{
    prepare_routines(self, GAME_WORKERS);
}

static void play_game(stage *self)
{
    play_routines(self, 0, JOB);
}

static void run_job(stage *self)
{
    play_routines(self, JOB, UH_COUNT(game));
}

static void run_jobs(stage *self)
{
    for (int job = 0; job < WORKER_JOBS; job++)
        run_job(self);
}

/* Very many names, in groups that take turns. */
static void prepare_names(stage *self)
{
    pen_add_site(self->pen, "evaluate", UH_SITE_ZONE);
    for (uint32_t i = 0; i < self->size; i++) {
        g_autofree char *name =
            g_strdup_printf("Module%u::function%u", i / NAMES_IN_GROUP, i % NAMES_IN_GROUP);
        pen_add_site(self->pen, name, UH_SITE_ZONE);
    }
}

/* A group's first function calls others of the group at random. */
static void play_names(stage *self)
{
    for (int group = 0; group < FRAME_ZONES / NAMES_IN_GROUP; group++) {
        uint32_t first = self->site + 1 + self->cursor;
        uint32_t names = MIN(NAMES_IN_GROUP, self->size - self->cursor);
        self->cursor = (self->cursor + names) % self->size;
        pen_begin(self->pen, self->site);
        pen_begin(self->pen, first);
        for (int call = 2; call < NAMES_IN_GROUP; call++)
            play_leaf(self, first + random_below(&self->random, names));
        pen_end(self->pen);
        pen_end(self->pen);
    }
}

static void prepare_depth(stage *self)
{
    pen_add_site(self->pen, "evaluate", UH_SITE_ZONE);
    pen_add_site(self->pen, "apply", UH_SITE_ZONE);
}

/* Two functions that call each other, down to the full depth and back. */
static void play_depth(stage *self)
{
    for (uint32_t dives = MAX(FRAME_ZONES / self->size, 1); dives > 0; dives--) {
        for (uint32_t level = 0; level < self->size; level++) {
            pen_begin(self->pen, self->site + level % 2);
            spend(self, STEP_NS);
        }
        for (uint32_t level = 0; level < self->size; level++) {
            spend(self, STEP_NS / 4);
            pen_end(self->pen);
        }
    }
}

static void prepare_tracks(stage *self)
{
    prepare_routines(self, self->size - 1);
}

static void wait_for_workers(stage *self)
{
    play_leaf(self, self->site);
    self->pen->now_ns += (int64_t)PERIOD_NS / 2 * self->pace / 100;
}

/* However many the workers are, they share a frame's zones. */
static void run_share_of_jobs(stage *self)
{
    uint32_t jobs = FRAME_JOBS + random_below(&self->random, self->workers);
    for (jobs /= self->workers; jobs > 0; jobs--)
        run_job(self);
}

static void play_nothing(stage *self)
{
    self->pen->now_ns += (int64_t)10 * self->pace;
}

static const shape shapes[] = {
    {"game", "evaluate", FRAME_ZONES, PERIOD_NS, false, prepare_game, play_game, run_jobs},
    {"span", "evaluate", FRAME_ZONES, PERIOD_NS, true, prepare_game, play_game, run_jobs},
    {"names", "evaluate", FRAME_ZONES, PERIOD_NS, false, prepare_names, play_names, nullptr},
    {"depth", "evaluate", FRAME_ZONES, PERIOD_NS, false, prepare_depth, play_depth, nullptr},
    {"tracks", "evaluate", FRAME_ZONES, PERIOD_NS, false, prepare_tracks, wait_for_workers,
     run_share_of_jobs},
    {"frames", "frame", 1, 2000, false, nullptr, play_nothing, nullptr},
};

const shape *shape_named(const char *name)
{
    for (size_t i = 0; i < UH_COUNT(shapes); i++) {
        if (strcmp(shapes[i].name, name) == 0)
            return &shapes[i];
    }
    return nullptr;
}
