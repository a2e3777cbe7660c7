#include "import/catalog.h"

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

    /* These give the ids of texts. */
    uh_map process_names;
    uh_map thread_names;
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
    return id ? uh_map_key(&catalog->texts, id - 1).first : (uh_span){0};
}

uh_catalog *uh_catalog_new(uh_writer *writer)
{
    uh_catalog *catalog = g_new0(uh_catalog, 1);
    catalog->writer = writer;
    uh_map_set(&catalog->texts, &(uh_key){0}, UH_EMPTY_TEXT);
    return catalog;
}

void uh_catalog_free(uh_catalog *catalog)
{
    uh_map_clear(&catalog->texts);
    uh_map_clear(&catalog->sites);
    uh_map_clear(&catalog->processes);
    uh_map_clear(&catalog->threads);
    uh_map_clear(&catalog->process_names);
    uh_map_clear(&catalog->thread_names);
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
        uh_record record = {UH_RECORD_SITE, .site = {.id = id,
                                                     .kind = kind,
                                                     .name = text_of(catalog, name),
                                                     .category = text_of(catalog, category)}};
        uh_writer_define(catalog->writer, &record);
    }
    return id;
}

uint32_t uh_catalog_site_name(const uh_catalog *catalog, uint32_t site)
{
    site_key key;
    memcpy(&key, uh_map_key(&catalog->sites, site - 1).first.data, sizeof key);
    return key.name;
}

uint32_t uh_catalog_thread(uh_catalog *catalog, uh_span pid, uh_span tid, GError **error)
{
    if (!id_of(&catalog->processes, &(uh_key){.first = pid}, "processes", error))
        return 0;
    return id_of(&catalog->threads, &(uh_key){pid, tid}, "threads", error);
}

static bool set_name(uh_catalog *catalog, uh_map *names, uh_key owner, uh_span name, GError **error)
{
    uint32_t text = uh_catalog_text(catalog, name, error);
    if (text)
        uh_map_set(names, &owner, text);
    return text != 0;
}

bool uh_catalog_name_thread(uh_catalog *catalog, uh_span pid, uh_span tid, uh_span name,
                            GError **error)
{
    return set_name(catalog, &catalog->thread_names, (uh_key){pid, tid}, name, error);
}

bool uh_catalog_name_process(uh_catalog *catalog, uh_span pid, uh_span name, GError **error)
{
    return set_name(catalog, &catalog->process_names, (uh_key){.first = pid}, name, error);
}

static void define_track(uh_catalog *catalog, uint32_t id, uint32_t thread)
{
    uh_key key = uh_map_key(&catalog->threads, thread - 1);
    struct uh_track_record track = {
        .id = id,
        .process = uh_map_get(&catalog->processes, &(uh_key){.first = key.first}),
        .kind = UH_TRACK_THREAD,
        .lane_of = id == thread ? 0 : thread,
        .os_id = key.second,
        .name = text_of(catalog, uh_map_get(&catalog->thread_names, &key)),
    };
    uh_writer_define(catalog->writer, &(uh_record){UH_RECORD_TRACK, .track = track});
}

void uh_catalog_define_threads(uh_catalog *catalog)
{
    for (uint32_t id = 1; id <= catalog->processes.count; id++) {
        uh_key key = uh_map_key(&catalog->processes, id - 1);
        struct uh_process_record process = {
            .id = id,
            .os_id = key.first,
            .name = text_of(catalog, uh_map_get(&catalog->process_names, &key)),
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
