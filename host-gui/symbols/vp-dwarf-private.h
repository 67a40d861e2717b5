/* The state of a binary's DWARF, shared by the files that name functions, folds and callees. */
#pragma once

#include "vp-dwarf-unit.h"
#include "vp-dwarf.h"
#include "vp-ranges.h"
#include "vp-symbol-functions.h"

struct VpDwarf {
    VpElfFile *debug;
    VpElfFile *shared;
    VpElfSymbols *symbols;
    VpSymbolFunctions *symbol_functions;
    guint64 shift; /* from the debug file's addresses to the code file's */
    gboolean opened;
    Dwarf *handle;
    Dwarf *shared_handle;
    char *failure;
    VpRanges *unit_ranges;    /* the data is a Dwarf_CU; NULL until the first lookup */
    GPtrArray *units;         /* those that were hit */
    GHashTable *unit_by_cu;   /* a split unit is here under both of its halves */
    GHashTable *declarations; /* a VpImageFrame, by the address of the origin's DIE */
    GHashTable
        *extents; /* of functions with only a short name: a GArray of lines, by name and file */
    GHashTable *children; /* a GPtrArray of DIE addresses, by the parent's */
    GStringChunk *strings;
    GArray *chain; /* of Dwarf_Die, for one lookup */
    gboolean linker_folds;
    GHashTable *folds;    /* a GArray of VpFolded or NULL, by the address of the code */
    GPtrArray *thinned;   /* of Dwarf_CU: units that the linker has taken code from */
    GHashTable *homeless; /* of those units: a GArray of Dwarf_Die by name; NULL until needed */
    guint missing_dwo_count;
    const char *missing_dwo;
};

/* One of the functions that share their code. */
typedef struct {
    const char *raw_name;
    const char *name;          /* demangled */
    const VpElfSymbol *symbol; /* may be NULL */
    Dwarf_Die die;             /* without an address if there is none */
    guint32 variant;
} VpFolded;

VpDwarfUnit *vp_dwarf_unit_of(VpDwarf *dwarf, Dwarf_CU *cu);
/* NULL where there is none. */
VpDwarfUnit *vp_dwarf_unit_at(VpDwarf *dwarf, guint64 elf_vaddr);
const char *vp_dwarf_linkage_name(Dwarf_Die *die);
/* Empty for a function without any name. */
char *vp_dwarf_qualified_name(VpDwarf *dwarf, Dwarf_Die *function);
/* Whether two functions are declared on one line of one file. */
gboolean vp_dwarf_is_declared_alike(VpDwarf *dwarf, Dwarf_Die *a, Dwarf_Die *b);
/* Whether a function of this raw and demangled name is the one that a DIE defines or declares. */
gboolean vp_dwarf_is_named(VpDwarf *dwarf, Dwarf_Die *die, const char *raw_name, const char *name);
/* Whether a local symbol is listed under the file that a DIE's unit was compiled from. */
gboolean vp_dwarf_is_in_file_of(Dwarf_Die *die, const VpElfSymbol *symbol);

/* Sets the frame's `file` and `line` to those of an inlined call. */
void vp_dwarf_locate_call(VpDwarf *dwarf, Dwarf_Die *call, VpImageFrame *frame);

/* For the function of the last lookup's scope at `depth`, which has only a short name and the file
 * of `frame`: a line that is the same for all its copies, and for none of its namesakes. */
guint vp_dwarf_telling_line(VpDwarf *dwarf, VpDwarfUnit *unit, guint depth,
                            const VpImageFrame *frame);

gboolean vp_linker_may_fold(const VpElfFile *file);
/* NULL if the fold is, or has no such variant. */
VpFolded *vp_fold_find(const GArray *fold, guint32 variant);

/* Like vp_dwarf_lookup(), for one of the functions of a fold. */
void vp_dwarf_lookup_folded(VpDwarf *dwarf, guint64 elf_vaddr, VpFolded *folded, GArray *frames);
