/* Machine code of any CPU, reduced to what shows where its functions begin and end. */
#pragma once

#include "vp-arch.h"
#include "vp-reader.h"

#include <glib.h>

typedef enum {
    VP_STEP_OTHER,
    VP_STEP_FILLER,  /* padding or data */
    VP_STEP_SAVE,    /* of a register that belongs to the caller */
    VP_STEP_TAKE,    /* of other room on the stack */
    VP_STEP_RELEASE, /* of either */
    VP_STEP_BRANCH,  /* if a condition holds */
    VP_STEP_CALL,
    /* Nothing falls through the rest. */
    VP_STEP_JUMP,
    VP_STEP_TABLE,  /* a jump by a table among the code */
    VP_STEP_RETURN, /* or a trap, or a jump to a register */
    VP_STEP_RELEASE_AND_RETURN,
} VpStepKind;

typedef struct {
    guint64 elf_vaddr;
    guint64 target; /* of a branch or jump */
    VpStepKind kind;
} VpStep;

typedef struct {
    enum vp_arch arch;
    gboolean thumb;
    guint64 elf_vaddr;
    struct vp_reader bytes;
} VpCode;

/* Of VpStep, read from the first byte on. Empty for an unknown CPU. */
GArray *vp_code_steps(VpCode code);

/* `bits` has one for each byte of the code. A Thumb function's is that of its second byte. */
void vp_code_mark(VpCode code, guint64 elf_vaddr, guint8 *bits);
/* Marks the target of all that looks like a call, or like taking an address. */
void vp_code_mark_targets(VpCode code, guint8 *bits);
