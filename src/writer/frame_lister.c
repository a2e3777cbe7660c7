#include "writer/frame_lister.h"

enum {
    /* A live view reads the events that are in no list yet, over and over. */
    LIST_FRAMES = 4096,
    LIST_BLOCKS = 256,
    LIST_WEIGHT = 1 << 20,

    WEIGHT_PER_FRAME = 48, /* the least, for a list to be small beside the events */
    MOST_SORTS = 32,
};

uh_frame_lister uh_frame_lister_new(uh_writer *writer, uint32_t unit_ns)
{
    return (uh_frame_lister){writer, .frames.unit_ns = unit_ns, .bundles.unit_ns = unit_ns};
}

static void end_bundle(uh_frame_lister *lister, uh_bundle *bundle)
{
    if (bundle->count > 0)
        uh_put_bundle(&lister->bundles, bundle);
    *bundle = (uh_bundle){.longest = bundle->longest};
}

/* NULL if there is no room for another. */
static uh_frame_sort *sort_of(uh_frame_lister *lister, const uh_listed_frame *frame)
{
    for (size_t i = 0; i < lister->sort_count; i++) {
        if (uh_same_sort(&lister->sorts[i].bundle.longest, frame))
            return &lister->sorts[i];
    }
    if (lister->sort_count == MOST_SORTS || !uh_grow(&lister->sorts, &lister->sort_capacity,
                                                     lister->sort_count + 1, sizeof *lister->sorts))
        return NULL;
    lister->sorts[lister->sort_count] = (uh_frame_sort){0};
    return &lister->sorts[lister->sort_count++];
}

void uh_frame_lister_add(uh_frame_lister *lister, const uh_listed_frame *frame)
{
    uh_frame_list_add(&lister->frames, frame);
    uh_frame_sort *sort = sort_of(lister, frame);
    lister->has_strays |= !sort;
    if (!sort)
        return;
    uh_bundle_add(&sort->bundle, frame);
    if (++sort->count % UH_BUNDLE_FRAMES == 0)
        end_bundle(lister, &sort->bundle);
}

static void end_list(uh_frame_lister *lister)
{
    if (lister->frames.count * WEIGHT_PER_FRAME <= lister->coverage.weight)
        uh_write_summary(lister->writer, (uh_block){.kind = UH_BLOCK_FRAMES}, lister->coverage,
                         &lister->frames.bytes);
    for (size_t i = 0; i < lister->sort_count; i++)
        end_bundle(lister, &lister->sorts[i].bundle);
    if (lister->frames.count > 0 && !lister->has_strays)
        uh_write_summary(lister->writer, (uh_block){.kind = UH_BLOCK_BUNDLES}, lister->coverage,
                         &lister->bundles.bytes);

    /* Sorts that are no longer in use must not keep out others for good. */
    if (lister->has_strays)
        lister->sort_count = 0;
    lister->has_strays = false;
    uh_frame_list_clear(&lister->frames);
    uh_frame_list_clear(&lister->bundles);
    lister->coverage = (uh_coverage){0};
}

void uh_frame_lister_add_block(uh_frame_lister *lister, const uh_block *block)
{
    lister->has_frames |= block->frames > 0;
    uh_coverage_extend(&lister->coverage, uh_coverage_of(block));
    if (lister->frames.count >= LIST_FRAMES || lister->coverage.blocks >= LIST_BLOCKS ||
        (lister->has_frames && lister->coverage.weight >= LIST_WEIGHT))
        end_list(lister);
}

void uh_frame_lister_close(uh_frame_lister *lister)
{
    if (lister->has_frames && lister->coverage.blocks > 1)
        end_list(lister);
    uh_frame_list_clear(&lister->frames);
    uh_frame_list_clear(&lister->bundles);
    uh_free(lister->sorts);
}
