/* How to get from a function's frame to its caller's, from a module's .eh_frame. It knows the rules
 * that compilers give ordinary functions on x86-64. Any thread; it takes no lock. */
#ifndef UH_PRELOAD_FRAME_RULE_H
#define UH_PRELOAD_FRAME_RULE_H

#include <stdint.h>

typedef enum uh_frame_kind : uint16_t {
    UH_FRAME_FROM_SP,
    UH_FRAME_FROM_FP,
    UH_FRAME_LAST, /* it has no caller, or nothing says where that is */
    UH_FRAME_ODD,  /* it takes a full unwinder, as that of a signal does */
} uh_frame_kind;

/* A frame's top is its caller's stack pointer, just above the return address. */
typedef struct uh_frame_rule {
    alignas(8) int32_t top; /* from the register that the kind names */
    int16_t saved_fp;       /* from the top; 0 if the register still has the caller's value */
    uh_frame_kind kind;
} uh_frame_rule;

/* The rule at an address, in the loaded module whose .eh_frame_hdr is `index`, or NULL. */
uh_frame_rule uh_frame_rule_at(const uint8_t *index, uintptr_t address);

#endif
