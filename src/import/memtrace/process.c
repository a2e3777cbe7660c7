#include "import/memtrace/process.h"

#include "import/error.h"

typedef struct description {
    double sample_rate;
    unsigned word_bits;
    const char *executable;
    const char *host;
    const char *parameters;
    uint64_t pid;
    const char *context;
} description;

void uh_define_label(uh_writer *writer, const char *key, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *value = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (*value)
        uh_writer_define(writer,
                         &(uh_record){UH_RECORD_LABEL, .label = {uh_text(key), uh_text(value)}});
}

void uh_define_domain(uh_writer *writer, uint32_t index, uint16_t number)
{
    g_autofree char *name = g_strdup_printf("domain %u", number);
    struct uh_track_record track = {UH_MEMTRACE_FIRST_DOMAIN + index, UH_MEMTRACE_PROCESS,
                                    UH_TRACK_THREAD, .name = uh_text(name)};
    uh_writer_define(writer, &(uh_record){UH_RECORD_TRACK, .track = track});
}

static bool take_description(uh_packet *packet, description *d, GError **error)
{
    /* A smaller rate would make one sample stand for more bytes than a trace can count. */
    constexpr double LEAST_RATE = 1e-17;

    uh_fields *fields = &packet->events;
    bool is_description = uh_take_field(fields, 4) >> UH_TIME_BITS == UH_EVENT_DESCRIBES;
    uint64_t rate = uh_take_field(fields, 8);
    memcpy(&d->sample_rate, &rate, sizeof rate);
    d->word_bits = (unsigned)uh_take_field(fields, 1);
    d->executable = uh_take_string(fields);
    d->host = uh_take_string(fields);
    d->parameters = uh_take_string(fields);
    d->pid = uh_take_field(fields, 8);
    d->context = packet->version >= UH_FIRST_WITH_CONTEXT ? uh_take_string(fields) : "";

    if (!is_description || fields->cursor.failed)
        return uh_import_fail(error, "its first packet does not describe the process");
    if (!(d->sample_rate >= LEAST_RATE && d->sample_rate <= 1))
        return uh_import_fail(error, "its sample rate is %g, and must be from %g to 1",
                              d->sample_rate, LEAST_RATE);
    if (d->word_bits != 32 && d->word_bits != 64)
        return uh_import_fail(error, "its words have %u bits, and must have 32 or 64",
                              d->word_bits);
    return true;
}

static void define_heaps(const description *d, uh_writer *writer, uh_bookkeeper *keeper)
{
    static const char *const names[] = {[UH_MEMTRACE_MINOR] = "minor",
                                        [UH_MEMTRACE_MAJOR] = "major",
                                        [UH_MEMTRACE_EXTERNAL] = "external"};
    unsigned word_bytes = d->word_bits / 8;
    double sample_bytes = word_bytes / d->sample_rate;
    for (uint32_t id = UH_MEMTRACE_MINOR; id < UH_COUNT(names); id++) {
        g_autofree char *name = g_strconcat(UH_LIVE_BYTES, names[id], nullptr);
        struct uh_site_record counter = {id, UH_SITE_COUNTER, .name = uh_text(name)};
        uh_writer_define(writer, &(uh_record){UH_RECORD_SITE, .site = counter});

        struct uh_heap_record heap = {id, UH_MEMTRACE_PROCESS, uh_text(names[id]),
                                      .header_bytes = id == UH_MEMTRACE_EXTERNAL ? 0 : word_bytes};
        memcpy(&heap.sample_bytes, &sample_bytes, sizeof sample_bytes);
        uh_bookkeeper_define(keeper, heap, id);
    }
}

static void define_process(const description *d, uint64_t start_us, uh_writer *writer)
{
    bool has_date = start_us < UH_MAX_TIME / UH_MEMTRACE_UNIT_NS;
    struct uh_trace_record trace = {has_date ? (int64_t)start_us * UH_MEMTRACE_UNIT_NS : 0,
                                    .host = uh_text(d->host), .source = uh_text("memtrace")};
    uh_writer_define(writer, &(uh_record){UH_RECORD_TRACE, .trace = trace});

    g_autofree char *pid = g_strdup_printf("%" G_GUINT64_FORMAT, d->pid);
    struct uh_process_record process = {UH_MEMTRACE_PROCESS, uh_text(pid),
                                        .name = uh_text(d->executable)};
    uh_writer_define(writer, &(uh_record){UH_RECORD_PROCESS, .process = process});

    struct uh_track_record track = {UH_MEMTRACE_TRACK, UH_MEMTRACE_PROCESS, UH_TRACK_MEMORY,
                                    .name = uh_text("memory")};
    uh_writer_define(writer, &(uh_record){UH_RECORD_TRACK, .track = track});
}

bool uh_take_process(uh_packet *packet, uh_writer *writer, uh_bookkeeper *keeper,
                     uh_memtrace_process *process, GError **error)
{
    description d;
    if (!take_description(packet, &d, error))
        return false;
    *process = (uh_memtrace_process){packet->begin_us, d.pid, d.word_bits / 8,
                                     packet->version >= UH_FIRST_WITH_DOMAINS};
    define_process(&d, process->start_us, writer);
    define_heaps(&d, writer, keeper);

    char rate[G_ASCII_DTOSTR_BUF_SIZE];
    uh_define_label(writer, "memtrace version", "%u", packet->version);
    uh_define_label(writer, "sample rate", "%s",
                    g_ascii_formatd(rate, sizeof rate, "%.15g", d.sample_rate));
    uh_define_label(writer, "word size", "%u", d.word_bits);
    uh_define_label(writer, "context", "%s", d.context);
    uh_define_label(writer, "runtime parameters", "%s", d.parameters);
    return true;
}
