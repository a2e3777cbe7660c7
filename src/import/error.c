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
