/* The two addresses are abi::kCodeBase and abi::kLocalDataBase; the loader refuses a file that disagrees. */
ENTRY(_start)
EXTERN(_start)

SECTIONS {
  .text 0x80000000 : { *(.text.start) *(.text .text.*) }
  .data 0xffb00600 : {
    __global_pointer$ = . + 0x7f0;
    LONG(0) /* makes the linker store the zeros too */
    tilesim_constructors = .;
    KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*) .init_array))
    tilesim_constructors_end = .;
    *(.sdata .sdata.* .srodata .srodata.* .rodata .rodata.* .data .data.* .sbss .sbss.* .bss .bss.* COMMON)
    . = ALIGN(4);
  }
  /DISCARD/ : { *(.fini_array*) *(.eh_frame) *(.comment) *(.debug_frame .debug_loclists) }
}
