/* A made-up program's allocations, sampled as the recorder does. Its times are parts of the
 * recording: 0 is the start and 1 the end. */
#pragma once

#include "vp-test-script.h"

#include <math.h>

typedef enum {
    VP_SIMULATE_BRIEF,    /* launched; it lasts 30 ms, and exits */
    VP_SIMULATE_LAUNCHED, /* and stopped after a minute */
    VP_SIMULATE_ATTACHED, /* for 10 s */
    VP_SIMULATE_CATCH, /* of 10 s, by a watch that attached VP_SIMULATED_WATCH times that earlier */
    VP_SIMULATION_COUNT
} VpSimulationKind;

#define VP_SIMULATED_WATCH 4
/* At the start; it doubles halfway. */
#define VP_SIMULATED_DISTANCE 16384
#define VP_SIMULATED_AVAILABLE_KIB (200 * 1024)
#define VP_FOREVER INFINITY

enum {
    VP_SIMULATED_CELLS = 1000
};

typedef struct {
    VpSimulationKind kind;
    GRand *rand;
    VpScript *script;
    VpProfile *profile; /* not finished yet */
    double seconds;
    double begin;                        /* of the program: 0, or long before */
    guint32 thread;                      /* that allocates */
    double exit;                         /* of that thread's process, or VP_FOREVER */
    double held[VP_SIMULATED_CELLS + 1]; /* changes of the first process's true live bytes */
} VpSimulation;

VpSimulation *vp_simulation_new(VpSimulationKind kind, GRand *rand);
/* `stack` is as for vp-test-script.h. */
void vp_simulation_allocate(VpSimulation *simulation, const char *stack, double size, double born,
                            double life);
guint64 vp_simulation_ns(const VpSimulation *simulation, double time);
/* Frees the simulation. Each frame gets the file "program.c" and a line. */
VpProfile *vp_simulation_finish(VpSimulation *simulation);
