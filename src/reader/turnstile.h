/* A turnstile lets threads through one at a time, in the order of their tickets, which count from
 * 0. Each ticket must pass, or those after it wait for ever. Any thread. */
#ifndef UH_READER_TURNSTILE_H
#define UH_READER_TURNSTILE_H

#include <pthread.h>
#include <stddef.h>

typedef struct uh_turnstile {
    pthread_mutex_t lock;
    pthread_cond_t turned;
    size_t turn;
} uh_turnstile;

#define UH_TURNSTILE ((uh_turnstile){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0})

/* Returns once it is this ticket's turn, and so at once if it is already. */
static inline void uh_turnstile_await(uh_turnstile *turnstile, size_t ticket)
{
    pthread_mutex_lock(&turnstile->lock);
    while (turnstile->turn != ticket)
        pthread_cond_wait(&turnstile->turned, &turnstile->lock);
    pthread_mutex_unlock(&turnstile->lock);
}

/* Ends the caller's turn. */
static inline void uh_turnstile_pass(uh_turnstile *turnstile)
{
    pthread_mutex_lock(&turnstile->lock);
    turnstile->turn++;
    pthread_cond_broadcast(&turnstile->turned);
    pthread_mutex_unlock(&turnstile->lock);
}

#endif
