/* What generated call trees are made of. */
#pragma once

#include <alloca.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FUNCTION __attribute__((noinline)) static int

struct big {
    int v[6];
};

/* Values that the compiler cannot know. No path depends on `sink` or `real`. */
extern volatile int one, sink;
extern volatile double real;
extern int *volatile none;
extern const char text[];

/* Makes the compiler keep an object in memory. */
void keep(const void *object);
/* The kernel's copy of a stack stops at a page that was never written. */
void touch(char *bytes, size_t size);
/* Calls the function from the handler of a signal, with or without SA_SIGINFO. */
int call_in_handler(int (*function)(int), int with_info);

int tree_0(void), tree_1(void), tree_2(void), tree_3(void), tree_4(void), tree_5(void);

/* Each of these ends in a call of the next, and none returns. */
typedef const struct next {
    void (*enter)(const struct next *next);
} Next;

void enter_0(Next *next), enter_1(Next *next), enter_2(Next *next);
void enter_3(Next *next), enter_4(Next *next), enter_5(Next *next);

/* Without unwind tables clang saves no return address in a function that cannot return, so nothing
 * could find its caller. Its functions get a way out that they never take. */
#if defined __clang__ && defined NO_TABLES
#define GIVE_UP return
#else
#define GIVE_UP abort()
#endif
