#include "tool/user/dwarf.h"

#include "tool/base/watch.h"

#include <elf.h>
#include <stdlib.h>

enum {
    AT_NAME = 0x03,
    AT_BYTE_SIZE = 0x0B,
    AT_UPPER_BOUND = 0x2F,
    AT_COUNT = 0x37,
    AT_MEMBER_LOCATION = 0x38,
    AT_ENCODING = 0x3E,
    AT_TYPE = 0x49,
    AT_LINKAGE_NAME = 0x2007,
};

enum {
    DW_FORM_ADDR = 0x01,
    DW_FORM_BLOCK2 = 0x03,
    DW_FORM_BLOCK4 = 0x04,
    DW_FORM_DATA2 = 0x05,
    DW_FORM_DATA4 = 0x06,
    DW_FORM_DATA8 = 0x07,
    DW_FORM_STRING = 0x08,
    DW_FORM_BLOCK = 0x09,
    DW_FORM_BLOCK1 = 0x0A,
    DW_FORM_DATA1 = 0x0B,
    DW_FORM_FLAG = 0x0C,
    DW_FORM_SDATA = 0x0D,
    DW_FORM_STRP = 0x0E,
    DW_FORM_UDATA = 0x0F,
    DW_FORM_REF_ADDR = 0x10,
    DW_FORM_REF4 = 0x13,
    DW_FORM_SEC_OFFSET = 0x17,
    DW_FORM_EXPRLOC = 0x18,
    DW_FORM_FLAG_PRESENT = 0x19,
};

#define UNIT_HEADER_BYTES 11

typedef struct {
    uint8_t *data;
    size_t size, at;
    bool broken;
} Stream;

// A section is lines such as ".b8 1,2" and ".b32 label". No label's value matters here.
static Stream assemble(const char *ptx, const char *heading) {
    const char *start = strstr(ptx, heading), *end = start ? strchr(start, '}') : NULL;
    Stream stream = {.data = allocate(end ? 8 * (end - start) : 1), .broken = !end};
    for (const char *at = end ? strchr(start + 1, '\n') : NULL; at && at < end;
         at = strchr(at, '\n')) {
        at += strspn(at, " \t\n");
        if (strncmp(at, ".b", 2) != 0)
            continue;
        char *rest = NULL;
        const long bits = strtol(at + 2, &rest, 10);
        for (bool more = rest < end; more; more = *rest == ',') {
            const uint64_t value = strtoull(rest + 1, &rest, 0);
            for (int shift = 0; shift < MIN(bits, 64); shift += 8)
                stream.data[stream.size++] = (uint8_t)(value >> shift);
        }
    }
    return stream;
}

static bool read_part(Blob file, uint64_t offset, void *part, size_t size) {
    const bool within = offset <= file.size && size <= file.size - offset;
    if (within)
        memcpy(part, file.bytes + offset, size);
    return within;
}

static Stream elf_section(Blob file, const char *name) {
    Elf64_Ehdr header = {0};
    Elf64_Shdr names = {0}, section;
    char found[16];
    read_part(file, 0, &header, sizeof header);
    read_part(file, header.e_shoff + header.e_shstrndx * sizeof names, &names, sizeof names);
    for (int i = 0; i < header.e_shnum; i++)
        if (read_part(file, header.e_shoff + i * sizeof section, &section, sizeof section) &&
            read_part(file, names.sh_offset + section.sh_name, found, strlen(name) + 1) &&
            !memcmp(found, name, strlen(name) + 1) && section.sh_offset <= file.size &&
            section.sh_size <= file.size - section.sh_offset)
            return (Stream){.data = (uint8_t *)file.bytes + section.sh_offset,
                            .size = section.sh_size};
    return (Stream){.broken = true};
}

static uint64_t read_fixed(Stream *stream, int bytes) {
    uint64_t value = 0;
    stream->broken |= stream->at + bytes > stream->size;
    for (int i = 0; i < bytes && !stream->broken; i++)
        value |= (uint64_t)stream->data[stream->at++] << 8 * i;
    return value;
}

static uint64_t read_leb128(Stream *stream) {
    uint64_t value = 0, byte = 0x80;
    for (int shift = 0; byte & 0x80; shift += 7) {
        byte = read_fixed(stream, 1);
        value |= shift < 64 ? (byte & 0x7F) << shift : 0;
    }
    return value;
}

// The only blocks that matter are members' locations: one operator, then the offset.
static uint64_t read_block(Stream *stream, uint64_t length) {
    Stream block = *stream;
    stream->broken |= length > stream->size - stream->at;
    stream->at += stream->broken ? 0 : length;
    read_fixed(&block, 1);
    return read_leb128(&block);
}

// A string's value is its position.
static uint64_t read_value(Stream *stream, uint64_t form) {
    const size_t start = stream->at;
    switch (form) {
    case DW_FORM_DATA1:
    case DW_FORM_FLAG:
        return read_fixed(stream, 1);
    case DW_FORM_DATA2:
        return read_fixed(stream, 2);
    case DW_FORM_DATA4:
    case DW_FORM_REF4:
    case DW_FORM_STRP:
    case DW_FORM_SEC_OFFSET:
        return read_fixed(stream, 4);
    case DW_FORM_ADDR:
    case DW_FORM_REF_ADDR:
    case DW_FORM_DATA8:
        return read_fixed(stream, 8);
    case DW_FORM_SDATA:
    case DW_FORM_UDATA:
        return read_leb128(stream);
    case DW_FORM_BLOCK1:
        return read_block(stream, read_fixed(stream, 1));
    case DW_FORM_BLOCK2:
        return read_block(stream, read_fixed(stream, 2));
    case DW_FORM_BLOCK4:
        return read_block(stream, read_fixed(stream, 4));
    case DW_FORM_BLOCK:
    case DW_FORM_EXPRLOC:
        return read_block(stream, read_leb128(stream));
    case DW_FORM_FLAG_PRESENT:
        return 1;
    case DW_FORM_STRING:
        while (read_fixed(stream, 1)) {
        }
        return start;
    default:
        stream->broken = true;
        return 0;
    }
}

// The table of abbreviations from just after `code`: a tag, a flag for children, then pairs of an
// attribute and its form.
static Stream find_abbreviation(Stream table, uint64_t code) {
    while (read_leb128(&table) != code && !table.broken) {
        read_leb128(&table);
        read_fixed(&table, 1);
        for (uint64_t attribute = 1; attribute; read_leb128(&table))
            attribute = read_leb128(&table);
    }
    return table;
}

static const char *string_at(const Stream *section, uint64_t position) {
    return position < section->size && memchr(section->data + position, 0, section->size - position)
               ? (const char *)section->data + position
               : "";
}

static void read_attributes(Stream *info, Stream *abbreviation, const Stream *strings,
                            Entry *entry) {
    for (uint64_t attribute; (attribute = read_leb128(abbreviation));) {
        const uint64_t form = read_leb128(abbreviation), value = read_value(info, form);
        const bool is_constant = form != DW_FORM_EXPRLOC && form != DW_FORM_REF4;
        if (attribute == AT_NAME || attribute == AT_LINKAGE_NAME)
            *(attribute == AT_NAME ? &entry->name : &entry->symbol) =
                string_at(form == DW_FORM_STRP ? strings : info, value);
        else if ((attribute == AT_UPPER_BOUND || attribute == AT_COUNT) && is_constant)
            entry->length = (int)(value + (attribute == AT_UPPER_BOUND));
        else if (attribute == AT_TYPE)
            entry->type = value;
        else if (attribute == AT_BYTE_SIZE)
            entry->bytes = (int)value;
        else if (attribute == AT_ENCODING)
            entry->encoding = (int)value;
        else if (attribute == AT_MEMBER_LOCATION)
            entry->offset = (int)value;
    }
    info->broken |= abbreviation->broken;
}

static bool read_unit(Stream info, Stream table, Stream strings, Dwarf *dwarf) {
    dwarf->entries = allocate(info.size * sizeof(Entry));
    info.at = UNIT_HEADER_BYTES;
    for (int depth = 0; info.at < info.size && !info.broken;) {
        const size_t position = info.at;
        const uint64_t code = read_leb128(&info);
        if (!code) {
            depth--;
            continue;
        }
        Stream abbreviation = find_abbreviation(table, code);
        Entry *entry = &dwarf->entries[dwarf->count++];
        *entry =
            (Entry){.position = position, .depth = depth, .name = "", .symbol = "", .offset = -1};
        entry->tag = (int)read_leb128(&abbreviation);
        depth += read_fixed(&abbreviation, 1) != 0;
        read_attributes(&info, &abbreviation, &strings, entry);
    }
    return !info.broken;
}

bool dwarf_read_ptx(const char *ptx, Dwarf *dwarf) {
    const Stream table = assemble(ptx, "\n\t.section\t.debug_abbrev");
    const Stream info = assemble(ptx, "\n\t.section\t.debug_info");
    *dwarf = (Dwarf){.assembled = info.data};
    const bool whole = read_unit(info, table, (Stream){0}, dwarf);
    free(table.data);
    return whole;
}

bool dwarf_read_elf(Blob file, Dwarf *dwarf) {
    *dwarf = (Dwarf){0};
    return read_unit(elf_section(file, ".debug_info"), elf_section(file, ".debug_abbrev"),
                     elf_section(file, ".debug_str"), dwarf);
}

void dwarf_free(Dwarf *dwarf) {
    free(dwarf->assembled);
    free(dwarf->entries);
}

static int compare_position(const void *position, const void *entry) {
    const size_t left = *(const size_t *)position, right = ((const Entry *)entry)->position;
    return (left > right) - (left < right);
}

const Entry *dwarf_at(const Dwarf *dwarf, size_t position) {
    return bsearch(&position, dwarf->entries, dwarf->count, sizeof(Entry), compare_position);
}

const Entry *dwarf_find(const Dwarf *dwarf, int tag, const char *symbol) {
    for (const Entry *entry = dwarf->entries; entry < dwarf->entries + dwarf->count; entry++)
        if (entry->tag == tag && !strcmp(*entry->symbol ? entry->symbol : entry->name, symbol))
            return entry;
    return NULL;
}

const Entry *dwarf_next_child(const Dwarf *dwarf, const Entry *parent, const Entry *previous) {
    for (const Entry *entry = (previous ? previous : parent) + 1;
         entry < dwarf->entries + dwarf->count && entry->depth > parent->depth; entry++)
        if (entry->depth == parent->depth + 1)
            return entry;
    return NULL;
}
