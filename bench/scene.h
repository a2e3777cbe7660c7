/* The zones of a game's frame: 40 sites, four deep, whose order depends on chance. The innermost
 * zones last from 50 to 500 ns, uniformly, which is as hard to compress as such zones can be. */
#ifndef BENCH_SCENE_H
#define BENCH_SCENE_H

/* Plays frames on the calling thread until there have been that many zones. Returns the exact
 * number, which is up to a frame more. */
long play_scene(long zones);

#endif
