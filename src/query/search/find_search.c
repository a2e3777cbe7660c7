#include "query/search/find_search.h"

enum {
    KEY_MEMORY = 4 << 20 /* for the keys from which the nearest are offered */
};

static bool choose_sites(uh_search *search, GError **error)
{
    const uh_request *request = &search->request;
    const char *timer =
        request->timer ? uh_zone_named(search->trace, request->timer, error) : nullptr;
    if (request->timer && !timer)
        return false;
    g_autoptr(GRegex) pattern =
        request->match ? uh_pattern_new("match", request->match, error) : nullptr;
    if (request->match && !pattern)
        return false;

    for (guint id = 0; id < search->trace->sites->len; id++) {
        const uh_source_site *site = uh_site_at(search->trace, id);
        search->named[id] = !uh_is_interlude(site->kind) && (!timer || site->name == timer) &&
                            (!pattern || uh_pattern_matches(pattern, uh_text(site->name)));
    }
    return true;
}

static bool read_conditions(uh_search *search, GError **error)
{
    const uh_request *request = &search->request;
    if (request->shorter_ns >= 0 && request->shorter_ns <= request->longer_ns) {
        g_set_error_literal(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                            "--shorter must be more than --longer, as zones have to be both");
        return false;
    }
    for (const char *const *text = request->where; text && *text; text++) {
        uh_condition condition;
        bool understood = uh_condition_parse(&condition, *text, error);
        g_array_append_val(search->conditions, condition);
        if (!understood)
            return false;
    }
    return true;
}

static void free_search(gpointer data)
{
    uh_search *search = data;
    for (unsigned worker = 0; worker < UH_MAX_WORKERS; worker++)
        g_array_unref(search->matches[worker]);
    for (guint i = 0; i < search->conditions->len; i++)
        uh_condition_free(&g_array_index(search->conditions, uh_condition, i));
    g_array_unref(search->conditions);
    g_free(search->named);
    uh_metadata_free(search->metadata);
    uh_selection_free(&search->selection);
    g_free(search);
}

uh_search *uh_search_new(const uh_question *question, GError **error)
{
    uh_search *search = uh_report_keep(question->report, g_new(uh_search, 1), free_search);
    *search = (uh_search){
        .trace = question->trace,
        .request = *question->request,
        .selection = uh_select(question->trace, question->request->window, question->tracks),
        .named = g_new(bool, question->trace->sites->len),
        .conditions = g_array_new(FALSE, FALSE, sizeof(uh_condition)),
    };
    search->metadata = uh_metadata_new(&search->selection);
    for (unsigned worker = 0; worker < UH_MAX_WORKERS; worker++)
        search->matches[worker] = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    return choose_sites(search, error) && read_conditions(search, error) ? search : nullptr;
}

bool uh_search_is_by_name(const uh_search *search)
{
    return search->request.longer_ns < 0 && search->request.shorter_ns < 0 &&
           search->conditions->len == 0;
}

static bool meets_conditions(const uh_search *search, unsigned worker, size_t zone)
{
    uh_span records = uh_metadata_of(search->metadata, worker, zone);
    for (guint i = 0; i < search->conditions->len; i++) {
        if (!uh_condition_holds(&g_array_index(search->conditions, uh_condition, i), records))
            return false;
    }
    return true;
}

const GArray *uh_search_block(uh_search *search, unsigned worker, size_t index, const uh_walk *walk)
{
    uh_metadata_visit(search->metadata, worker, index, walk);
    GArray *matches = g_array_set_size(search->matches[worker], (guint)walk->zone_count);
    uint32_t *found = (uint32_t *)matches->data;
    int64_t longer_ns = search->request.longer_ns;
    uint64_t shorter_ns = (uint64_t)search->request.shorter_ns; /* the largest if not given */

    /* Whether a zone matches is hard to predict, so they are picked without a branch. */
    guint count = 0;
    for (uint32_t i = 0; i < walk->zone_count; i++) {
        const uh_zone *zone = &walk->zones[i];
        int64_t time_ns = uh_search_time(search, zone);
        found[count] = i;
        count += (guint)(search->named[zone->site] & !(zone->flags & UH_ZONE_ELSEWHERE) &
                         (time_ns > longer_ns) & ((uint64_t)time_ns < shorter_ns));
    }
    if (search->conditions->len == 0)
        return g_array_set_size(matches, count);

    guint kept = 0;
    for (guint i = 0; i < count; i++) {
        if (meets_conditions(search, worker, found[i]))
            found[kept++] = found[i];
    }
    return g_array_set_size(matches, kept);
}

/* ---- Keys that do not exist ---- */

typedef struct key_list {
    GHashTable *wanted;
    pthread_mutex_t lock; /* for what follows */
    GHashTable *found;    /* all of the wanted keys that exist, and as many others as fit */
    size_t bytes;
} key_list;

static void list_keys(void *context, unsigned worker [[maybe_unused]],
                      size_t index [[maybe_unused]], const uh_walk *walk)
{
    key_list *keys = context;
    g_autoptr(GString) key = g_string_new(nullptr);
    pthread_mutex_lock(&keys->lock);
    for (size_t i = 0; i < walk->note_count; i++) {
        uh_record note = uh_note_record(&walk->notes[i]);
        if (note.kind != UH_NOTE_ARGUMENT)
            continue;
        uh_append_valid(g_string_truncate(key, 0), note.argument.key);
        if (!g_hash_table_contains(keys->found, key->str) &&
            (keys->bytes < KEY_MEMORY || g_hash_table_contains(keys->wanted, key->str))) {
            g_hash_table_add(keys->found, g_strdup(key->str));
            keys->bytes += key->len + 1;
        }
    }
    pthread_mutex_unlock(&keys->lock);
}

/* The caller frees the set. */
static GHashTable *find_keys(uh_trace *trace, const GPtrArray *wanted)
{
    key_list keys = {.wanted = g_hash_table_new(g_str_hash, g_str_equal),
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .found = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr)};
    for (guint i = 0; i < wanted->len; i++)
        g_hash_table_add(keys.wanted, g_ptr_array_index(wanted, i));
    g_autofree bool *tracks = g_new(bool, trace->tracks->len);
    memset(tracks, true, trace->tracks->len * sizeof *tracks);

    uh_selection all = uh_select_notes(trace, UH_ALL_TIME, tracks, uh_note_bit(UH_NOTE_ARGUMENT));
    uh_scan(&all, 1, uh_worker_count(), list_keys, &keys);
    uh_selection_free(&all);
    g_hash_table_unref(keys.wanted);
    return keys.found;
}

bool uh_search_check_keys(const uh_search *search, const char *other_key, GError **error)
{
    g_autoptr(GPtrArray) wanted = g_ptr_array_new();
    for (guint i = 0; i < search->conditions->len; i++)
        g_ptr_array_add(wanted, g_array_index(search->conditions, uh_condition, i).key);
    if (other_key)
        g_ptr_array_add(wanted, (gpointer)other_key);
    if (wanted->len == 0)
        return true;

    g_autoptr(GHashTable) found = find_keys(search->trace, wanted);
    for (guint i = 0; i < wanted->len; i++) {
        if (g_hash_table_contains(found, g_ptr_array_index(wanted, i)))
            continue;
        g_autoptr(GPtrArray) names = g_ptr_array_new();
        g_autoptr(GList) keys = g_list_sort(g_hash_table_get_keys(found), (GCompareFunc)strcmp);
        for (const GList *key = keys; key; key = key->next)
            g_ptr_array_add(names, key->data);
        uh_set_unknown_name(error, "metadata key", g_ptr_array_index(wanted, i), names);
        return false;
    }
    return true;
}
