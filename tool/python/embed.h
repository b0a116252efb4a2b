// Builds a file of gemmbench_adapter/ into the program, as the text adapter_NAME.
#pragma once

#define EMBED(name)                                                                                \
    __asm__(".pushsection .rodata; adapter_" #name                                                 \
            ": .incbin \"tool/python/gemmbench_adapter/" #name ".py\"; .byte 0; .popsection");     \
    extern const char adapter_##name[] __attribute__((visibility("hidden")));
