/* One segment of code and one of data, so that the recorder can load the hooks without a loader.
 * The code ends with the entries, the data begins with vp_heap_hooks and ends with the region. */
ENTRY(vp_heap_entries)
PHDRS
{
    code PT_LOAD FILEHDR PHDRS FLAGS(5);
    data PT_LOAD FLAGS(6);
    dynamic PT_DYNAMIC;
    note PT_NOTE;
    frames PT_GNU_EH_FRAME;
    stack PT_GNU_STACK FLAGS(6);
}
SECTIONS
{
    . = SIZEOF_HEADERS;
    .note.gnu.build-id : { *(.note.gnu.build-id) } :code :note
    .gnu.hash : { *(.gnu.hash) } :code
    .dynsym : { *(.dynsym) }
    .dynstr : { *(.dynstr) }
    .rel.dyn : { *(.rel.*) }
    .rela.dyn : { *(.rela.*) }
    .rodata : { *(.rodata*) }
    .eh_frame_hdr : { *(.eh_frame_hdr) } :code :frames
    .eh_frame : { KEEP(*(.eh_frame)) } :code
    .text : { *(.plt .plt.*) *(.text .text.startup) }
    .entries ALIGN(. + 1536, CONSTANT(MAXPAGESIZE)) - 1536 : { *(.text.entries) }

    .data ALIGN(CONSTANT(MAXPAGESIZE)) : { *(.data*.vp_heap_hooks) *(.data*) } :data
    .init_array : { KEEP(*(.init_array)) }
    .dynamic : { *(.dynamic) } :data :dynamic
    .got : { *(.got.plt) *(.got) } :data
    .bss : {
        *(.bss .bss.[!v]* .bss.vp_heap_start*)
        . = ABSOLUTE(ADDR(.data)) + 1024;
        *(.bss.vp_heap_own)
        . = ALIGN(CONSTANT(MAXPAGESIZE));
        *(.bss.vp_heap_region)
        HIDDEN(region_end = .);
    }
    /DISCARD/ : { *(.comment .note.GNU-stack .note.gnu.property) }
}
ASSERT(ABSOLUTE(region_end) == ADDR(.bss) + SIZEOF(.bss), "the region must come last")
