/* `unhitch set`: changes and lists the settings of a program that listens. */
#include "cli/commands.h"
#include "cli/contact.h"
#include "cli/options.h"
#include "cli/terminal.h"

constexpr gulong GLANCE_US = 200'000;

/* What was given for each knob. */
typedef struct turns {
    gboolean flags[UH_KNOBS];
    char **values[UH_KNOBS];
} turns;

static void turns_clear(turns *given)
{
    for (size_t i = 0; i < UH_KNOBS; i++)
        g_strfreev(given->values[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(turns, turns_clear)

static void add_knobs(GArray *options, turns *given)
{
    for (size_t i = 0; i < UH_KNOBS; i++) {
        const uh_knob *knob = &uh_knobs[i];
        uh_parameter parameter = {knob->name, knob->placeholder, knob->help,
                                  knob->placeholder ? UH_PARAMETER_TEXTS : UH_PARAMETER_FLAG, 0};
        GOptionEntry option = uh_parameter_option(&parameter, &given->flags[i], &given->values[i]);
        g_array_append_val(options, option);
    }
}

static bool read_turns(const turns *given, uh_settings *changes, GError **error)
{
    for (size_t i = 0; i < UH_KNOBS; i++) {
        if (given->flags[i] && !uh_knob_turn(&uh_knobs[i], "", changes, error))
            return false;
        for (char **value = given->values[i]; value && *value; value++) {
            if (!uh_knob_turn(&uh_knobs[i], *value, changes, error))
                return false;
        }
    }
    return true;
}

/* A program learns the names of its frames and categories only while someone records it. */
static void glance(const uh_remote *remote)
{
    g_auto(uh_link) link;
    if (uh_link_open(&link, remote, true, nullptr))
        g_usleep(GLANCE_US);
}

/* Counts the changes to frames and categories that are new to the program, and may warn of them. */
static unsigned count_strangers(const uh_settings *changes, const uh_settings *known, bool warns)
{
    unsigned count = 0;
    for (uint32_t slot = 1, end = uh_settings_end(changes); slot < end; slot++) {
        uh_setting change;
        if (!uh_settings_read(changes, slot, &change) || !uh_setting_is_named(change.record.kind) ||
            uh_setting_find(known, (uh_setting_kind)change.record.kind, change.record.name))
            continue;
        count++;
        if (warns)
            uh_say("warning: the program has shown no %s named '%s' so far",
                   change.record.kind == UH_SETTING_BUDGET ? "frame" : "category", change.name);
    }
    return count;
}

/* A name that is misspelt would otherwise be set without a word. */
static bool look_first(const uh_remote *remote, const uh_settings *changes, GError **error)
{
    g_autofree uh_settings *known = g_new0(uh_settings, 1);
    if (!uh_remote_exchange(remote, (uh_span){}, known, error))
        return false;
    bool only_lists = uh_settings_end(changes) == 1;
    if (!only_lists && count_strangers(changes, known, false) == 0)
        return true;
    glance(remote);
    if (!uh_remote_exchange(remote, (uh_span){}, known, error))
        return false;
    count_strangers(changes, known, true);
    return true;
}

static int tune(uh_contact *contact, const turns *given, uh_renderer *render)
{
    GError *error = nullptr;
    uh_remote remote = uh_contact_remote(contact);
    g_autofree uh_settings *changes = g_new0(uh_settings, 1);
    if (!read_turns(given, changes, &error) || !look_first(&remote, changes, &error))
        return uh_fail(error);
    g_autoptr(uh_report) report = uh_tune(uh_contact_tuner(contact), changes, &error);
    if (!report)
        return uh_fail(error);
    render(&uh_query_tuning, report, -1);
    return UH_EXIT_FINE;
}

static int run(char **arguments)
{
    g_auto(uh_contact) contact = {};
    g_auto(turns) given = {};
    g_autofree char *format = nullptr;
    g_autoptr(GArray) options = g_array_new(TRUE, FALSE, sizeof(GOptionEntry));
    add_knobs(options, &given);
    const GOptionEntry own[] = {uh_token_option(&contact), uh_format_option(&format)};
    g_array_append_vals(options, own, G_N_ELEMENTS(own));
    g_autofree char *summary = g_strconcat(
        uh_command_set.summary, "\nIn place of a value, `default` undoes a change.", nullptr);
    uh_usage usage = {uh_command_set.name, "[ADDRESS]", summary,
                      (const GOptionEntry *)options->data, false};

    GError *error = nullptr;
    g_auto(GStrv) operands = uh_parse_arguments(&usage, arguments, &error);
    uh_renderer *render = operands ? uh_renderer_named(format, &error) : nullptr;
    if (!render || !uh_contact_complete(&contact, operands, &error))
        return uh_fail(error);
    return tune(&contact, &given, render);
}

const uh_command uh_command_set = {
    "set",
    "Change and list the budgets, logging and categories of a running program",
    run,
};
