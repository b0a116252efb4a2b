#!/bin/sh
# embed.sh NAME FILE... prints a C file that holds the files, as NAME_count, NAME_names and NAME_texts.
name=$1
shift
index=0
for file; do
    index=$((index + 1))
    printf '__asm__(".pushsection .rodata; text%d: .incbin \\"%s\\"; .byte 0; .popsection");\n' "$index" "$file"
    printf 'extern const char text%d[] __attribute__((visibility("hidden")));\n' "$index"
done
echo "const int ${name}_count = $#;"
printf 'const char *const %s_names[] = {%s};\n' "$name" "$(printf '"%s", ' "$@")"
printf 'const char *const %s_texts[] = {%s};\n' "$name" "$(seq -f 'text%g,' $#)"
