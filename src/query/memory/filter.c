#include "query/memory/filter.h"

#include "query/search/conditions.h"
#include "query/units.h"

#define SPACES " \t\r\n"

static const uh_range EVERYTHING = {0, INT64_MAX};

typedef struct parser {
    const char *option;
    const char *text;
    const char *at; /* never at a space */
    int64_t word_bytes;
    GError **error;
} parser;

typedef enum quantity {
    BYTES,
    TIME,
    LINE,
} quantity;

/* ---- Words ---- */

static bool expected(const parser *p, const char *what)
{
    g_autofree char *place = *p->at ? g_strdup_printf("at '%s'", p->at) : g_strdup("at its end");
    g_set_error(p->error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "--%s '%s' needs %s %s",
                p->option, p->text, what, place);
    return false;
}

static bool advance(parser *p, size_t size)
{
    p->at += size + strspn(p->at + size, SPACES);
    return true;
}

static bool take(parser *p, const char *symbol)
{
    return g_str_has_prefix(p->at, symbol) && advance(p, strlen(symbol));
}

/* Takes the text only if one of `stops`, or the end, follows it. */
static bool take_before(parser *p, const char *text, const char *stops)
{
    return g_str_has_prefix(p->at, text) && strchr(stops, p->at[strlen(text)]) && take(p, text);
}

static bool take_word(parser *p, const char *word)
{
    return take_before(p, word, SPACES "=!<>~");
}

/* ---- Numbers ---- */

static bool read_size(const char *text, int64_t word_bytes, int64_t *bytes)
{
    const struct {
        const char *name;
        int64_t bytes;
    } units[] = {
        {"", 1},
        {"B", 1},
        {"kB", 1000},
        {"MB", 1000000},
        {"GB", 1000000000},
        {"KiB", 1 << 10},
        {"MiB", 1 << 20},
        {"GiB", 1 << 30},
        {"w", word_bytes},
        {"words", word_bytes},
    };
    size_t length = strspn(text, "0123456789.");
    g_autofree char *digits = g_strndup(text, length);
    char *end;
    double number = g_ascii_strtod(digits, &end);
    for (size_t i = 0; length > 0 && !*end && i < UH_COUNT(units); i++) {
        double product = number * (double)units[i].bytes;
        if (g_ascii_strcasecmp(text + length, units[i].name) == 0 && product < 0x1p62) {
            *bytes = (int64_t)(product + 0.5);
            return true;
        }
    }
    return false;
}

/* Leaves `*value` as it is for a blank, if `may_be_blank`. */
static bool take_number(parser *p, quantity kind, bool may_be_blank, int64_t *value)
{
    static const char *const wanted[] = {
        [BYTES] = "a size, such as 64, 1.5KiB or 3words,",
        [TIME] = "a time with a unit, such as 1.5s or 200ms,",
        [LINE] = "a line, such as 12, 10..20 or _,",
    };
    size_t length = strcspn(p->at, SPACES ",])");
    const char *dots = g_strstr_len(p->at, (gssize)length, "..");
    g_autofree char *text = g_strndup(p->at, dots ? (size_t)(dots - p->at) : length);
    bool sound = may_be_blank && strcmp(text, "_") == 0;
    if (!sound && kind == BYTES)
        sound = read_size(text, p->word_bytes, value);
    else if (!sound && kind == TIME)
        sound = uh_parse_duration(text, strcmp(text, "0") == 0 ? "s" : nullptr, value);
    else if (!sound)
        sound = g_ascii_string_to_signed(text, 10, 0, INT64_MAX, value, nullptr);
    return sound ? take(p, text) : expected(p, wanted[kind]);
}

/* One number, A..B, or [A, B]. */
static bool take_range(parser *p, quantity kind, uh_range *range)
{
    parser start = *p;
    *range = EVERYTHING;
    bool bracketed = take(p, "[");
    bool is_blank = *p->at == '_';
    if (!take_number(p, kind, true, &range->least))
        return false;
    if (g_str_has_prefix(p->at, "...") || !take(p, bracketed ? "," : "..")) {
        range->most = is_blank ? range->most : range->least;
        return !bracketed || expected(p, "a comma");
    }
    if (!take_number(p, kind, true, &range->most))
        return false;
    if (bracketed && !take(p, "]"))
        return expected(p, "']'");
    return range->least <= range->most || expected(&start, "the lesser end of the range first");
}

static bool take_comparison(parser *p, quantity kind, uh_clause *clause)
{
    uh_range *range = &clause->range;
    *range = EVERYTHING;
    bool differs = take(p, "!=");
    clause->negated ^= differs;
    if (differs || take(p, "="))
        return take_range(p, kind, range);
    bool below = take(p, "<");
    if (!below && !take(p, ">"))
        return expected(p, "one of = != < <= > >=");
    bool strict = !take(p, "=");
    if (!take_number(p, kind, false, below ? &range->most : &range->least))
        return false;
    range->most -= strict && below;
    range->least += strict && !below;
    return true;
}

/* ---- Names ---- */

static bool take_regex(parser *p, uh_name_test *test)
{
    const char *end = strstr(p->at + 2, "\"#");
    if (!end)
        return expected(p, "\"# to end the regular expression");
    g_autofree char *source = g_strndup(p->at + 2, (size_t)(end - p->at - 2));
    test->regex = uh_pattern_new(p->option, source, p->error);
    return test->regex && advance(p, (size_t)(end + 2 - p->at));
}

static bool take_quoted(parser *p, uh_name_test *test)
{
    char *out = test->text = g_malloc0(strlen(p->at));
    const char *in = p->at + 1;
    for (; *in && *in != '"'; in++) {
        in += *in == '\\' && (in[1] == '"' || in[1] == '\\');
        *out++ = *in;
    }
    return *in ? advance(p, (size_t)(in + 1 - p->at)) : expected(p, "a closing quote for the name");
}

/* A name without quotes ends at one of `stops`. */
static bool take_name(parser *p, const char *stops, uh_name_test *test)
{
    if (g_str_has_prefix(p->at, "#\""))
        return take_regex(p, test);
    if (*p->at == '"')
        return take_quoted(p, test);
    if (take_before(p, "_", stops))
        return true;
    size_t length = strcspn(p->at, stops);
    test->text = g_strndup(p->at, length);
    return length > 0 ? advance(p, length) : expected(p, "a name");
}

static void clear_name(uh_name_test *test)
{
    g_free(test->text);
    g_clear_pointer(&test->regex, g_regex_unref);
}

static void clear_element(void *item)
{
    uh_element *element = item;
    clear_name(&element->function);
    clear_name(&element->file);
}

/* It lasts until the next is added. */
static uh_element *add_element(const uh_clause *clause, bool is_run)
{
    g_array_append_vals(clause->elements, &(uh_element){.line = EVERYTHING, .is_run = is_run}, 1);
    return &g_array_index(clause->elements, uh_element, clause->elements->len - 1);
}

/* With `is_part`, also takes the operators for containing. */
static bool take_equality(parser *p, uh_clause *clause, bool *is_part)
{
    parser start = *p;
    clause->negated ^= take(p, "!");
    if (is_part && take(p, "~"))
        return *is_part = true;
    return take(p, "=") || expected(&start, is_part ? "one of = != ~ !~" : "= or !=");
}

static bool take_names(parser *p, uh_clause *clause, bool may_be_several)
{
    bool is_part = false;
    if (!take_equality(p, clause, &is_part))
        return false;
    bool is_list = may_be_several && take(p, "(");
    do {
        uh_name_test *test = &add_element(clause, false)->function;
        test->is_part = is_part;
        if (!take_name(p, is_list ? SPACES ")" : SPACES, test))
            return false;
    } while (is_list && *p->at && *p->at != ')');
    return !is_list || take(p, ")") || expected(p, "')'");
}

/* [FUNCTION@]FILE[:LINE], or a zone's name alone. */
static bool take_frame(parser *p, const uh_clause *clause)
{
    static const char stops[] = SPACES ")@:";
    uh_element *element = add_element(clause, false);
    if (!take_name(p, stops, &element->function))
        return false;
    if (take(p, "@")) {
        if (!take_name(p, stops, &element->file))
            return false;
    } else if (clause->kind != UH_CLAUSE_ZONES) {
        element->file = element->function;
        element->function = (uh_name_test){};
    }
    return !take(p, ":") || take_range(p, LINE, &element->line);
}

static bool take_pattern(parser *p, uh_clause *clause)
{
    if (!take_equality(p, clause, nullptr))
        return false;
    if (!take(p, "("))
        return expected(p, "a pattern in parentheses, such as (** main.c:12 **),");
    for (bool follows_run = false; !take(p, ")");) {
        if (!*p->at)
            return expected(p, "')'");
        if (clause->elements->len == UH_LONGEST_PATTERN)
            return expected(p, "')', as a pattern has at most 63 elements,");
        bool is_run = take_before(p, "**", SPACES ")") || take_before(p, "...", SPACES ")");
        if (is_run && !follows_run)
            add_element(clause, true);
        if (!is_run && !take_frame(p, clause))
            return false;
        follows_run = is_run;
    }
    return true;
}

/* ---- Clauses ---- */

static bool take_size(parser *p, uh_clause *clause)
{
    return take_comparison(p, BYTES, clause);
}

static bool take_time(parser *p, uh_clause *clause)
{
    return take_comparison(p, TIME, clause);
}

static bool take_freed(parser *p, uh_clause *clause)
{
    clause->range = (uh_range){UH_NEVER, UH_NEVER};
    if (take_word(p, "never"))
        return true;
    bool sound = take_time(p, clause);
    clause->range.most = uh_min(clause->range.most, UH_NEVER - 1);
    return sound;
}

static bool take_live(parser *p, uh_clause *clause)
{
    if (!take_word(p, "at"))
        return expected(p, "'at', and then a time, a range, 'end' or 'peak',");
    clause->range = (uh_range){UH_NEVER - 1, UH_NEVER - 1};
    if (!take_word(p, "peak"))
        return take_word(p, "end") || take_range(p, TIME, &clause->range);
    clause->kind = UH_CLAUSE_LIVE_AT_PEAK;
    return true;
}

static bool take_list(parser *p, uh_clause *clause)
{
    return take_names(p, clause, true);
}

/* A name anywhere in a stack is a pattern like any other. */
static bool take_call(parser *p, uh_clause *clause)
{
    add_element(clause, true);
    bool sound = take_names(p, clause, false);
    add_element(clause, true);
    return sound;
}

static bool take_site(parser *p, uh_clause *clause)
{
    return take_equality(p, clause, nullptr) && take_frame(p, clause);
}

static const struct subject {
    const char *word;
    uh_clause_kind kind;
    bool (*take_rest)(parser *p, uh_clause *clause);
} subjects[] = {
    {"size", UH_CLAUSE_SIZE, take_size},      {"lifetime", UH_CLAUSE_LIFETIME, take_time},
    {"age", UH_CLAUSE_AGE, take_time},        {"allocated", UH_CLAUSE_ALLOCATED, take_time},
    {"freed", UH_CLAUSE_FREED, take_freed},   {"collected", UH_CLAUSE_FREED, take_freed},
    {"live", UH_CLAUSE_LIVE, take_live},      {"heap", UH_CLAUSE_HEAP, take_list},
    {"thread", UH_CLAUSE_THREAD, take_list},  {"hide", UH_CLAUSE_HIDE, take_list},
    {"function", UH_CLAUSE_STACK, take_call}, {"zone", UH_CLAUSE_ZONES, take_call},
    {"site", UH_CLAUSE_SITE, take_site},      {"stack", UH_CLAUSE_STACK, take_pattern},
    {"zones", UH_CLAUSE_ZONES, take_pattern}, {"labels", UH_CLAUSE_ZONES, take_pattern},
};

static bool expected_subject(const parser *p)
{
    g_autoptr(GString) words = g_string_new("one of");
    for (size_t i = 0; i < UH_COUNT(subjects); i++)
        g_string_append_printf(words, " %s,", subjects[i].word);
    return expected(p, words->str);
}

static bool take_clause(parser *p, GArray *clauses)
{
    parser start = *p;
    bool negated = take_word(p, "not");
    const struct subject *subject = subjects;
    while (!take_word(p, subject->word)) {
        if (++subject == subjects + UH_COUNT(subjects))
            return expected_subject(p);
    }
    g_array_set_size(clauses, clauses->len + 1);
    uh_clause *clause = &g_array_index(clauses, uh_clause, clauses->len - 1);
    *clause =
        (uh_clause){subject->kind, negated, {}, g_array_new(FALSE, FALSE, sizeof(uh_element))};
    g_array_set_clear_func(clause->elements, clear_element);
    if (!subject->take_rest(p, clause))
        return false;
    return clause->kind != UH_CLAUSE_AGE || !clause->negated ||
           expected(&start, "an age without 'not' or !=");
}

static void clear_clause(void *item)
{
    g_array_unref(((uh_clause *)item)->elements);
}

GArray *uh_parse_filter(const char *option, const char *text, int64_t word_bytes, GError **error)
{
    parser p = {option, text, text + strspn(text, SPACES), word_bytes, error};
    g_autoptr(GArray) clauses = g_array_new(FALSE, FALSE, sizeof(uh_clause));
    g_array_set_clear_func(clauses, clear_clause);
    while (*p.at) {
        bool joined = clauses->len == 0 || take_word(&p, "and") || expected(&p, "'and'");
        if (!joined || !take_clause(&p, clauses))
            return nullptr;
    }
    return g_steal_pointer(&clauses);
}

void uh_append_quoted(GString *out, const char *name)
{
    g_string_append_c(out, '"');
    for (; *name; name++) {
        if (*name == '"' || *name == '\\')
            g_string_append_c(out, '\\');
        g_string_append_c(out, *name);
    }
    g_string_append_c(out, '"');
}

bool uh_name_fits(const uh_name_test *test, const char *name)
{
    if (test->regex)
        return uh_pattern_matches(test->regex, uh_text(name));
    if (!test->text)
        return true;
    return test->is_part ? strstr(name, test->text) != nullptr : strcmp(name, test->text) == 0;
}

bool uh_frame_fits(const uh_element *element, const uh_source_site *frame)
{
    return uh_in_range(element->line, frame->line) && uh_name_fits(&element->file, frame->file) &&
           uh_name_fits(&element->function, frame->name);
}
