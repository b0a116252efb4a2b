#include "lib/preload/loaded.h"

#include <dlfcn.h>
#include <link.h>

typedef struct {
    uintptr_t address;
    const char *prefix; // if set, the address does not matter
    Loaded *found;
} Search;

bool loaded_is_named(const Loaded *loaded, const char *prefix) {
    return !strncmp(basename(loaded->path), prefix, strlen(prefix));
}

static int visit(struct dl_phdr_info *object, size_t size, void *argument) {
    (void)size;
    const Search *search = argument;
    Loaded loaded = {UINTPTR_MAX, 0, object->dlpi_name};
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD) {
            loaded.start = MIN(loaded.start, object->dlpi_addr + segment->p_vaddr);
            loaded.end = MAX(loaded.end, object->dlpi_addr + segment->p_vaddr + segment->p_memsz);
        }
    }
    const bool matches = search->prefix
                             ? loaded_is_named(&loaded, search->prefix)
                             : loaded.start <= search->address && search->address < loaded.end;
    if (matches)
        *search->found = loaded;
    return matches;
}

// dladdr() would also search the symbols, of which PyTorch has very many.
bool loaded_at(const void *address, Loaded *loaded) {
    return dl_iterate_phdr(visit, &(Search){.address = (uintptr_t)address, .found = loaded});
}

void *loaded_handle(const Loaded *loaded) {
    return dlopen(*loaded->path ? loaded->path : NULL, RTLD_LAZY | RTLD_NOLOAD);
}

void *loaded_library(const char *prefix) {
    Loaded loaded;
    return dl_iterate_phdr(visit, &(Search){.prefix = prefix, .found = &loaded})
               ? loaded_handle(&loaded)
               : NULL;
}
