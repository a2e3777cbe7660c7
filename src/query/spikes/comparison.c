#include "query/spikes/comparison.h"

#include "query/rank.h"

enum {
    FEWEST_PEAKS = 6
};

uh_cost uh_cost_at(const uh_comparison *c, size_t frame, uint32_t path)
{
    return uh_cost_in(c->profiles[frame], c->paths->all[path].parent, path);
}

void uh_measure_path(const uh_comparison *c, uint32_t path, uh_measure measure, int64_t *values)
{
    for (size_t i = 0; i < c->count; i++) {
        uh_cost cost = uh_cost_at(c, i, path);
        const int64_t figures[] = {cost.calls, cost.inclusive_ns, cost.exclusive_ns,
                                   uh_length_of(cost.longest)};
        values[i] = figures[measure];
    }
}

/* What a frame's peak usually is, if peaks of its size keep coming through most of the frames. */
static int64_t usual_peak(const uh_comparison *c, const int64_t *values, int64_t base)
{
    int64_t height = base + uh_max((values[c->at] - base) / 2, 1);
    int64_t peaks[UH_NEIGHBOURHOOD];
    size_t count = 0;
    size_t first = 0;
    size_t last = 0;
    for (size_t i = 0; i < c->count; i++) {
        if (values[i] >= height && (i == 0 || values[i - 1] < height)) {
            first = count ? first : i;
            last = i;
            peaks[count++] = values[i];
        }
    }
    size_t span = last - first;
    if (count < FEWEST_PEAKS || span > (count - 1) * UH_LONGEST_RHYTHM || 3 * span < 2 * c->count)
        return base;
    return uh_min(uh_percentile(peaks, count, 500), values[c->at]);
}

uh_usual uh_usual_for(const uh_comparison *c, uint32_t path, uh_measure measure)
{
    int64_t values[UH_NEIGHBOURHOOD];
    uh_measure_path(c, path, measure, values);
    uh_usual usual = uh_usual_at(values, c->count, c->at);
    /* The peaks in the inclusive time of a path that is always there may each be another child's.
     */
    bool is_one_path = measure != UH_MEASURE_INCLUSIVE || usual.typical == 0;
    if (is_one_path && values[c->at] - usual.typical > usual.typical / 2)
        usual.typical = usual_peak(c, values, usual.typical);
    return usual;
}

/* At the start of the name, after anything but a letter, or at a capital as in "SwapBuffers". */
static bool starts_a_word(const char *name, const char *at)
{
    return at == name || !g_ascii_isalpha(at[-1]) ||
           (g_ascii_isupper(*at) && g_ascii_islower(at[-1]));
}

bool uh_is_named_as_a_wait(const uh_comparison *c, uint32_t path)
{
    static const char *const words[] = {
        "barrier",   "blocked", "fence",  "flip",     "glfinish", "idle",  "join",    "limiter",
        "lock",      "pace",    "pacing", "pad",      "padding",  "park",  "present", "stall",
        "suspended", "swap",    "sync",   "throttle", "vblank",   "vsync", "yield"};
    const char *name = uh_timer_of(c, path)->name;
    if (strcasestr(name, "wait") || strcasestr(name, "sleep"))
        return true;
    for (const char *at = name; *at; at++) {
        for (size_t i = 0; starts_a_word(name, at) && i < UH_COUNT(words); i++) {
            size_t length = strlen(words[i]);
            if (g_ascii_strncasecmp(at, words[i], length) != 0)
                continue;
            /* A joint is no join. */
            const char *rest = at + length + (g_ascii_strncasecmp(at + length, "ing", 3) ? 0 : 3);
            if (!*rest || starts_a_word(name, rest) || !g_ascii_isalpha(*rest))
                return true;
        }
    }
    return false;
}
