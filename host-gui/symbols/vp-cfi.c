#include "vp-cfi.h"

#include "vp-fde-index.h"
#include "vp-machine.h"

#include <dwarf.h>
#include <stdlib.h>

struct VpCfi {
    VpElfFile *code;
    VpElfFile *debug;
    VpDwarf *dwarf;
    guint64 debug_shift; /* from the debug file's addresses to the code file's */
    gboolean has_debug_frame;
    gboolean opened_eh_frame;
    Dwarf_CFI *eh_frame;
    VpRanges *eh_entries; /* each NULL until needed */
    VpRanges *debug_entries;
};

VpCfi *vp_cfi_new(VpElfFile *code, VpElfFile *debug, VpDwarf *dwarf)
{
    VpCfi *cfi = g_new0(VpCfi, 1);
    cfi->code = code;
    cfi->debug = debug;
    cfi->dwarf = dwarf;
    cfi->debug_shift = vp_elf_file_shift(debug, code);
    cfi->has_debug_frame = vp_elf_section(debug->elf, ".debug_frame", NULL) != NULL;
    return cfi;
}

void vp_cfi_free(VpCfi *cfi)
{
    dwarf_cfi_end(cfi->eh_frame);
    g_clear_pointer(&cfi->eh_entries, vp_ranges_free);
    g_clear_pointer(&cfi->debug_entries, vp_ranges_free);
    g_free(cfi);
}

static Dwarf_CFI *eh_frame(VpCfi *cfi)
{
    if (!cfi->opened_eh_frame && cfi->code->has_code)
        cfi->eh_frame = dwarf_getcfi_elf(cfi->code->elf);
    cfi->opened_eh_frame = TRUE;
    return cfi->eh_frame;
}

static const VpRange *debug_entry(VpCfi *cfi, guint64 elf_vaddr)
{
    if (!cfi->has_debug_frame || !vp_dwarf_handle(cfi->dwarf))
        return NULL;
    if (!cfi->debug_entries)
        cfi->debug_entries = vp_fde_index_new(cfi->debug, ".debug_frame");
    return vp_ranges_find(cfi->debug_entries, elf_vaddr - cfi->debug_shift);
}

/* The index comes first, as it empties the entries that would mislead libdw. */
static Dwarf_CFI *debug_frame(VpCfi *cfi, guint64 elf_vaddr)
{
    return debug_entry(cfi, elf_vaddr) ? dwarf_getcfi(vp_dwarf_handle(cfi->dwarf)) : NULL;
}

gboolean vp_cfi_function(VpCfi *cfi, guint64 elf_vaddr, guint64 *start, guint64 *end)
{
    if (!cfi->eh_entries)
        cfi->eh_entries = vp_fde_index_new(cfi->code, ".eh_frame");
    const VpRange *entry = vp_ranges_find(cfi->eh_entries, elf_vaddr);
    guint64 shift = entry ? 0 : cfi->debug_shift;
    if (!entry && !(entry = debug_entry(cfi, elf_vaddr)))
        return FALSE;
    *start = entry->start + shift;
    *end = entry->end + shift;
    return TRUE;
}

static gboolean is_register_plus_offset(const Dwarf_Op *op, unsigned *reg, gint64 *offset)
{
    gboolean is_short = op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31;
    if (!is_short && (op->atom != DW_OP_bregx || op->number >= VP_REG_COUNT))
        return FALSE;
    *reg = is_short ? (unsigned)(op->atom - DW_OP_breg0) : (unsigned)op->number;
    *offset = (gint64)(is_short ? op->number : op->number2);
    return TRUE;
}

static gboolean reduce_cfa(Dwarf_Frame *frame, struct vp_rule *rule)
{
    Dwarf_Op *ops = NULL;
    size_t count = 0;
    unsigned reg = 0;
    gint64 offset = 0;
    if (dwarf_frame_cfa(frame, &ops, &count) != 0 || count < 1 ||
        !is_register_plus_offset(&ops[0], &reg, &offset) || offset != (gint32)offset)
        return FALSE;
    *rule = vp_rule_frame(reg, (gint32)offset);
    if (count == 2 && ops[1].atom == DW_OP_deref)
        rule->flags |= VP_RULE_INDIRECT;
    return count == 1 || rule->flags;
}

static void place(struct vp_rule *rule, unsigned reg, const Dwarf_Op *ops, size_t count)
{
    unsigned base = 0;
    gint64 offset = 0;
    if (count == 1 && ops[0].atom == DW_OP_call_frame_cfa)
        vp_rule_place(rule, reg, VP_PLACE_AT_CFA, 0, 0);
    else if (count == 2 && ops[0].atom == DW_OP_call_frame_cfa && ops[1].atom == DW_OP_plus_uconst)
        vp_rule_place(rule, reg, VP_PLACE_AT_CFA, 0, (gint64)ops[1].number);
    else if (count == 1 && ops[0].atom == DW_OP_regx && ops[0].number < VP_REG_COUNT)
        vp_rule_place(rule, reg, VP_PLACE_IN_REGISTER, (unsigned)ops[0].number, 0);
    else if ((count == 1 || (count == 2 && ops[0].atom == DW_OP_call_frame_cfa)) &&
             is_register_plus_offset(&ops[count - 1], &base, &offset))
        vp_rule_place(rule, reg, VP_PLACE_AT_REGISTER, base, offset);
    else
        vp_rule_place(rule, reg, VP_PLACE_LOST, 0, 0);
}

/* In longjmp and setcontext the CFA is the buffer, and the "caller" is where they jump to. */
static gboolean describes_jump(const struct vp_rule *rule)
{
    gboolean above = rule->place_count > 0;
    for (size_t i = 0; i < rule->place_count; i++)
        above &= rule->places[i].kind != VP_PLACE_AT_CFA || rule->places[i].offset >= 0;
    return above && rule->places[0].kind == VP_PLACE_AT_CFA;
}

static gboolean reduce(Dwarf_Frame *frame, enum vp_arch arch, struct vp_rule *rule)
{
    bool is_signal = false;
    int return_reg = dwarf_frame_info(frame, NULL, NULL, &is_signal);
    Dwarf_Op storage[3];
    Dwarf_Op *ops = NULL;
    size_t count = 0;
    if (is_signal || return_reg < 0 || return_reg >= VP_REG_COUNT ||
        dwarf_frame_register(frame, return_reg, storage, &ops, &count) != 0)
        return FALSE;
    /* Without operations, libdw says "undefined" by giving `storage`, and "same value" by NULL. */
    if (!count && ops) {
        *rule = (struct vp_rule){.kind = VP_RULE_ROOT};
        return TRUE;
    }
    if (!reduce_cfa(frame, rule))
        return FALSE;
    if (count)
        place(rule, VP_RULE_RETURN, ops, count);
    else
        vp_rule_place(rule, VP_RULE_RETURN, VP_PLACE_IN_REGISTER, (unsigned)return_reg, 0);

    /* It also says "undefined" of some that were never mentioned, such as rbx and r9. */
    guint32 saved = vp_machine_of(arch) ? vp_machine_of(arch)->callee_saved : 0;
    for (int reg = 0; reg < VP_REG_COUNT; reg++) {
        if ((saved >> reg & 1) && dwarf_frame_register(frame, reg, storage, &ops, &count) == 0 &&
            count)
            place(rule, (unsigned)reg, ops, count);
    }
    if (describes_jump(rule))
        *rule = (struct vp_rule){.kind = VP_RULE_DROPPED};
    return rule->kind == VP_RULE_DROPPED || rule->return_address.kind != VP_PLACE_LOST;
}

gboolean vp_cfi_rule(VpCfi *cfi, guint64 elf_vaddr, struct vp_rule *rule)
{
    Dwarf_Frame *frame = NULL;
    if (dwarf_cfi_addrframe(eh_frame(cfi), elf_vaddr, &frame) != 0 &&
        dwarf_cfi_addrframe(debug_frame(cfi, elf_vaddr), elf_vaddr - cfi->debug_shift, &frame) != 0)
        return FALSE;
    gboolean reduced = reduce(frame, cfi->code->arch, rule);
    free(frame);
    return reduced;
}
