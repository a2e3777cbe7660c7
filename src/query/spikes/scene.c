#include "query/spikes/scene.h"

#include "query/spikes/digest.h"
#include "query/spikes/outliers.h"

enum {
    /* Frames with very many paths are compared with fewer neighbours, to bound the memory. */
    MOST_COSTS = 500000,
    FEWEST_FRAMES = 5,
    MOST_PATHS = 1000000, /* that a lens keeps from frames that have passed */
    THREADS_AT_ONCE = 32,
};

static bool has_notes(const uh_track *track)
{
    for (size_t i = 0; i < track->block_count; i++) {
        if (uh_worth_digesting(&track->blocks[i]) || uh_notes_allocations(&track->blocks[i]))
            return true;
    }
    return false;
}

uh_stage uh_stage_new(uh_trace *trace, const uh_series *series, uh_heap_choice heaps)
{
    uh_stage stage = {trace,
                      series,
                      heaps,
                      uh_timers_new(trace, false),
                      g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                      g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    uh_frame_reader reader = {.series = series};
    uint32_t process = uh_track_at(trace, uh_frame_at(&reader, 0).track)->process;
    uh_frame_reader_free(&reader);
    for (uint32_t id = 1; id < trace->tracks->len; id++) {
        const uh_track *track = uh_track_at(trace, id);
        if (track->process != process || track->kind > UH_TRACK_FIBER || track->block_count == 0)
            continue;
        g_array_append_val(stage.threads, id);
        if (has_notes(track))
            g_array_append_val(stage.noting, id);
    }
    return stage;
}

void uh_stage_free(uh_stage *stage)
{
    uh_timers_free(&stage->timers);
    g_array_unref(stage->threads);
    g_array_unref(stage->noting);
}

static void take_new_lens(uh_scene *scene)
{
    scene->lens = uh_lens_new(scene->stage->trace, &scene->stage->timers);
    scene->profiler.lens = scene->lens;
}

uh_scene *uh_scene_new(const uh_stage *stage)
{
    uh_scene *scene = g_new0(uh_scene, 1);
    scene->stage = stage;
    scene->reader.series = stage->series;
    take_new_lens(scene);
    return scene;
}

/* Makes the scene the `count` frames from `first`, and keeps what it has read of those. */
static void reframe(uh_scene *scene, size_t first, size_t count)
{
    size_t old_first = (size_t)scene->frames[0].number;
    for (uh_aspect aspect = 0; aspect < UH_ASPECT_COUNT; aspect++) {
        GArray *kept[UH_NEIGHBOURHOOD] = {};
        for (size_t i = 0; i < scene->count; i++) {
            if (old_first + i - first < count)
                kept[old_first + i - first] = scene->aspects[aspect][i];
            else if (scene->aspects[aspect][i])
                g_array_unref(scene->aspects[aspect][i]);
        }
        memcpy(scene->aspects[aspect], kept, sizeof kept);
    }
    scene->count = count;
    for (size_t i = 0; i < count; i++) {
        scene->frames[i] = uh_frame_at(&scene->reader, first + i);
        scene->durations_ns[i] = scene->frames[i].duration_ns;
    }
}

void uh_scene_free(uh_scene *scene)
{
    reframe(scene, 0, 0);
    uh_frame_reader_free(&scene->reader);
    uh_profiler_free(&scene->profiler);
    uh_lens_free(scene->lens);
    g_free(scene);
}

bool uh_scene_is_on(const uh_scene *scene, uint32_t track)
{
    const uh_trace *trace = scene->stage->trace;
    return uh_track_at(trace, track)->owner == uh_track_at(trace, scene->frames[0].track)->owner;
}

static void read_frame(uh_scene *scene, size_t i)
{
    GArray **profile = &scene->aspects[UH_ASPECT_FRAME][i];
    if (!*profile) {
        *profile = uh_profile_new();
        uh_profile_frame(&scene->profiler, *profile, &scene->frames[i]);
        uh_profile_finish(*profile);
    }
}

static void read_notes(uh_scene *scene, size_t i, uint32_t track)
{
    uh_window span = uh_span_of(&scene->frames[i]);
    size_t next = (size_t)scene->frames[i].number + 1;
    int64_t next_ns = next < scene->stage->series->count
                          ? uh_frame_at(&scene->reader, next).start_ns
                          : span.to_ns + 1;
    uh_digest_notes(scene->aspects[UH_ASPECT_NOTES][i], scene->lens,
                    uh_track_at(scene->stage->trace, track), span, next_ns);
    if (scene->stage->heaps.trace)
        uh_collect_receipts(scene->aspects[UH_ASPECT_RECEIPTS][i], scene->lens, scene->stage->heaps,
                            &scene->frames[i], track);
}

/* Gives an empty array to each frame that lacks an aspect, and says which those are. */
static void open_aspect(uh_scene *scene, uh_aspect aspect, bool *is_new)
{
    for (size_t i = 0; i < scene->count; i++) {
        GArray **array = &scene->aspects[aspect][i];
        is_new[i] = !*array;
        if (is_new[i])
            *array = aspect == UH_ASPECT_NOTES      ? uh_digest_new()
                     : aspect == UH_ASPECT_RECEIPTS ? uh_receipts_new()
                                                    : uh_profile_new();
    }
}

/* It goes track by track, so that each block is walked once. */
static void read_frames_and_notes(uh_scene *scene)
{
    bool is_new[UH_NEIGHBOURHOOD] = {};
    bool has_heaps = scene->stage->heaps.trace != nullptr;
    if (has_heaps)
        open_aspect(scene, UH_ASPECT_RECEIPTS, is_new);
    open_aspect(scene, UH_ASPECT_NOTES, is_new);
    for (size_t i = 0; i < scene->count; i++) {
        read_frame(scene, i);
        if (is_new[i])
            read_notes(scene, i, scene->frames[i].track);
    }
    const GArray *noting = scene->stage->noting;
    for (guint n = 0; n < noting->len; n++) {
        uint32_t track = g_array_index(noting, uint32_t, n);
        for (size_t i = 0; i < scene->count; i++) {
            if (is_new[i] && track != scene->frames[i].track)
                read_notes(scene, i, track);
        }
    }
    for (size_t i = 0; i < scene->count; i++) {
        if (is_new[i])
            uh_digest_finish(scene->aspects[UH_ASPECT_NOTES][i]);
        if (is_new[i] && has_heaps)
            uh_receipts_finish(scene->aspects[UH_ASPECT_RECEIPTS][i]);
    }
}

static void centre_on(uh_scene *scene, size_t number, size_t wanted)
{
    const uh_series *series = scene->stage->series;
    size_t first = uh_first_around(series, number, wanted);
    reframe(scene, first, MIN(wanted, series->count));
    scene->at = number - first;
}

void uh_scene_move(uh_scene *scene, size_t number)
{
    if (uh_lens_paths(scene->lens)->count > MOST_PATHS) {
        reframe(scene, 0, 0);
        uh_lens_free(scene->lens);
        take_new_lens(scene);
    }
    centre_on(scene, number, UH_NEIGHBOURHOOD);
    read_frame(scene, scene->at);
    size_t affordable = MOST_COSTS / (scene->aspects[UH_ASPECT_FRAME][scene->at]->len + 1);
    if (affordable < scene->count)
        centre_on(scene, number, MAX(affordable, FEWEST_FRAMES));
    read_frames_and_notes(scene);
    scene->usual_duration = uh_usual_at(scene->durations_ns, scene->count, scene->at);
}

static void read_pause(uh_scene *scene, size_t i)
{
    const uh_frame *frame = &scene->frames[i];
    if (frame->number == 0)
        return;
    uh_frame before = uh_frame_at(&scene->reader, (size_t)frame->number - 1);
    uh_window pause = {uh_span_of(&before).to_ns, frame->start_ns};
    if (pause.from_ns < pause.to_ns)
        uh_profile_window(&scene->profiler, scene->aspects[UH_ASPECT_PAUSE][i], frame->track,
                          pause);
}

static void read_others(uh_scene *scene, const bool *is_new)
{
    const GArray *threads = scene->stage->threads;
    for (guint n = 0; n < threads->len; n++) {
        uint32_t track = g_array_index(threads, uint32_t, n);
        for (size_t i = 0; i < scene->count; i++) {
            GArray *profile = scene->aspects[UH_ASPECT_OTHERS][i];
            if (is_new[i] && !uh_scene_is_on(scene, track))
                uh_profile_window(&scene->profiler, profile, track, uh_span_of(&scene->frames[i]));
            /* The threads of a pool have the same paths, which need only be held once. */
            if (is_new[i] && n % THREADS_AT_ONCE == THREADS_AT_ONCE - 1)
                uh_profile_finish(profile);
        }
    }
}

uh_comparison uh_scene_compare(uh_scene *scene, uh_aspect aspect)
{
    bool is_new[UH_NEIGHBOURHOOD] = {};
    open_aspect(scene, aspect, is_new);
    if (aspect == UH_ASPECT_OTHERS)
        read_others(scene, is_new);
    for (size_t i = 0; i < scene->count; i++) {
        if (is_new[i] && aspect == UH_ASPECT_PAUSE)
            read_pause(scene, i);
        if (is_new[i])
            uh_profile_finish(scene->aspects[aspect][i]);
        /* That time is either another track's work, or nobody's. */
        if (is_new[i] && aspect == UH_ASPECT_OTHERS)
            uh_profile_drop_switches(scene->aspects[aspect][i], uh_lens_paths(scene->lens));
    }
    return (uh_comparison){uh_lens_paths(scene->lens), scene->aspects[aspect], scene->count,
                           scene->at};
}

uh_rows uh_scene_surges(const uh_scene *scene, uh_report *report)
{
    if (!scene->stage->heaps.trace)
        return (uh_rows){};
    return uh_find_surges(scene->lens, scene->aspects[UH_ASPECT_RECEIPTS], scene->count, scene->at,
                          report);
}

GArray *const *uh_scene_digests(const uh_scene *scene)
{
    return scene->aspects[UH_ASPECT_NOTES];
}
