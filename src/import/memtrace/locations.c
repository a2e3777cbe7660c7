#include "import/memtrace/locations.h"

/* Where the parts of a frame lie in its 48 bits. The columns, between these, are not kept. */
enum {
    LINE_MASK = (1 << 20) - 1,
    FILE_SHIFT = 38,
    FUNCTION_SHIFT = 43,
    RANK_MASK = 31,
    NEW_NAME = 31, /* as a rank, says that the name itself follows */
};

typedef struct uh_name_list name_list;

uh_locations uh_locations_new(uh_stacks *stacks)
{
    return (uh_locations){stacks, .framed = g_array_new(false, true, sizeof(bool)),
                          .texts = g_string_chunk_new(1 << 16)};
}

void uh_locations_free(uh_locations *locations)
{
    uh_map_clear(&locations->ids);
    g_array_unref(locations->framed);
    g_string_chunk_free(locations->texts);
}

uint32_t uh_location_of(uh_locations *locations, uint64_t code)
{
    uh_key key = {.first = {(const uint8_t *)&code, sizeof code}};
    uint32_t id = uh_map_get(&locations->ids, &key);
    if (id == 0 && (id = uh_stacks_new_location(locations->stacks))) {
        uh_map_set(&locations->ids, &key, id);
        g_array_set_size(locations->framed, id + 1);
    }
    return id;
}

/* Moves the name of some rank to the front, and returns its index. In a full list a new name takes
 * the index of the last, so a new file inherits that one's functions, as version 1 needs. */
static uint8_t take_name(uh_locations *locations, name_list *list, uint64_t rank, uh_fields *fields)
{
    if (rank == NEW_NAME) {
        if (list->count < UH_RECENT_NAMES) {
            list->order[list->count] = list->count;
            list->count++;
        }
        rank = list->count - 1U;
        list->names[list->order[rank]] =
            g_string_chunk_insert_const(locations->texts, uh_take_string(fields));
    } else if (rank >= list->count) {
        uh_fields_fail(fields);
        return 0;
    }
    uint8_t index = list->order[rank];
    memmove(list->order + 1, list->order, rank);
    list->order[0] = index;
    return index;
}

static struct uh_frame_record take_frame(uh_locations *locations, uh_recent_names *recent,
                                         uh_fields *fields)
{
    uint64_t bits = uh_take_field(fields, 4);
    bits |= uh_take_field(fields, 2) << 32;
    uint8_t file = take_name(locations, &recent->files, bits >> FILE_SHIFT & RANK_MASK, fields);
    if (fields->cursor.failed)
        return (struct uh_frame_record){};
    name_list *functions = &recent->functions[file];
    uint8_t function = take_name(locations, functions, bits >> FUNCTION_SHIFT & RANK_MASK, fields);
    return (struct uh_frame_record){.line = bits & LINE_MASK,
                                    .function = uh_text(functions->names[function]),
                                    .file = uh_text(recent->files.names[file])};
}

void uh_take_location(uh_locations *locations, uh_recent_names *recent, uh_fields *fields)
{
    uint64_t code = uh_take_field(fields, 8);
    size_t count = uh_take_field(fields, 1);
    struct uh_frame_record frames[UINT8_MAX];
    for (size_t i = 0; i < count && !fields->cursor.failed; i++)
        frames[i] = take_frame(locations, recent, fields);
    uint32_t id = fields->cursor.failed ? 0 : uh_location_of(locations, code);
    if (id == 0 || g_array_index(locations->framed, bool, id))
        return;
    g_array_index(locations->framed, bool, id) = true;
    for (size_t i = 0; i < count; i++) {
        frames[i].location = id;
        uh_stacks_add_frame(locations->stacks, frames[i]);
    }
}
