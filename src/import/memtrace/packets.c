#include "import/memtrace/packets.h"

#include "import/error.h"

constexpr uint32_t MAGIC = 0xc1fc1fc1;

enum {
    LAST_VERSION = 3,
    SHORTEST_HEADER = 66,
    DOMAIN_SIZE = 2,
    MAX_PACKET = 1 << 17, /* four times what memtrace itself writes */
};

bool uh_is_packet(uh_span head)
{
    return head.size >= sizeof MAGIC &&
           (uh_load_u32(head.data) == MAGIC || uh_load_u32(head.data) == GUINT32_SWAP_LE_BE(MAGIC));
}

/* Returns whether the packet then has so many bytes. */
static bool fill(uh_packets *packets, size_t size, GError **error)
{
    if (packets->size < size) {
        gssize count = uh_input_read(packets->input, packets->bytes + packets->size,
                                     size - packets->size, error);
        packets->size += (size_t)MAX(count, 0);
    }
    return packets->size >= size;
}

static bool check_version(uh_packets *packets, uint16_t version, GError **error)
{
    if (packets->offset > 0)
        return version == packets->version ||
               uh_import_fail(error, "a packet has version %u, after those of version %u", version,
                              packets->version);
    packets->version = version;
    return (version >= 1 && version <= LAST_VERSION) ||
           uh_import_fail(error, "it has version %u, and unhitch reads versions 1 to %d", version,
                          LAST_VERSION);
}

static bool check_size(uint64_t bits, uint16_t version, GError **error)
{
    uint64_t least = SHORTEST_HEADER + (version >= UH_FIRST_WITH_DOMAINS ? DOMAIN_SIZE : 0);
    return (bits % 8 == 0 && bits / 8 >= least && bits / 8 <= MAX_PACKET) ||
           uh_import_fail(error, "a packet has the impossible size of %" G_GUINT64_FORMAT " bits",
                          bits);
}

static bool read_packet(uh_packets *packets, uh_packet *packet, GError **error)
{
    if (!fill(packets, sizeof MAGIC, error))
        return false;
    uh_span header = {packets->bytes, SHORTEST_HEADER};
    if (!uh_is_packet(header))
        return uh_import_fail(error, "no packet starts there");
    if (!fill(packets, header.size, error))
        return false;

    uh_fields *fields = &packet->events;
    *fields = (uh_fields){uh_cursor_over(header), uh_load_u32(header.data) != MAGIC};
    uh_take_field(fields, sizeof MAGIC);
    uint64_t bits = uh_take_field(fields, 4);
    packet->begin_us = uh_take_field(fields, 8);
    packet->end_us = uh_take_field(fields, 8);
    uh_take_field(fields, 4); /* how long the writer took to flush */
    packet->version = (uint16_t)uh_take_field(fields, 2);
    if (!check_version(packets, packet->version, error) ||
        !check_size(bits, packet->version, error) || !fill(packets, bits / 8, error))
        return false;

    fields->cursor.end = packets->bytes + packets->size;
    packet->pid = uh_take_field(fields, 8);
    packet->domain =
        packet->version >= UH_FIRST_WITH_DOMAINS ? (uint16_t)uh_take_field(fields, DOMAIN_SIZE) : 0;
    packet->probe.slot = (uint16_t)uh_take_field(fields, 2);
    packet->probe.next = (uint16_t)uh_take_field(fields, 2);
    packet->probe.code = uh_take_field(fields, 8);
    packet->first_id = uh_take_field(fields, 8);
    packet->end_id = uh_take_field(fields, 8);
    return true;
}

bool uh_packets_next(uh_packets *packets, uh_packet *packet, GError **error)
{
    if (!packets->bytes)
        packets->bytes = g_malloc0(MAX_PACKET);
    if (packets->is_whole) {
        packets->offset += packets->size;
        packets->size = 0;
    }
    packets->is_whole = read_packet(packets, packet, error);
    return packets->is_whole;
}

void uh_packets_free(uh_packets *packets)
{
    g_free(packets->bytes);
}
