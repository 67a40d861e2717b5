/* The built hooks, as bytes in the recorder. */
    .section .rodata
    .balign 16
    .globl vp_heap_image, vp_heap_image_end
vp_heap_image:
    .incbin IMAGE
vp_heap_image_end:
    .section .note.GNU-stack, "", %progbits
