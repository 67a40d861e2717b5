/* A selection's cost by function, caller, line and instruction. A total counts a sample once,
 * however often recursion repeats the place. Lines and instructions are the same whether or not the
 * filter collapses recursion. The caller frees each array. */
#pragma once

#include "vp-selection.h"

typedef struct {
    union {
        guint32 function;
        guint32 binary;
        guint32 frame;
    };
    VpCost self;
    VpCost total;
} VpFunctionCost, VpBinaryCost, VpAddressCost;

/* Of VpFunctionCost: each function that occurs, by falling self cost, then total. */
GArray *vp_costs_by_function(const VpSelection *selection);

/* Of VpFunctionCost, by falling total: the direct callers or callees of `function`. The total is
 * the cost of stacks with that call; self is the part spent in the called function itself. */
GArray *vp_costs_of_callers(const VpSelection *selection, guint32 function);
GArray *vp_costs_of_callees(const VpSelection *selection, guint32 function);

/* Of VpBinaryCost: each binary whose code occurs, by falling self cost, then total. */
GArray *vp_costs_by_binary(const VpSelection *selection);

typedef struct {
    const char *file;
    guint32 line;
    VpCost self;
    VpCost total;
} VpLineCost;

/* Of VpLineCost, by file and line. Inlined code counts as self on its own line, and towards the
 * total of the line that calls it. `function` limits it to that function's frames, unless VP_NONE;
 * `file` to that file, unless NULL. */
GArray *vp_costs_by_line(const VpSelection *selection, guint32 function, const char *file);

/* Of VpAddressCost, by file offset: the addresses at which `function` occurs, each by one of its
 * frames. A return address stands for the call before it. Self has the code inlined there too. */
GArray *vp_costs_by_address(const VpSelection *selection, guint32 function);
