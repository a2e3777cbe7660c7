#include "import/lanes.h"

#include <glib.h>

/* An open zone. Each lane is a stack of these, linked by index. */
typedef struct open_zone {
    int64_t end;
    uint32_t parent;
} open_zone;

/* The range of the ends of the innermost zones on some lanes. */
typedef struct ends {
    int64_t earliest;
    int64_t latest;
} ends;

/* The zone at the bottom of every stack. It never ends, so a root is just a zone that fits in it.
 */
enum {
    GROUND = 0
};

struct uh_lanes {
    GArray *zones;         /* open_zone */
    uint32_t unused_zones; /* a stack like the others */

    uint32_t capacity;   /* a power of two, and over the number of lanes in use */
    uint32_t *innermost; /* by lane */
    ends *tree;          /* node N covers nodes 2N and 2N + 1; lane L is node `capacity` + L */
};

static open_zone *zone_at(const uh_lanes *lanes, uint32_t index)
{
    return &g_array_index(lanes->zones, open_zone, index);
}

static void sum_up_leaf(uh_lanes *lanes, uint32_t lane)
{
    int64_t end = zone_at(lanes, lanes->innermost[lane])->end;
    lanes->tree[lanes->capacity + lane] = (ends){end, end};
}

static void sum_up_node(uh_lanes *lanes, size_t node)
{
    ends left = lanes->tree[2 * node];
    ends right = lanes->tree[2 * node + 1];
    lanes->tree[node] = (ends){MIN(left.earliest, right.earliest), MAX(left.latest, right.latest)};
}

static void update(uh_lanes *lanes, uint32_t lane)
{
    sum_up_leaf(lanes, lane);
    for (uint32_t node = (lanes->capacity + lane) / 2; node > 0; node /= 2)
        sum_up_node(lanes, node);
}

static void grow(uh_lanes *lanes)
{
    uint32_t known = lanes->capacity;
    lanes->capacity = MAX(2, 2 * known);
    lanes->innermost = g_renew(uint32_t, lanes->innermost, lanes->capacity);
    lanes->tree = g_renew(ends, lanes->tree, (size_t)2 * lanes->capacity);
    for (uint32_t lane = 0; lane < lanes->capacity; lane++) {
        if (lane >= known)
            lanes->innermost[lane] = GROUND;
        sum_up_leaf(lanes, lane);
    }
    for (uint32_t node = lanes->capacity - 1; node > 0; node--)
        sum_up_node(lanes, node);
}

static void move_top(uh_lanes *lanes, uint32_t *from, uint32_t *to)
{
    uint32_t index = *from;
    *from = zone_at(lanes, index)->parent;
    zone_at(lanes, index)->parent = *to;
    *to = index;
}

/* The first lane whose innermost zone either has ended or has room. */
static uint32_t first_candidate(const uh_lanes *lanes, int64_t start, int64_t end)
{
    uint32_t node = 1;
    while (node < lanes->capacity) {
        node *= 2;
        node += (lanes->tree[node].earliest > start) & (lanes->tree[node].latest < end);
    }
    return node - lanes->capacity;
}

/* Zones that have ended are dropped only when their lane is looked at. The caller must update the
 * lane that is returned. */
static uint32_t first_with_room(uh_lanes *lanes, int64_t start, int64_t end)
{
    for (;;) {
        uint32_t lane = first_candidate(lanes, start, end);
        uint32_t *innermost = &lanes->innermost[lane];
        while (zone_at(lanes, *innermost)->end <= start)
            move_top(lanes, innermost, &lanes->unused_zones);
        if (end <= zone_at(lanes, *innermost)->end)
            return lane;
        update(lanes, lane);
    }
}

uh_lanes *uh_lanes_new(void)
{
    uh_lanes *lanes = g_new0(uh_lanes, 1);
    lanes->zones = g_array_new(false, true, sizeof(open_zone));
    g_array_append_vals(lanes->zones, &(open_zone){INT64_MAX, GROUND}, 1);
    grow(lanes);
    return lanes;
}

void uh_lanes_free(uh_lanes *lanes)
{
    g_array_unref(lanes->zones);
    g_free(lanes->innermost);
    g_free(lanes->tree);
    g_free(lanes);
}

uint32_t uh_lanes_place(uh_lanes *lanes, int64_t start, int64_t end)
{
    uint32_t lane = first_with_room(lanes, start, end);
    if (lanes->unused_zones == GROUND) {
        lanes->unused_zones = lanes->zones->len;
        g_array_set_size(lanes->zones, lanes->zones->len + 1);
    }
    move_top(lanes, &lanes->unused_zones, &lanes->innermost[lane]);
    zone_at(lanes, lanes->innermost[lane])->end = end;
    update(lanes, lane);
    if (lane + 1 == lanes->capacity)
        grow(lanes);
    return lane;
}
