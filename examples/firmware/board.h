// Arm's MPS2 board with a Cortex-M4F, as QEMU emulates it.

#ifndef BOARD_H
#define BOARD_H

#include <stddef.h>
#include <stdint.h>

// Since the last call, which must be under 670 million ago.
uint32_t board_instructions(void);
size_t board_peak_stack_bytes(void);
size_t board_static_bytes(void);
size_t board_flash_bytes(void);
_Noreturn void board_exit(int status);

#endif
