/* Showing a page in the user's browser. Main thread only. */
#ifndef UH_CLI_BROWSER_H
#define UH_CLI_BROWSER_H

/* Does nothing without a display, and does not wait. Other users can read the address. */
void uh_open_browser(const char *address);

#endif
