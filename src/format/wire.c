#include "format/wire.h"

#include <stdlib.h>

#define DIGITS "0123456789"

bool uh_address_parse(const char *text, uh_address *address)
{
    *address = (uh_address){"127.0.0.1", UH_DEFAULT_PORT};
    const char *port = text;
    if (text[strspn(text, DIGITS)] != '\0') {
        bool in_brackets = *text == '[';
        const char *host = text + in_brackets;
        size_t size = strcspn(host, in_brackets ? "]" : ":");
        if (size == 0 || size >= sizeof address->host || (in_brackets && !host[size]))
            return false;
        if (size != strlen("localhost") || memcmp(host, "localhost", size) != 0) {
            memcpy(address->host, host, size);
            address->host[size] = '\0';
        }
        port = host + size + in_brackets;
        if (*port == '\0')
            return true;
        if (*port++ != ':')
            return false;
    }
    size_t digits = strspn(port, DIGITS);
    address->port = digits <= 5 ? (int)strtol(port, NULL, 10) : -1;
    return digits > 0 && port[digits] == '\0' && address->port >= 0 && address->port <= UINT16_MAX;
}
