/* The sorter and the lanes, each against the plain way to get the same answer. */
#include "import/lanes.h"
#include "import/sorter.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum {
    ITEM_COUNT = 60000,
    MAX_NOTES = 40000, /* larger than a reader's window */
    ZONE_COUNT = 3000,
};

static uint8_t note_bytes[ITEM_COUNT + MAX_NOTES];

static uh_span notes_for(const uh_item *item)
{
    size_t size = item->order % 500 == 0 ? item->order % MAX_NOTES : item->order % 3 * 7;
    return (uh_span){note_bytes + item->order, size};
}

static int compare_items(const void *first, const void *second)
{
    const uh_item *a = first;
    const uh_item *b = second;
    if (a->track != b->track)
        return a->track < b->track ? -1 : 1;
    if (a->start_ns != b->start_ns)
        return a->start_ns < b->start_ns ? -1 : 1;
    if (a->end_ns != b->end_ns)
        return a->end_ns > b->end_ns ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

static bool expect_next(void *context, const uh_item *item, uh_span notes, GError **)
{
    const uh_item *expected = (*(const uh_item **)context)++;
    assert_int_equal(compare_items(item, expected), 0);
    assert_int_equal(item->site, expected->site);
    assert_int_equal(item->kind, expected->kind);
    assert_int_equal(notes.size, notes_for(expected).size);
    assert_memory_equal(notes.data, notes_for(expected).data, notes.size);
    return true;
}

static uh_item random_item(GRand *random, uint64_t order)
{
    int64_t scale = (int64_t)1 << g_rand_int_range(random, 0, 3) * 28;
    int64_t start = g_rand_int_range(random, -60, 60) * scale;
    return (uh_item){
        .start_ns = start,
        .end_ns = start + g_rand_int_range(random, 0, 3) * scale,
        .order = order,
        .track = (uint32_t)g_rand_int_range(random, 1, 5) * 300,
        .site = (uint32_t)g_rand_int_range(random, 1, 1 << 24),
        .kind = (uint32_t)g_rand_int_range(random, 0, UH_ITEM_KINDS),
    };
}

static void items_come_back_in_order_with_their_notes(void **state)
{
    for (size_t i = 0; i < sizeof note_bytes; i++)
        note_bytes[i] = (uint8_t)g_rand_int(*state);
    g_autofree uh_item *items = g_new(uh_item, ITEM_COUNT);
    g_autoptr(uh_sorter) sorter = uh_sorter_new();
    uh_batch batch = {.sorter = sorter};
    for (size_t i = 0; i < ITEM_COUNT; i++) {
        items[i] = random_item(*state, i);
        uh_batch_add(&batch, items[i], notes_for(&items[i]));
        if (i < 3 || i + 1 == ITEM_COUNT || g_rand_int_range(*state, 0, 3000) == 0)
            assert_true(uh_batch_spill(&batch, nullptr));
    }
    uh_batch_free(&batch);

    qsort(items, ITEM_COUNT, sizeof *items, compare_items);
    const uh_item *next = items;
    assert_true(uh_sorter_drain(sorter, expect_next, &next, &(uh_stage){}, nullptr));
    assert_ptr_equal(next, items + ITEM_COUNT);
}

/* A lane has room unless one of its zones ends inside the new one. */
static uint32_t first_lane_with_room(const uh_item *placed, size_t count, const uh_item *zone)
{
    bool blocked[ZONE_COUNT] = {false};
    for (size_t i = 0; i < count; i++)
        blocked[placed[i].track] |=
            placed[i].end_ns > zone->start_ns && placed[i].end_ns < zone->end_ns;
    uint32_t lane = 0;
    while (blocked[lane])
        lane++;
    return lane;
}

static void a_zone_takes_the_first_lane_with_room(void **state)
{
    g_autofree uh_item *zones = g_new0(uh_item, ZONE_COUNT);
    uh_lanes *lanes = uh_lanes_new();
    int64_t now = -1000;
    uint32_t highest = 0;
    for (size_t i = 0; i < ZONE_COUNT; i++) {
        now += g_rand_int_range(*state, 0, 3);
        zones[i] = (uh_item){.start_ns = now, .end_ns = now + g_rand_int_range(*state, 0, 200)};
        zones[i].track = uh_lanes_place(lanes, zones[i].start_ns, zones[i].end_ns);
        assert_int_equal(zones[i].track, first_lane_with_room(zones, i, &zones[i]));
        highest = MAX(highest, zones[i].track);
    }
    assert_true(highest > 16);
    uh_lanes_free(lanes);
}

int main(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(items_come_back_in_order_with_their_notes, random),
        cmocka_unit_test_prestate(a_zone_takes_the_first_lane_with_room, random),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
