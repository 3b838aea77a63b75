// Follows a kernel that has a TT_KERNEL function, and calls that with its named arguments.
#pragma once

void kernel_main() { TILESIM_ENTRY_CALL; }
