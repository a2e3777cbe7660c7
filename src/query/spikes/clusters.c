#include "query/spikes/clusters.h"

#include "query/rank.h"
#include "query/trees/call_table.h"

#include <stdlib.h>

enum {
    FEWEST_INTERVALS = 2, /* that make a period */
    MOST_SKIPPED = 3,     /* times in a row that a period may pass without a spike */
    PRECISION = 10,       /* a spike keeps a period if it is off by less than this part of it */
    KEEPING_IN_FIVE = 4,  /* of the intervals, that must */
};

const uh_field uh_cluster_fields[] = {
    UH_FIELD(uh_cluster, culprit.path, "path", nullptr, PATH),
    UH_FIELD(uh_cluster, culprit.kind, "kind", nullptr, TEXT),
    UH_FIELD(uh_cluster, count, "count", nullptr, COUNT),
    UH_FIELD(uh_cluster, lost_ns, "lost_ns", nullptr, DURATION),
    UH_FIELD(uh_cluster, period_ns, "period_ns", nullptr, DURATION),
    UH_FIELD(uh_cluster, period_frames, "period_frames", nullptr, COUNT),
    UH_FIELD(uh_cluster, worst_frame, "worst_frame", nullptr, NUMBER),
    UH_FIELD(uh_cluster, culprit.place.file, "file", nullptr, TEXT),
    UH_FIELD(uh_cluster, culprit.place.line, "line", nullptr, NUMBER),
    UH_FIELD(uh_cluster, track, "track", nullptr, TEXT),
    {0},
};

static const uh_cause *chief_of(const uh_spike *spike)
{
    return spike->causes.first;
}

/* Equal names and kinds are the same pointer. */
static bool same_culprit(const uh_culprit *a, const uh_culprit *b)
{
    size_t i = 0;
    while (a->path != b->path && a->path[i] && a->path[i] == b->path[i])
        i++;
    return a->kind == b->kind && a->path[i] == b->path[i];
}

static guint hash_origin(gconstpointer spike)
{
    guint hash = 0;
    for (const char *const *name = chief_of(spike)->origin.path; *name; name++)
        hash = hash * 31 + g_direct_hash(*name);
    return hash;
}

static gboolean same_origin(gconstpointer left, gconstpointer right)
{
    const uh_cause *a = chief_of(left);
    const uh_cause *b = chief_of(right);
    return !a->waiter == !b->waiter && same_culprit(&a->origin, &b->origin);
}

/* The median interval, if most intervals are about that or a few times that, or else UH_ABSENT.
 * With a `precision` of 0 they must be so exactly. */
static int64_t period_of(GArray *intervals, int64_t precision)
{
    if (intervals->len < FEWEST_INTERVALS)
        return UH_ABSENT;
    int64_t *values = (int64_t *)intervals->data;
    int64_t period = uh_percentile(values, intervals->len, 500);
    if (period <= 0)
        return UH_ABSENT;
    size_t keeping = 0;
    size_t single = 0;
    for (guint i = 0; i < intervals->len; i++) {
        int64_t beats = (values[i] + period / 2) / period;
        bool keeps = beats >= 1 && beats <= MOST_SKIPPED + 1 &&
                     llabs(values[i] - beats * period) <= (precision ? period / precision : 0);
        keeping += keeps;
        single += keeps && beats == 1;
    }
    bool regular = 5 * keeping >= KEEPING_IN_FIVE * (size_t)intervals->len &&
                   single >= FEWEST_INTERVALS && 2 * single > intervals->len;
    return regular ? period : UH_ABSENT;
}

/* Spikes in successive frames are one occurrence. */
static void find_period(uh_cluster *cluster, const GPtrArray *members)
{
    g_autoptr(GArray) times = g_array_new(FALSE, FALSE, sizeof(int64_t));
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(int64_t));
    const uh_spike *const *spikes = (const uh_spike *const *)members->pdata;
    const uh_frame *onset = &spikes[0]->frame;
    for (guint i = 1; i < members->len; i++) {
        const uh_frame *frame = &spikes[i]->frame;
        if (frame->number == spikes[i - 1]->frame.number + 1)
            continue;
        g_array_append_vals(times, &(int64_t){frame->start_ns - onset->start_ns}, 1);
        g_array_append_vals(frames, &(int64_t){frame->number - onset->number}, 1);
        onset = frame;
    }
    cluster->period_ns = period_of(times, PRECISION);
    cluster->period_frames = period_of(frames, 0);
}

static uh_cluster cluster_of(const GPtrArray *members)
{
    const uh_spike *worst = g_ptr_array_index(members, 0);
    uh_cluster cluster = {.count = members->len};
    bool alike = true;
    for (guint i = 0; i < members->len; i++) {
        const uh_spike *spike = g_ptr_array_index(members, i);
        alike &= same_culprit(&chief_of(spike)->culprit, &chief_of(worst)->culprit);
        worst = spike->lost_ns > worst->lost_ns ? spike : worst;
        cluster.lost_ns = uh_add_capped(cluster.lost_ns, spike->lost_ns);
    }
    const uh_cause *cause = chief_of(worst);
    cluster.culprit = alike ? cause->culprit : cause->origin;
    cluster.track = cause->track;
    cluster.is_awaited = cause->waiter != nullptr;
    cluster.is_the_pause = cause->is_the_pause;
    cluster.worst_frame = worst->frame.number;
    find_period(&cluster, members);
    return cluster;
}

GArray *uh_cluster_spikes(GArray *spikes)
{
    g_autoptr(GHashTable) group_of = g_hash_table_new(hash_origin, same_origin);
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < spikes->len; i++) {
        uh_spike *spike = &g_array_index(spikes, uh_spike, i);
        if (spike->causes.count == 0)
            continue;
        GPtrArray *group = g_hash_table_lookup(group_of, spike);
        if (!group) {
            g_ptr_array_add(groups, group = g_ptr_array_new());
            g_hash_table_insert(group_of, spike, group);
        }
        g_ptr_array_add(group, spike);
    }

    GArray *clusters = g_array_new(FALSE, FALSE, sizeof(uh_cluster));
    for (guint i = 0; i < groups->len; i++) {
        uh_cluster cluster = cluster_of(g_ptr_array_index(groups, i));
        cluster.group = i;
        g_array_append_val(clusters, cluster);
    }
    uh_sort_descending(clusters, offsetof(uh_cluster, lost_ns));
    for (guint i = 0; i < clusters->len; i++) {
        const GPtrArray *group = groups->pdata[g_array_index(clusters, uh_cluster, i).group];
        for (guint j = 0; j < group->len; j++)
            ((uh_spike *)group->pdata[j])->cluster = i;
    }
    return clusters;
}
