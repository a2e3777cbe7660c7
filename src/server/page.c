/* ccache:disable, as it does not see what is embedded and would serve an old page. */
#include "server/page.h"

static const unsigned char html[] = {
#embed <index.html>
};
static const unsigned char script[] = {
#embed <viewer.js>
};
static const unsigned char style[] = {
#embed <viewer.css>
};

const uh_page_file uh_page_files[] = {
    {"index.html", "text/html; charset=utf-8", html, sizeof html},
    {"viewer.js", "text/javascript; charset=utf-8", script, sizeof script},
    {"viewer.css", "text/css; charset=utf-8", style, sizeof style},
    {},
};
