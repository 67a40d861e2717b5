/* What libelf and readelf say of an ARM binary, by file offset. */
#pragma once

#include <glib.h>

typedef struct VpElfFacts VpElfFacts;

VpElfFacts *vp_elf_facts_new(const char *code_file, const char *symbol_file);
void vp_elf_facts_free(VpElfFacts *facts);

/* The start of the last function symbol at or before the offset, or 0. */
guint32 vp_elf_facts_function_at(const VpElfFacts *facts, guint32 file_offset);
/* Whether .ARM.exidx has a usable entry there. */
gboolean vp_elf_facts_has_table(const VpElfFacts *facts, guint32 file_offset);
