#include "import/chrome/names.h"

enum {
    MAX_CACHE_SIZE = 8 << 20 /* enough for some 100,000 names */
};

static uint32_t remember(uh_map *cache, const uh_key *key, uint32_t id)
{
    if (uh_map_size(cache) > MAX_CACHE_SIZE)
        uh_map_clear(cache);
    if (id)
        uh_map_set(cache, key, id);
    return id;
}

static GString *spell_pid(const uh_chrome_event *event)
{
    uh_span pid = event->of[UH_MEMBER_PID];
    GString *text = g_string_new(nullptr);
    uh_chrome_spell_id(pid.size ? pid : uh_text("0"), text);
    return text;
}

static GString *spell_tid(const uh_chrome_event *event)
{
    if (event->of[UH_MEMBER_TID].size == 0)
        return spell_pid(event);
    GString *text = g_string_new(nullptr);
    uh_chrome_spell_id(event->of[UH_MEMBER_TID], text);
    return text;
}

static uint32_t text_of(uh_names *names, uh_span token, GError **error)
{
    g_autoptr(GString) text = g_string_new(nullptr);
    uh_chrome_spell_name(token, text);
    return uh_catalog_text(names->catalog, uh_string_span(text), error);
}

static uint32_t site_of(uh_names *names, uh_site_kind kind, uint32_t name,
                        const uh_chrome_event *event, GError **error)
{
    uint32_t category = name ? text_of(names, event->of[UH_MEMBER_CAT], error) : 0;
    return category ? uh_catalog_site(names->catalog, kind, name, category, error) : 0;
}

uint32_t uh_names_track(uh_names *names, const uh_chrome_event *event, GError **error)
{
    uh_key key = {event->of[UH_MEMBER_PID], event->of[UH_MEMBER_TID]};
    uint32_t track = uh_map_get(&names->tracks, &key);
    if (track || !names->catalog)
        return track;

    g_autoptr(GString) pid = spell_pid(event);
    g_autoptr(GString) tid = spell_tid(event);
    track = uh_catalog_thread(names->catalog, uh_string_span(pid), uh_string_span(tid), error);
    return remember(&names->tracks, &key, track);
}

static inline uint32_t named_site(uh_names *names, uh_map *cache, uh_site_kind kind,
                                  const uh_chrome_event *event, GError **error)
{
    uh_key key = {event->of[UH_MEMBER_NAME], event->of[UH_MEMBER_CAT]};
    uint32_t site = uh_map_get(cache, &key);
    if (site || !names->catalog)
        return site;

    uint32_t name = text_of(names, key.first, error);
    return remember(cache, &key, site_of(names, kind, name, event, error));
}

uint32_t uh_names_zone_site(uh_names *names, const uh_chrome_event *event, GError **error)
{
    return named_site(names, &names->zone_sites, UH_SITE_ZONE, event, error);
}

uint32_t uh_names_flow_site(uh_names *names, const uh_chrome_event *event, GError **error)
{
    return named_site(names, &names->flow_sites, UH_SITE_FLOW, event, error);
}

uint32_t uh_names_known_site(const uh_names *names, const uh_chrome_event *event)
{
    return uh_map_get(&names->zone_sites,
                      &(uh_key){event->of[UH_MEMBER_NAME], event->of[UH_MEMBER_CAT]});
}

uint32_t uh_names_counter_site(uh_names *names, const uh_chrome_event *event, const GString *series,
                               GError **error)
{
    uh_key key = {uh_string_span(series), event->of[UH_MEMBER_CAT]};
    uint32_t site = uh_map_get(&names->counter_sites, &key);
    if (site || !names->catalog)
        return site;

    uint32_t name = uh_catalog_text(names->catalog, key.first, error);
    site = site_of(names, UH_SITE_COUNTER, name, event, error);
    return remember(&names->counter_sites, &key, site);
}

uint32_t uh_names_text(uh_names *names, const uh_chrome_event *event, GError **error)
{
    uh_key key = {.first = event->of[UH_MEMBER_NAME]};
    uint32_t text = key.first.size ? uh_map_get(&names->texts, &key) : UH_EMPTY_TEXT;
    if (text || !names->catalog)
        return text;
    return remember(&names->texts, &key, text_of(names, key.first, error));
}

bool uh_names_describe(uh_names *names, const uh_chrome_event *event, uh_trait trait, uh_span token,
                       GError **error)
{
    if (token.size == 0)
        return true;
    if (!names->catalog)
        return false;

    g_autoptr(GString) pid = spell_pid(event);
    g_autoptr(GString) tid = spell_tid(event);
    g_autoptr(GString) text = g_string_new(nullptr);
    uh_chrome_spell_name(token, text);
    return uh_catalog_describe(names->catalog, uh_string_span(pid), uh_string_span(tid), trait,
                               uh_string_span(text), error);
}

bool uh_names_learn(uh_names *names, const uh_chrome_event *event, GError **error)
{
    bool of_thread = uh_json_equals(event->of[UH_MEMBER_NAME], "thread_name");
    if (!of_thread && !uh_json_equals(event->of[UH_MEMBER_NAME], "process_name"))
        return true;
    return uh_names_describe(names, event, of_thread ? UH_THREAD_NAME : UH_PROCESS_NAME,
                             uh_json_member_named(event->of[UH_MEMBER_ARGS], "name"), error);
}

void uh_names_free(uh_names *names)
{
    uh_map_clear(&names->tracks);
    uh_map_clear(&names->zone_sites);
    uh_map_clear(&names->flow_sites);
    uh_map_clear(&names->counter_sites);
    uh_map_clear(&names->texts);
}
