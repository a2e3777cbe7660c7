/* Every form of C++'s new and delete, as the program finds them. */
#ifndef UH_PRELOAD_OPERATORS_H
#define UH_PRELOAD_OPERATORS_H

/* Once, after uh_find_next_allocator, while the process has one thread. */
void uh_find_next_operators(void);

#endif
