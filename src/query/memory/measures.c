#include "query/memory/measures.h"

#include <math.h>

const uh_parameter uh_parameter_shorter = {
    "shorter", "TIME", "Count as churn what is freed within less than this; 10ms by default",
    UH_PARAMETER_TIME, offsetof(uh_request, shorter_ns)};

static const uh_ranking rankings[] = {
    {"allocated", "allocated", .measure = UH_ALLOCATED},
    {"live", "live at the end", .measure = UH_LIVE_AT_END},
    {"peak", "live at the peak", .measure = UH_LIVE_AT_PEAK},
    {"count", "allocated", UH_ALLOCATED, .by_count = true},
    {"churn", "short-lived", .measure = UH_SHORT_LIVED},
    {"change", "change", UH_LIVE_AT_END, .by_change = true},
};

const uh_ranking *uh_choose_ranking(const uh_request *request, const char *option, bool may_change,
                                    GError **error)
{
    g_autoptr(GString) names = g_string_new(nullptr);
    for (const uh_ranking *r = rankings; r < rankings + UH_COUNT(rankings); r++) {
        if (r->by_change && !may_change)
            continue;
        if (!request->sort || strcmp(request->sort, r->name) == 0)
            return r;
        g_string_append_printf(names, "%s%s", names->len > 0 ? ", " : "", r->name);
    }
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "--%s needs one of %s, not '%s'",
                option, names->str, request->sort);
    return nullptr;
}

bool uh_choose_grouping(const uh_request *request, uh_grouping *grouping, GError **error)
{
    static const char *const names[] = {
        [UH_BY_NAME] = "function", [UH_BY_PLACE] = "line", [UH_BY_FILE] = "file"};
    for (size_t i = 0; request->by && i < UH_COUNT(names); i++) {
        if (strcmp(request->by, names[i]) == 0) {
            *grouping = (uh_grouping)i;
            return true;
        }
    }
    if (request->by)
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                    "--by needs line, function or file, not '%s'", request->by);
    return !request->by;
}

int64_t uh_whole(double sum)
{
    return sum > 0 ? llround(fmin(sum, 0x1p62)) : 0;
}

int64_t uh_error_of(uh_amount amount)
{
    constexpr double deviations = 1.96;
    return amount.recorded > 0 ? uh_whole(deviations * sqrt(fmax(amount.estimate.variance, 0))) : 0;
}
