/* ccache does not watch embedded files, and would serve an old page. A mention of __TIME__ makes it
 * go by the preprocessor's output instead, which has them. */
#include "server/page.h"

static const unsigned char html[] = {
#embed "index.html"
};
static const unsigned char script[] = {
#embed "viewer.js"
};
static const unsigned char style[] = {
#embed "viewer.css"
};

const uh_page_file uh_page_files[] = {
    {"index.html", "text/html; charset=utf-8", html, sizeof html},
    {"viewer.js", "text/javascript; charset=utf-8", script, sizeof script},
    {"viewer.css", "text/css; charset=utf-8", style, sizeof style},
    {},
};
