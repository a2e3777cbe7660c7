#include "import/catalog.h"

#include "format/kind_names.h"
#include "import/error.h"
#include "import/map.h"

typedef struct site_key {
    uint32_t name;
    uint32_t category;
    uint32_t kind;
} site_key;

struct uh_catalog {
    uh_writer *writer;
    uint32_t lane_count;

    /* These give ids, so an id less 1 is also the index of its key. */
    uh_map texts;
    uh_map sites;
    uh_map processes;
    uh_map threads;

    uh_map traits[UH_TRAITS]; /* these give the ids of texts */

    /* By site, for the loops over all events. */
    GByteArray *site_kinds;
    GArray *site_names; /* uint32_t */
};

static bool id_fits(uint32_t id, const char *things, GError **error)
{
    return id <= UH_MAX_ID ||
           uh_import_fail(error, "over %d %s, the most that a trace can hold", UH_MAX_ID, things);
}

static uint32_t id_of(uh_map *map, const uh_key *key, const char *things, GError **error)
{
    uint32_t id = uh_map_get(map, key);
    if (id == 0 && uh_text_fits(MAX(key->first.size, key->second.size), error) &&
        id_fits(map->count + 1, things, error)) {
        id = map->count + 1;
        uh_map_set(map, key, id);
    }
    return id;
}

/* Empty for the id 0. */
static uh_span text_of(const uh_catalog *catalog, uint32_t id)
{
    return id ? uh_map_key(&catalog->texts, id - 1).first : (uh_span){};
}

uh_catalog *uh_catalog_new(uh_writer *writer)
{
    uh_catalog *catalog = g_new0(uh_catalog, 1);
    catalog->writer = writer;
    catalog->site_kinds = g_byte_array_new();
    catalog->site_names = g_array_new(false, false, sizeof(uint32_t));
    uh_map_set(&catalog->texts, &(uh_key){}, UH_EMPTY_TEXT);
    return catalog;
}

void uh_catalog_free(uh_catalog *catalog)
{
    uh_map_clear(&catalog->texts);
    uh_map_clear(&catalog->sites);
    uh_map_clear(&catalog->processes);
    uh_map_clear(&catalog->threads);
    for (uh_trait trait = 0; trait < UH_TRAITS; trait++)
        uh_map_clear(&catalog->traits[trait]);
    g_byte_array_unref(catalog->site_kinds);
    g_array_unref(catalog->site_names);
    g_free(catalog);
}

uint32_t uh_catalog_text(uh_catalog *catalog, uh_span text, GError **error)
{
    return id_of(&catalog->texts, &(uh_key){.first = text}, "names", error);
}

uint32_t uh_catalog_text_count(const uh_catalog *catalog)
{
    return catalog->texts.count;
}

uint32_t uh_catalog_site(uh_catalog *catalog, uh_site_kind kind, uint32_t name, uint32_t category,
                         GError **error)
{
    site_key site = {name, category, kind};
    uh_key key = {.first = {(const uint8_t *)&site, sizeof site}};
    uint32_t known = catalog->sites.count;
    uint32_t id = id_of(&catalog->sites, &key, "sites", error);
    if (id > known) {
        g_byte_array_set_size(catalog->site_kinds, id + 1);
        g_array_append_val(catalog->site_names, name);
        uh_catalog_redefine_site(catalog, id, kind, (uh_span){}, 0);
    }
    return id;
}

void uh_catalog_redefine_site(uh_catalog *catalog, uint32_t site, uh_site_kind kind, uh_span file,
                              int64_t line)
{
    site_key key;
    memcpy(&key, uh_map_key(&catalog->sites, site - 1).first.data, sizeof key);
    struct uh_site_record record = {
        site, kind, line, text_of(catalog, key.name), file, text_of(catalog, key.category)};
    catalog->site_kinds->data[site] = (uint8_t)kind;
    uh_writer_define(catalog->writer, &(uh_record){UH_RECORD_SITE, .site = record});
}

const uint8_t *uh_catalog_site_kinds(const uh_catalog *catalog)
{
    return catalog->site_kinds->data;
}

uint32_t uh_catalog_site_name(const uh_catalog *catalog, uint32_t site)
{
    return g_array_index(catalog->site_names, uint32_t, site - 1);
}

bool uh_catalog_tally(uh_catalog *catalog, uh_tally_kind kind, const int64_t *counts,
                      uint32_t last_name, GError **error)
{
    for (uint32_t name = 1; name <= last_name; name++) {
        if (counts[name] == 0)
            continue;
        uint32_t site = uh_catalog_site(catalog, UH_SITE_END, name, UH_EMPTY_TEXT, error);
        if (!site)
            return false;
        uh_record record = {UH_RECORD_TALLY, .tally = {kind, site, counts[name]}};
        uh_writer_define(catalog->writer, &record);
    }
    return true;
}

uint32_t uh_catalog_thread(uh_catalog *catalog, uh_span pid, uh_span tid, GError **error)
{
    if (!id_of(&catalog->processes, &(uh_key){.first = pid}, "processes", error))
        return 0;
    return id_of(&catalog->threads, &(uh_key){pid, tid}, "threads", error);
}

uint32_t uh_catalog_process(const uh_catalog *catalog, uint32_t thread)
{
    uh_key process = {.first = uh_map_key(&catalog->threads, thread - 1).first};
    return uh_map_get(&catalog->processes, &process);
}

uint32_t uh_catalog_add_async(uh_catalog *catalog, uint32_t thread, uint32_t name, uint32_t owner,
                              GError **error)
{
    /* No thread has this for its id, as it is not UTF-8. */
    g_autofree char *tid = g_strdup_printf("\xff%u", catalog->threads.count);
    uh_span pid = uh_map_key(&catalog->processes, uh_catalog_process(catalog, thread) - 1).first;
    uh_key key = {pid, uh_text(tid)};
    uint32_t id = id_of(&catalog->threads, &key, "tracks", error);
    if (!id)
        return 0;
    uh_map_set(&catalog->traits[UH_THREAD_NAME], &key, name);
    uh_map_set(&catalog->traits[UH_THREAD_OS_ID], &key, UH_EMPTY_TEXT);
    bool described =
        uh_catalog_describe(catalog, pid, key.second, UH_THREAD_KIND,
                            uh_text(uh_track_kind_names[UH_TRACK_ASYNC]), error) &&
        (!owner || uh_catalog_describe(catalog, pid, key.second, UH_THREAD_LANE_OF,
                                       uh_map_key(&catalog->threads, owner - 1).second, error));
    return described ? id : 0;
}

bool uh_catalog_describe(uh_catalog *catalog, uh_span pid, uh_span tid, uh_trait trait,
                         uh_span text, GError **error)
{
    uh_key owner = {pid, trait >= UH_THREAD_NAME ? tid : (uh_span){}};
    uint32_t id = uh_catalog_text(catalog, text, error);
    if (id)
        uh_map_set(&catalog->traits[trait], &owner, id);
    return id != 0;
}

static uh_span trait_or(const uh_catalog *catalog, const uh_key *owner, uh_trait trait,
                        uh_span otherwise)
{
    uint32_t id = uh_map_get(&catalog->traits[trait], owner);
    return id ? text_of(catalog, id) : otherwise;
}

static uh_span trait_of(const uh_catalog *catalog, const uh_key *owner, uh_trait trait)
{
    return trait_or(catalog, owner, trait, (uh_span){});
}

static void define_track(uh_catalog *catalog, uint32_t id, uint32_t thread)
{
    uh_key key = uh_map_key(&catalog->threads, thread - 1);
    uh_key owner = {key.first, trait_or(catalog, &key, UH_THREAD_LANE_OF, key.second)};
    uint32_t owner_id = id == thread ? uh_map_get(&catalog->threads, &owner) : thread;
    struct uh_track_record track = {
        .id = id,
        .process = uh_catalog_process(catalog, thread),
        .kind = uh_kind_named(uh_track_kind_names, trait_of(catalog, &key, UH_THREAD_KIND)),
        .lane_of = owner_id < id ? owner_id : 0,
        .os_id = trait_or(catalog, &key, UH_THREAD_OS_ID, key.second),
        .name = trait_of(catalog, &key, UH_THREAD_NAME),
    };
    uh_writer_define(catalog->writer, &(uh_record){UH_RECORD_TRACK, .track = track});
}

void uh_catalog_define_threads(uh_catalog *catalog)
{
    for (uint32_t id = 1; id <= catalog->processes.count; id++) {
        uh_key key = uh_map_key(&catalog->processes, id - 1);
        struct uh_process_record process = {
            .id = id,
            .os_id = trait_or(catalog, &key, UH_PROCESS_OS_ID, key.first),
            .name = trait_of(catalog, &key, UH_PROCESS_NAME),
            .build_id = trait_of(catalog, &key, UH_PROCESS_BUILD_ID),
            .clock = trait_of(catalog, &key, UH_PROCESS_CLOCK),
        };
        uh_writer_define(catalog->writer, &(uh_record){UH_RECORD_PROCESS, .process = process});
    }
    for (uint32_t id = 1; id <= catalog->threads.count; id++)
        define_track(catalog, id, id);
}

uint32_t uh_catalog_add_lane(uh_catalog *catalog, uint32_t thread, GError **error)
{
    uint32_t id = catalog->threads.count + ++catalog->lane_count;
    if (!id_fits(id, "tracks", error))
        return 0;
    define_track(catalog, id, thread);
    return id;
}
