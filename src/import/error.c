#include "import/error.h"

bool uh_import_fail(GError **error, const char *format, ...)
{
    GQuark domain = g_quark_from_static_string("uh-import-error");
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(domain, 0, format, arguments));
    va_end(arguments);
    return false;
}

bool uh_text_fits(size_t size, GError **error)
{
    return size <= UH_MAX_TEXT ||
           uh_import_fail(error, "a text of %zu bytes is over the limit of %d", size, UH_MAX_TEXT);
}

bool uh_refuse_depth(GError **error)
{
    return uh_import_fail(error, "a thread has over %d zones open at once, which is the limit",
                          UH_MAX_DEPTH);
}

bool uh_writer_sound(const uh_writer *writer, GError **error)
{
    int code = uh_writer_error(writer);
    return code == 0 ||
           uh_import_fail(error, "cannot write the converted trace: %s", g_strerror(code));
}
