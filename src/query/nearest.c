#include "query/nearest.h"

#include "format/bytes.h"
#include "query/rank.h"

enum {
    MOST_TYPOS = 3,
    LETTERS_PER_TYPO = 3, /* with more typos than this allows, any short name would be near */
    PAIRS = 1 << 16,
};

/* What it takes to get from a name to what was typed. */
enum {
    COST_OF_TYPO = 2,
    COST_OF_PART = 3, /* only a part of the name was typed */
    COST_OF_OTHER = COST_OF_TYPO * MOST_TYPOS + 1,
};

typedef struct candidate {
    const char *name;
    int cost;
    double likeness;
} candidate;

/* How many letters are missing, extra, wrong or swapped; `limit + 1` if more than `limit` are. */
static int count_typos(uh_span a, uh_span b, int limit)
{
    while (a.size > 0 && b.size > 0 && *a.data == *b.data) {
        a = (uh_span){a.data + 1, a.size - 1};
        b = (uh_span){b.data + 1, b.size - 1};
    }
    size_t shorter = MIN(a.size, b.size);
    size_t extra = MAX(a.size, b.size) - shorter;
    if (extra > (size_t)limit || (shorter > 0 && limit == 0))
        return limit + 1;
    if (shorter == 0)
        return (int)extra;

    static const size_t skips[][2] = {{0, 1}, {1, 0}, {1, 1}, {2, 2}};
    bool swapped = shorter > 1 && a.data[0] == b.data[1] && a.data[1] == b.data[0];
    int fewest = limit + 1;
    for (size_t i = 0; i < UH_COUNT(skips) - !swapped && fewest > 1; i++) {
        uh_span rest_of_a = {a.data + skips[i][0], a.size - skips[i][0]};
        uh_span rest_of_b = {b.data + skips[i][1], b.size - skips[i][1]};
        fewest = 1 + count_typos(rest_of_a, rest_of_b, fewest - 2);
    }
    return fewest;
}

static int cost_of(const char *name, const char *typed)
{
    int limit = (int)MIN((strlen(typed) + 1) / LETTERS_PER_TYPO, MOST_TYPOS);
    int typos = count_typos(uh_text(name), uh_text(typed), limit);
    int cost = typos <= limit ? typos * COST_OF_TYPO : COST_OF_OTHER;
    return cost > COST_OF_PART && strstr(name, typed) ? COST_OF_PART : cost;
}

static size_t pair_at(const char *text)
{
    return (size_t)(uint8_t)text[0] << 8 | (uint8_t)text[1];
}

/* How many of the typed pairs of neighbouring letters a name has. Shorter names break ties. `seen`
 * is by pair: 0 if it was not typed, or else the latest name that had it. */
static double likeness_of(const char *name, guint number, guint *seen)
{
    double shared = 0;
    const char *at = name;
    for (; *at; at++) {
        guint *latest = &seen[pair_at(at)];
        if (*latest != 0 && *latest != number) {
            *latest = number;
            shared++;
        }
    }
    return shared + 1 / (2 + (double)(at - name));
}

static int likeliest_first(gconstpointer left, gconstpointer right)
{
    const candidate *a = left;
    const candidate *b = right;
    if (a->cost != b->cost)
        return a->cost - b->cost;
    return (a->likeness < b->likeness) - (a->likeness > b->likeness);
}

GPtrArray *uh_nearest_names(const char *typed, const GPtrArray *names, size_t most)
{
    g_autofree char *wanted = g_ascii_strdown(typed, -1);
    g_autofree guint *seen = g_new0(guint, PAIRS);
    for (const char *at = wanted; *at; at++)
        seen[pair_at(at)] = G_MAXUINT;

    g_autoptr(GHashTable) tried = g_hash_table_new(g_str_hash, g_str_equal);
    uh_shortlist shortlist = uh_shortlist_new(sizeof(candidate), most, likeliest_first);
    for (guint i = 0; i < names->len; i++) {
        char *name = g_ptr_array_index(names, i);
        if (!g_hash_table_add(tried, name))
            continue;
        g_autofree char *lower = g_ascii_strdown(name, -1);
        candidate next = {name, cost_of(lower, wanted), likeness_of(lower, i + 1, seen)};
        uh_shortlist_offer(&shortlist, &next);
    }

    g_autoptr(GArray) best = uh_shortlist_finish(&shortlist);
    GPtrArray *nearest = g_ptr_array_new();
    for (guint i = 0; i < best->len; i++)
        g_ptr_array_add(nearest, (gpointer)g_array_index(best, candidate, i).name);
    return nearest;
}
