/* The name by which the collector finds a loaded module's file. Any thread; it takes no lock. */
#ifndef UH_PRELOAD_MODULE_NAME_H
#define UH_PRELOAD_MODULE_NAME_H

#include <dlfcn.h>
#include <stdint.h>

/* The id of the site that describes a module, as format/ring.h says; 0 if nothing is recorded. It
 * reads /proc, so the caller should keep the answer. */
uint32_t uh_module_site(const struct dl_find_object *module);

#endif
