#include "import/memtrace/memtrace.h"

#include "import/error.h"
#include "import/memtrace/clerk.h"

#include <inttypes.h>

/* Roughly how much of the time has gone when all is read, if the deeds are then still to be merged.
 */
#define AFTER_READING 0.7

enum {
    BATCH_DEEDS = 32768,
    BATCH_RECORD_BYTES = 1 << 20,
};

struct uh_memtrace {
    uh_writer *writer; /* which is the clerk's while it works */
    uh_packets packets;
    uh_decoder *decoder;
    uh_clerk clerk;
    guint domains; /* that are defined */
    uh_stage reading;
    uh_stage merging;

    struct {
        int64_t count;
        uint64_t first_offset;
    } packets_judged[UH_PACKET_VERDICTS];
    GError *damage; /* at which reading has stopped */
};

bool uh_memtrace_recognises(uh_span head)
{
    return uh_is_packet(head);
}

/* ---- What went wrong ---- */

static void tally(const uh_memtrace *m, uh_tally_kind kind, int64_t amount)
{
    if (amount > 0)
        uh_writer_define(m->writer, &(uh_record){UH_RECORD_TALLY, .tally = {kind, 0, amount}});
}

static void tally_errors(const uh_memtrace *m, uh_book_errors errors)
{
    tally(m, UH_TALLY_STRAY_FREE, errors.stray_frees);
    tally(m, UH_TALLY_MISSING_FREE, errors.missing_frees);
}

static void label_packets(const uh_memtrace *m)
{
    auto judged = m->packets_judged;
    if (judged[UH_PACKET_FORKED].count > 0)
        uh_define_label(m->writer, "packets of forked children", "%" PRId64,
                        judged[UH_PACKET_FORKED].count);
    if (judged[UH_PACKET_BAD_NAMES].count > 0)
        uh_define_label(m->writer, UH_FLAW "names",
                        "the memtrace file has unreadable names in the packet at offset %" PRIu64
                        ", as when a column is past 1023 in memtrace up to 0.2.3: functions may be "
                        "wrong or missing, but sizes and times are right",
                        judged[UH_PACKET_BAD_NAMES].first_offset);
    if (judged[UH_PACKET_BAD_STACKS].count > 0)
        uh_define_label(m->writer, UH_FLAW "stacks",
                        "the packet at offset %" PRIu64
                        " of the memtrace file does not follow from those before it, of which a "
                        "forked child wrote some: stacks may be wrong, and events missing",
                        judged[UH_PACKET_BAD_STACKS].first_offset);
}

/* Returns whether all of the file has been read. */
static bool label_end(const uh_memtrace *m)
{
    if (m->damage)
        uh_define_label(m->writer, UH_FLAW "events",
                        "the memtrace file is damaged, and reading stops at offset %" PRIu64 ": %s",
                        m->packets.offset, m->damage->message);
    else if (uh_memtrace_is_cut(m))
        uh_define_label(m->writer, UH_FLAW "events",
                        "the memtrace file is cut off, and reading stops at offset %" PRIu64
                        ", where its last packet is unfinished",
                        m->packets.offset);
    return !m->damage && !uh_memtrace_is_cut(m);
}

/* ---- Importing ---- */

static bool take_first_packet(uh_memtrace *m, GError **error)
{
    uh_packet packet;
    uh_memtrace_process process;
    g_autoptr(GError) cause = nullptr;
    if (!uh_packets_next(&m->packets, &packet, &cause) ||
        !uh_take_process(&packet, m->writer, m->clerk.keeper, &process, &cause))
        return uh_import_fail(error, "the memtrace file cannot be read from offset 0: %s",
                              cause ? cause->message : "its first packet is cut off");
    uh_bookkeeper_trust_keys(m->clerk.keeper);
    m->decoder = uh_decoder_new(process);
    m->clerk.merges = process.has_domains;
    m->reading.to = m->merging.from = process.has_domains ? AFTER_READING : 1;
    return true;
}

uh_memtrace *uh_memtrace_begin(uh_input *input, uh_writer *writer, const uh_import_options *options,
                               GError **error)
{
    uh_memtrace *m = g_new(uh_memtrace, 1);
    *m = (uh_memtrace){writer, .clerk.stacks.writer = writer, .packets.input = input,
                       .reading = {options->progress, 0, 1}, .merging = {options->progress, 1, 1}};
    m->clerk.keeper =
        uh_bookkeeper_new(&m->clerk.stacks, UH_MEMTRACE_TRACK, UH_MEMTRACE_UNIT_NS, 0);
    if (uh_writer_sound(writer, error) && take_first_packet(m, error))
        return m;
    uh_memtrace_free(m);
    return nullptr;
}

void uh_memtrace_free(uh_memtrace *import)
{
    uh_clerk_free(&import->clerk);
    g_clear_pointer(&import->decoder, uh_decoder_free);
    uh_packets_free(&import->packets);
    g_clear_error(&import->damage);
    g_free(import);
}

static bool pass_on(uh_memtrace *m, GError **error)
{
    if (!uh_clerk_wait(&m->clerk, error))
        return false;
    uh_decoder *decoder = m->decoder;
    for (; m->domains < decoder->domain_numbers->len; m->domains++)
        uh_define_domain(m->writer, m->domains,
                         g_array_index(decoder->domain_numbers, uint16_t, m->domains));
    if (decoder->deeds.count > 0 || decoder->stacks.records.size > 0)
        uh_clerk_give(&m->clerk, &decoder->deeds, &decoder->stacks.records);
    return true;
}

static bool take_packet(uh_memtrace *m, uh_packet *packet, GError **error)
{
    uh_decoder *decoder = m->decoder;
    uh_packet_verdict verdict = uh_decode_packet(decoder, packet, &m->damage);
    if (m->packets_judged[verdict].count++ == 0)
        m->packets_judged[verdict].first_offset = m->packets.offset;
    uh_stage_report(&m->reading, uh_input_share(m->packets.input));
    bool is_batch =
        decoder->deeds.count >= BATCH_DEEDS || decoder->stacks.records.size >= BATCH_RECORD_BYTES;
    return !is_batch || pass_on(m, error);
}

/* Damage ends the reading, but is no failure. The clerk is idle afterwards. */
static bool read_on(uh_memtrace *m, GError **error)
{
    for (uh_packet packet; !m->damage && uh_packets_next(&m->packets, &packet, &m->damage);) {
        if (!take_packet(m, &packet, error))
            return false;
    }
    return pass_on(m, error) && uh_clerk_wait(&m->clerk, error) &&
           uh_deed_backlog_settle(&m->clerk.backlog, m->clerk.keeper, &m->merging, error);
}

bool uh_memtrace_catch_up(uh_memtrace *import)
{
    uint64_t offset = import->packets.offset;
    uh_input_resume(import->packets.input);
    bool sound = read_on(import, nullptr) && !import->damage;
    if (import->packets.offset > offset)
        tally_errors(import, uh_bookkeeper_flush(import->clerk.keeper));
    return uh_writer_flush(import->writer) == 0 && sound;
}

bool uh_memtrace_is_cut(const uh_memtrace *import)
{
    return import->packets.size > 0 || uh_input_cut(import->packets.input);
}

static bool finish(uh_memtrace *m, GError **error)
{
    int64_t end_ns = m->decoder->latest * UH_MEMTRACE_UNIT_NS;
    tally_errors(m, uh_bookkeeper_close(g_steal_pointer(&m->clerk.keeper)));
    tally(m, UH_TALLY_CLOCK_REVERSE, m->decoder->clock_reversals);
    label_packets(m);
    uh_writer_finish(m->writer, (struct uh_finish_record){label_end(m), .end_ns = end_ns});
    return uh_writer_sound(m->writer, error);
}

bool uh_memtrace_import(uh_input *input, uh_writer *writer, const uh_import_options *options,
                        GError **error)
{
    uh_memtrace *m = uh_memtrace_begin(input, writer, options, error);
    bool imported = m && read_on(m, error) && finish(m, error);
    g_clear_pointer(&m, uh_memtrace_free);
    return imported;
}
