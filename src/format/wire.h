/* What a listening program and its peer say over TCP. docs/format.md is the specification.
 *
 * Each side starts with the magic and a greeting record. The peer's has the token, and the
 * program's the reason for a refusal, if any. After that the peer may send setting records, and it
 * leaves by shutting down its side. The program sends the bytes of a trace file, which it ends when
 * the peer leaves. If the peer wants no trace, it gets a record for each setting as it leaves. */
#ifndef UH_FORMAT_WIRE_H
#define UH_FORMAT_WIRE_H

#include "format/record.h"

#define UH_WIRE_MAGIC "\x89UHWIRE\n"

enum {
    UH_WIRE_MAGIC_SIZE = sizeof UH_WIRE_MAGIC - 1,
    UH_WIRE_VERSION = 1, /* the newest that a side knows; there is no other yet */
    UH_DEFAULT_PORT = 30056,
    UH_TOKEN_MAX = 255,      /* bytes */
    UH_WIRE_RECORD_MAX = 512 /* bytes of a greeting with its magic, or of a setting */
};

typedef struct uh_address {
    char host[256]; /* without brackets */
    int port;
} uh_address;

/* Reads "PORT", "HOST" or "HOST:PORT", where the host of IPv6 is in brackets. What is left out, and
 * the host "localhost", is 127.0.0.1 and UH_DEFAULT_PORT. */
bool uh_address_parse(const char *text, uh_address *address);

static inline void uh_put_greeting(uh_buffer *buffer, bool wants_trace, const char *text)
{
    uh_put_bytes(buffer, UH_WIRE_MAGIC, UH_WIRE_MAGIC_SIZE);
    uh_put_record(buffer, &(uh_record){UH_RECORD_GREETING,
                                       .greeting = {UH_WIRE_VERSION, wants_trace, uh_text(text)}});
}

#endif
