/* Which symbols are one function, and which only share a name, as far as a symbol table tells. */
#pragma once

#include "vp-elf-symbols.h"

typedef struct VpSymbolFunctions VpSymbolFunctions;

/* Borrows the symbols, and reads nothing yet. */
VpSymbolFunctions *vp_symbol_functions_new(VpElfSymbols *symbols);
void vp_symbol_functions_free(VpSymbolFunctions *functions);

/* Sets the frame's raw name and origin to those of the function that the symbol is, or is a part
 * of, and its function_offset to an elf_vaddr. */
void vp_symbol_functions_describe(VpSymbolFunctions *functions, const VpElfSymbol *symbol,
                                  VpImageFrame *frame);
