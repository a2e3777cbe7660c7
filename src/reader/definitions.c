#include "reader/definitions.h"

#include "format/kind_names.h"

void uh_append_valid(GString *text, uh_span bytes)
{
    for (size_t done = 0; done < bytes.size;) {
        const char *piece = (const char *)bytes.data + done;
        size_t size = strnlen(piece, bytes.size - done);
        if (g_utf8_validate_len(piece, size, nullptr)) {
            g_string_append_len(text, piece, (gssize)size);
        } else {
            g_autofree char *mended = g_utf8_make_valid(piece, (gssize)size);
            g_string_append(text, mended);
        }
        if (done + size < bytes.size)
            g_string_append(text, UH_TEXT_NUL);
        done += size + 1;
    }
}

const char *uh_trace_intern(uh_trace *trace, uh_span bytes)
{
    g_autoptr(GString) text = g_string_sized_new(bytes.size);
    uh_append_valid(text, bytes);
    return g_string_chunk_insert_const(trace->texts, text->str);
}

static const char *constant(uh_trace *trace, const char *text)
{
    return g_string_chunk_insert_const(trace->texts, text);
}

/* Ids are dense and each costs the file a byte at least, so a small file cannot ask for much. */
static bool possible(const uh_trace *trace, int64_t id)
{
    return id >= 0 && id <= UH_MAX_ID && (uint64_t)id <= trace->size;
}

static bool need_process(uh_trace *trace, int64_t id)
{
    while (possible(trace, id) && trace->processes->len <= id) {
        const char *none = constant(trace, "");
        uh_process stand_in = {none, none, none, none};
        g_array_append_val(trace->processes, stand_in);
    }
    return possible(trace, id);
}

bool uh_need_track(uh_trace *trace, int64_t id)
{
    while (possible(trace, id) && trace->tracks->len <= id) {
        uh_track stand_in = {constant(trace, "(name lost)"), constant(trace, ""),
                             .owner = trace->tracks->len};
        g_array_append_val(trace->tracks, stand_in);
    }
    return possible(trace, id);
}

static bool need_site(uh_trace *trace, int64_t id)
{
    while (possible(trace, id) && trace->sites->len <= id) {
        const char *none = constant(trace, "");
        uh_source_site stand_in = {constant(trace, "(name lost)"), none, .category = none};
        g_array_append_val(trace->sites, stand_in);
    }
    return possible(trace, id);
}

static bool need_heap(uh_trace *trace, int64_t id)
{
    while (possible(trace, id) && trace->heaps->len <= id)
        g_array_append_vals(trace->heaps, &(uh_heap){.name = constant(trace, "(name lost)")}, 1);
    return possible(trace, id);
}

static void define_process(uh_trace *trace, const struct uh_process_record *record)
{
    if (record->id == 0 || !need_process(trace, record->id))
        return;
    *uh_process_at(trace, (size_t)record->id) = (uh_process){
        .os_id = uh_trace_intern(trace, record->os_id),
        .name = uh_trace_intern(trace, record->name),
        .build_id = uh_trace_intern(trace, record->build_id),
        .clock = uh_trace_intern(trace, record->clock),
    };
}

static void define_track(uh_trace *trace, const struct uh_track_record *record)
{
    if (record->id == 0 || !uh_need_track(trace, record->id))
        return;
    bool is_lane = record->lane_of > 0 && record->lane_of < record->id;
    bool known_kind = record->kind >= 0 && record->kind <= UH_TRACK_MEMORY;
    uh_track *track = uh_track_at(trace, (size_t)record->id);
    track->name = uh_trace_intern(trace, record->name);
    track->os_id = uh_trace_intern(trace, record->os_id);
    track->process = need_process(trace, record->process) ? (uint32_t)record->process : 0;
    track->owner =
        is_lane ? uh_track_at(trace, (size_t)record->lane_of)->owner : (uint32_t)record->id;
    track->kind = known_kind ? (uh_track_kind)record->kind : UH_TRACK_ASYNC;
    if (!*track->name) {
        g_autofree char *name = g_strconcat(uh_track_kind_names[track->kind],
                                            *track->os_id ? " " : "", track->os_id, nullptr);
        track->name = constant(trace, name);
    }
}

static void define_site(uh_trace *trace, const struct uh_site_record *record)
{
    if (record->id == 0 || !need_site(trace, record->id))
        return;
    bool known_kind = record->kind >= 0 && record->kind < UH_SITE_KINDS;
    *uh_site_at(trace, (size_t)record->id) = (uh_source_site){
        .name = uh_trace_intern(trace, record->name),
        .file = uh_trace_intern(trace, record->file),
        .line = record->line,
        .kind = known_kind ? (uh_site_kind)record->kind : UH_SITE_ZONE,
        .category = uh_trace_intern(trace, record->category),
    };
}

static void define_heap(uh_trace *trace, const struct uh_heap_record *record)
{
    if (record->id == 0 || !need_heap(trace, record->id))
        return;
    *uh_heap_at(trace, (uint64_t)record->id) = (uh_heap){
        .name = uh_trace_intern(trace, record->name),
        .process = need_process(trace, record->process) ? (uint32_t)record->process : 0,
        .sampling = uh_heap_sampling_of(record),
    };
}

/* The index in `items` of the item with this key, which is a new zeroed one if there was none. */
static guint place_of(GHashTable *places, gconstpointer key, GArray *items)
{
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(places, key));
    if (number == 0) {
        number = items->len + 1;
        g_array_set_size(items, number);
        g_hash_table_insert(places, (gpointer)key, GUINT_TO_POINTER(number));
    }
    return number - 1;
}

static void define_label(uh_trace *trace, GHashTable *places, const struct uh_label_record *record)
{
    uh_trace_label label = {uh_trace_intern(trace, record->key),
                            uh_trace_intern(trace, record->value)};
    guint place = place_of(places, label.key, trace->labels);
    g_array_index(trace->labels, uh_trace_label, place) = label;
}

static gpointer key_of(const uh_tally *tally)
{
    return GUINT_TO_POINTER(tally->site * UH_TALLY_KINDS + tally->kind);
}

static void add_tally(uh_trace *trace, GHashTable *places, uh_tally tally)
{
    if (tally.kind < 0 || tally.kind >= UH_TALLY_KINDS || tally.amount <= 0 ||
        tally.amount >= UH_MAX_TIME)
        return;
    if (!need_site(trace, tally.site))
        tally.site = 0;
    guint place = place_of(places, key_of(&tally), trace->tallies);
    uh_tally *sum = &g_array_index(trace->tallies, uh_tally, place);
    tally.amount = uh_min(sum->amount + tally.amount, UH_MAX_TIME - 1);
    *sum = tally;
}

static bool is_time(int64_t ns)
{
    return ns >= 0 && ns < UH_MAX_TIME;
}

static void add_gap(uh_trace *trace, uh_gap gap)
{
    if (!uh_need_track(trace, gap.track))
        gap.track = 0;
    if (gap.reason < 0 || gap.reason >= UH_GAP_REASONS)
        gap.reason = UH_GAP_DROPPED;
    if (is_time(gap.begin_ns) && is_time(gap.end_ns) && is_time(gap.events))
        g_array_append_val(trace->gaps, gap);
}

static void add_setting(uh_trace *trace, const struct uh_setting_record *record)
{
    if (record->kind <= 0 || record->kind >= UH_SETTING_KINDS || !is_time(record->time_ns))
        return;
    uh_trace_setting setting = {
        .kind = (uh_setting_kind)record->kind,
        .process = need_process(trace, record->process) ? (uint32_t)record->process : 0,
        .name = uh_trace_intern(trace, record->name),
        .value = uh_max(record->value, -1),
        .since_ns = record->time_ns,
        .until_ns = UH_MAX_TIME,
    };
    g_array_append_val(trace->settings, setting);
}

static guint hash_setting(gconstpointer key)
{
    const uh_trace_setting *setting = key;
    return g_direct_hash(setting->name) ^
           (setting->process * UH_SETTING_KINDS + setting->kind) * 0x9e3779b9U;
}

static gboolean same_setting(gconstpointer left, gconstpointer right)
{
    const uh_trace_setting *a = left;
    const uh_trace_setting *b = right;
    return a->kind == b->kind && a->process == b->process && a->name == b->name;
}

/* Each value lasts until the next of the same setting. */
static void end_replaced_settings(uh_trace *trace)
{
    g_autoptr(GHashTable) latest = g_hash_table_new(hash_setting, same_setting);
    for (guint i = 0; i < trace->settings->len; i++) {
        uh_trace_setting *setting = uh_setting_at(trace, i);
        uh_trace_setting *before = g_hash_table_lookup(latest, setting);
        if (before)
            before->until_ns = setting->since_ns = uh_max(setting->since_ns, before->since_ns);
        g_hash_table_add(latest, setting);
    }
}

/* For place_of. */
static void find_places(const uh_trace *trace, GHashTable *labels, GHashTable *tallies)
{
    for (guint i = 0; i < trace->labels->len; i++)
        g_hash_table_insert(labels, (gpointer)g_array_index(trace->labels, uh_trace_label, i).key,
                            GUINT_TO_POINTER(i + 1));
    for (guint i = 0; i < trace->tallies->len; i++)
        g_hash_table_insert(tallies, key_of(&g_array_index(trace->tallies, uh_tally, i)),
                            GUINT_TO_POINTER(i + 1));
}

void uh_apply_definitions(uh_trace *trace, const GByteArray *definitions)
{
    g_autoptr(GHashTable) labels = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GHashTable) tallies = g_hash_table_new(nullptr, nullptr);
    find_places(trace, labels, tallies);
    if (!trace->host)
        trace->host = trace->source = constant(trace, "");
    need_process(trace, 0);
    uh_need_track(trace, 0);
    need_site(trace, 0);
    need_heap(trace, 0);

    uh_cursor cursor = uh_cursor_over((uh_span){definitions->data, definitions->len});
    for (uh_record record; uh_take_record(&cursor, &record);) {
        switch (record.kind) {
        case UH_RECORD_TRACE:
            trace->wall_ns = record.trace.wall_ns;
            trace->monotonic_ns = record.trace.monotonic_ns;
            trace->host = uh_trace_intern(trace, record.trace.host);
            trace->source = uh_trace_intern(trace, record.trace.source);
            break;
        case UH_RECORD_PROCESS:
            define_process(trace, &record.process);
            break;
        case UH_RECORD_TRACK:
            define_track(trace, &record.track);
            break;
        case UH_RECORD_SITE:
            define_site(trace, &record.site);
            break;
        case UH_RECORD_HEAP:
            define_heap(trace, &record.heap);
            break;
        case UH_RECORD_LABEL:
            define_label(trace, labels, &record.label);
            break;
        case UH_RECORD_GAP:
            add_gap(trace, record.gap);
            break;
        case UH_RECORD_TALLY:
            add_tally(trace, tallies, record.tally);
            break;
        case UH_RECORD_SETTING:
            add_setting(trace, &record.setting);
            break;
        case UH_RECORD_FINISH:
            trace->finished = record.finish.complete && trace->contents.has_end;
            trace->duration_ns = is_time(record.finish.end_ns) ? record.finish.end_ns : 0;
            trace->signal = record.finish.signal;
            break;
        default:
            break;
        }
    }
    end_replaced_settings(trace);
    trace->finished &= !cursor.failed;
}
