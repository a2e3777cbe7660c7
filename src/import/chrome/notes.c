#include "import/chrome/notes.h"

#include "import/chrome/ids.h"
#include "import/chrome/marks.h"
#include "import/error.h"

#include <errno.h>
#include <math.h>

void uh_notes_init(uh_notes *notes)
{
    *notes = (uh_notes){.key = g_string_new(nullptr), .text = g_string_new(nullptr)};
}

void uh_notes_free(uh_notes *notes)
{
    uh_buffer_free(&notes->records);
    g_string_free(notes->key, true);
    g_string_free(notes->text, true);
}

static bool add_note(uh_notes *notes, const uh_record *note, GError **error)
{
    uh_put_record(&notes->records, note);
    return !notes->records.failed || uh_import_fail(error, "out of memory");
}

/* A string's text, or any other value as it was written. */
static const GString *text_of(uh_span token, GString *text)
{
    g_string_truncate(text, 0);
    if (*token.data == '"')
        uh_json_decode(token, text);
    else
        g_string_append_len(text, (const char *)token.data, (gssize)token.size);
    return text;
}

static bool is_integer(const GString *number)
{
    return !strpbrk(number->str, ".eE");
}

static bool parse_integer(const GString *number, int64_t *value)
{
    errno = 0;
    *value = g_ascii_strtoll(number->str, nullptr, 10);
    return errno == 0;
}

/* Numbers that neither type can hold stay JSON, so that a 64-bit hash keeps all its digits. */
static struct uh_argument_note argument_of(uh_span token, GString *room)
{
    const GString *text = text_of(token, room);
    if (*token.data == '"')
        return (struct uh_argument_note){.type = UH_VALUE_TEXT, .text = uh_string_span(text)};

    int64_t number;
    if (uh_chrome_is_number(text) && !is_integer(text)) {
        double real = g_ascii_strtod(text->str, nullptr);
        memcpy(&number, &real, sizeof number);
        if (isfinite(real))
            return (struct uh_argument_note){.type = UH_VALUE_REAL, .number = number};
    } else if (uh_chrome_is_number(text) && parse_integer(text, &number)) {
        return (struct uh_argument_note){.type = UH_VALUE_INTEGER, .number = number};
    }
    return (struct uh_argument_note){.type = UH_VALUE_JSON, .text = token};
}

static bool add_argument(uh_notes *notes, uh_span key, uh_span token, GError **error)
{
    uh_record note = {UH_NOTE_ARGUMENT, .argument = argument_of(token, notes->text)};
    note.argument.key = key;
    return uh_text_fits(MAX(key.size, note.argument.text.size), error) &&
           add_note(notes, &note, error);
}

bool uh_notes_add_budget(uh_notes *notes, const uh_chrome_event *event, GError **error)
{
    uh_record note = {UH_NOTE_BUDGET, .budget = {uh_marked_number(event, "budget_ns")}};
    return note.budget.ns <= 0 || add_note(notes, &note, error);
}

bool uh_notes_add_arguments(uh_notes *notes, const uh_chrome_event *event, GError **error)
{
    uh_span args = event->of[UH_MEMBER_ARGS];
    bool is_null = args.size == 0 || *args.data == 'n';
    if (!is_null && *args.data != '{')
        return add_argument(notes, uh_text("args"), args, error);

    for (uh_json_member member; uh_json_take_member(&args, &member);) {
        uh_span key = uh_string_span(text_of(member.key, notes->key));
        if (!add_argument(notes, key, member.value, error))
            return false;
    }
    return true;
}

static void append_token(GString *text, const char *before, uh_span token, GString *room)
{
    const GString *part = text_of(token, room);
    g_string_append_len(g_string_append(text, before), part->str, (gssize)part->len);
}

/* A note has no arguments of its own, so they follow the name, for as long as there is room. */
bool uh_notes_add_message(uh_notes *notes, const uh_chrome_event *event, GError **error)
{
    GString *text = g_string_truncate(notes->text, 0);
    uh_chrome_spell_name(event->of[UH_MEMBER_NAME], text);
    if (!uh_text_fits(text->len, error))
        return false;
    uh_span args = event->of[UH_MEMBER_ARGS];
    for (uh_json_member member; text->len < UH_MAX_TEXT && uh_json_take_member(&args, &member);) {
        append_token(text, text->len > 0 ? " " : "", member.key, notes->key);
        append_token(text, "=", member.value, notes->key);
    }
    uh_record note = {uh_marked_number(event, "bookmark") ? UH_NOTE_BOOKMARK : UH_NOTE_MESSAGE,
                      .message = {uh_string_span(text)}};
    return add_note(notes, &note, error);
}

/* NAME[ID].KEY, less the parts that say nothing. It depends on no other key, so that a series keeps
 * its name in events that have only some of the keys. */
static const GString *series_of(uh_notes *notes, const uh_chrome_event *event, uh_span key_token)
{
    const GString *key = text_of(key_token, notes->key);
    GString *series = g_string_truncate(notes->text, 0);
    uh_chrome_spell_name(event->of[UH_MEMBER_NAME], series);
    bool needs_key = key->len > 0 && !g_string_equal(key, series) && strcmp(key->str, "value") != 0;

    if (event->of[UH_MEMBER_ID].size) {
        g_string_append_c(series, '[');
        uh_chrome_spell_id(event->of[UH_MEMBER_ID], series);
        g_string_append_c(series, ']');
    }
    if (needs_key) {
        if (series->len > 0)
            g_string_append_c(series, '.');
        g_string_append_len(series, key->str, (gssize)key->len);
    }
    return series;
}

bool uh_notes_add_counters(uh_notes *notes, const uh_chrome_event *event, uh_names *names,
                           GError **error)
{
    uh_span args = event->of[UH_MEMBER_ARGS];
    for (uh_json_member member; uh_json_take_member(&args, &member);) {
        const GString *value = text_of(member.value, notes->text);
        if (!uh_chrome_is_number(value))
            continue;
        uh_record note = {UH_NOTE_COUNTER, .counter = {.type = UH_VALUE_INTEGER}};
        if (!is_integer(value) || !parse_integer(value, &note.counter.number))
            note = uh_counter_note(0, g_ascii_strtod(value->str, nullptr));

        const GString *series = series_of(notes, event, member.key);
        note.counter.site = uh_names_counter_site(names, event, series, error);
        if (!note.counter.site || !add_note(notes, &note, error))
            return false;
    }
    return true;
}

bool uh_notes_add_flow(uh_notes *notes, const uh_chrome_event *event, uint64_t id,
                       uh_flow_phase phase, uh_names *names, GError **error)
{
    uh_record note = {UH_NOTE_FLOW,
                      .flow = {uh_names_flow_site(names, event, error), (int64_t)id, phase}};
    return note.flow.site && add_note(notes, &note, error);
}

bool uh_notes_add_binding(uh_notes *notes, const uh_chrome_event *event, uh_names *names,
                          GError **error)
{
    /* These join zones of any names, so they all go by one. */
    uh_chrome_event flow = {};
    flow.of[UH_MEMBER_NAME] = uh_text("\"bind_id\"");
    bool comes_in = !uh_chrome_is_nothing(event->of[UH_MEMBER_FLOW_IN]);
    bool goes_out = !uh_chrome_is_nothing(event->of[UH_MEMBER_FLOW_OUT]);
    if (!comes_in && !goes_out)
        return true;
    uh_flow_phase phase = !comes_in ? UH_FLOW_BEGINS : goes_out ? UH_FLOW_STEPS : UH_FLOW_ENDS;
    uint64_t id = uh_chrome_id(event->of[UH_MEMBER_BIND_ID], notes->text);
    return uh_notes_add_flow(notes, &flow, id, phase, names, error);
}
