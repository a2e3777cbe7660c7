#include "cli/memory_options.h"

#include "cli/terminal.h"
#include "collect/interposer.h"
#include "format/ring.h"
#include "query/units.h"

constexpr int64_t DEFAULT_INTERVAL = 64 << 10;
constexpr int64_t LEAST_INTERVAL = 16;
constexpr int64_t GREATEST_INTERVAL = 1 << 30;

/* Only a callback can take an optional value, and GLib hands that no place to put it. */
static uh_memory_options *being_parsed;

static gboolean take_mode(const char *, const char *value, void *, GError **error)
{
    static const char *const modes[] = {"sampled", "exact", UH_MEMORY_ZONES, nullptr};
    if (value && !g_strv_contains(modes, value)) {
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                    "--memory takes sampled, exact or zones, not '%s' (a program goes after --)",
                    value);
        return FALSE;
    }
    g_free(being_parsed->mode);
    being_parsed->mode = g_strdup(value ? value : modes[0]);
    return TRUE;
}

void uh_add_memory_options(GArray *options, uh_memory_options *memory)
{
    being_parsed = memory;
    const GOptionEntry entries[] = {
        {"memory", 0, G_OPTION_FLAG_OPTIONAL_ARG | G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK,
         (void *)(uintptr_t)take_mode,
         "Record malloc and new: sampled (the default), exact, or zones, which is exact without "
         "stacks",
         "MODE"},
        {"memory-interval", 0, 0, G_OPTION_ARG_FILENAME, &memory->interval,
         "The mean bytes between samples; by default 64KiB", "SIZE"},
    };
    g_array_append_vals(options, entries, G_N_ELEMENTS(entries));
}

static bool refuse(GError **error, const char *why)
{
    g_set_error_literal(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, why);
    return false;
}

static bool read_interval(const char *text, int64_t *bytes, GError **error)
{
    *bytes = DEFAULT_INTERVAL;
    if (!text ||
        (uh_parse_bytes(text, bytes) && *bytes >= LEAST_INTERVAL && *bytes <= GREATEST_INTERVAL))
        return true;
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                "--memory-interval needs a size from 16 to 1GiB, as in 4KiB, not '%s'", text);
    return false;
}

bool uh_memory_options_apply(const uh_memory_options *memory, char **program, GError **error)
{
    bool samples = g_strcmp0(memory->mode, "sampled") == 0;
    int64_t interval = 0;
    if (memory->interval && !samples)
        return refuse(error, "--memory-interval goes with --memory or --memory=sampled");
    if (!memory->mode)
        return true;
    if (!program)
        return refuse(error, "--memory cannot be added to a program that runs already");
    if (samples && !read_interval(memory->interval, &interval, error))
        return false;

    g_autofree char *number = g_strdup_printf("%" G_GINT64_FORMAT, interval);
    bool by_zones = strcmp(memory->mode, UH_MEMORY_ZONES) == 0;
    if (!uh_interposer_arrange(by_zones ? UH_MEMORY_ZONES : number, error))
        return false;
    const char *obstacle = uh_interposer_obstacle(program[0]);
    if (obstacle)
        uh_say("warning: %s %s, so --memory cannot record its allocations; it can report them "
               "itself, with UH_ALLOCATE and UH_FREE",
               program[0], obstacle);
    return true;
}

void uh_memory_options_clear(uh_memory_options *memory)
{
    g_free(memory->mode);
    g_free(memory->interval);
}
