#include "query/spikes/comparison.h"

uh_cost uh_cost_at(const uh_comparison *c, size_t frame, uint32_t path)
{
    return uh_cost_in(c->profiles[frame], c->paths->all[path].parent, path);
}

void uh_measure_path(const uh_comparison *c, uint32_t path, uh_measure measure, int64_t *values)
{
    for (size_t i = 0; i < c->count; i++) {
        uh_cost cost = uh_cost_at(c, i, path);
        const int64_t figures[] = {cost.calls, cost.inclusive_ns, cost.exclusive_ns};
        values[i] = figures[measure];
    }
}

uh_usual uh_usual_for(const uh_comparison *c, uint32_t path, uh_measure measure)
{
    int64_t values[UH_NEIGHBOURHOOD];
    uh_measure_path(c, path, measure, values);
    return uh_usual_at(values, c->count, c->at);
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
        "await",   "barrier", "blocked", "fence", "idle", "join",     "lock",  "pace", "pacing",
        "present", "sleep",   "stall",   "swap",  "sync", "throttle", "vsync", "wait", "yield"};
    const char *name = uh_timer_of(c, path)->name;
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
