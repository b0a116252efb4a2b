#!/bin/sh
# Prints a C file that holds the named files, for tool/machine/gpu/embedded.h.
echo '#include "tool/machine/gpu/embedded.h"'
index=0
for file; do
    index=$((index + 1))
    printf '__asm__(".pushsection .rodata; text%d: .incbin \\"%s\\"; .byte 0; .popsection");\n' "$index" "$file"
    printf 'extern const char text%d[] __attribute__((visibility("hidden")));\n' "$index"
done
echo "const int embedded_count = $#;"
printf 'const char *const embedded_names[] = {%s};\n' "$(printf '"%s", ' "$@")"
printf 'const char *const embedded_texts[] = {%s};\n' "$(seq -f 'text%g,' $#)"
