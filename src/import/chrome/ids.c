#include "import/chrome/ids.h"

#include "format/hash.h"

#include <errno.h>

uint64_t uh_chrome_id(uh_span token, GString *room)
{
    uh_chrome_spell_id(token, g_string_truncate(room, 0));
    const char *digits = room->str + (*room->str == '-');
    bool is_hex = digits[0] == '0' && g_ascii_tolower(digits[1]) == 'x';
    char *end;
    errno = 0;
    uint64_t id = g_ascii_strtoull(room->str, &end, is_hex ? 16 : 10);
    bool is_number = g_ascii_isdigit(*digits) && end == room->str + room->len && errno == 0;
    return is_number ? id : uh_hash(uh_string_span(room));
}

uint64_t uh_chrome_mix_id(uint64_t id, uh_span token, GString *room)
{
    g_string_set_size(room, sizeof id);
    uh_store_u64((uint8_t *)room->str, id);
    uh_chrome_spell_name(token, room);
    return uh_hash(uh_string_span(room));
}

bool uh_chrome_scoped_id(const uh_chrome_event *event, GString *room, uint64_t *id)
{
    uh_span token = event->of[UH_MEMBER_ID];
    bool is_local = false;
    if (token.size == 0) {
        token = uh_json_member_named(event->of[UH_MEMBER_ID2], "local");
        is_local = token.size > 0;
    }
    if (token.size == 0)
        token = uh_json_member_named(event->of[UH_MEMBER_ID2], "global");
    if (token.size == 0)
        return false;

    *id = uh_chrome_id(token, room);
    if (is_local)
        *id = uh_chrome_mix_id(~*id, event->of[UH_MEMBER_PID], room);
    if (event->of[UH_MEMBER_SCOPE].size > 0)
        *id = uh_chrome_mix_id(*id, event->of[UH_MEMBER_SCOPE], room);
    return true;
}
