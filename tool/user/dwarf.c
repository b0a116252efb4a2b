#include "tool/user/dwarf.h"

#include "tool/base/watch.h"

#include <stdlib.h>

enum {
    AT_NAME = 0x03,
    AT_BYTE_SIZE = 0x0B,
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
    DW_FORM_BLOCK1 = 0x0A,
    DW_FORM_DATA1 = 0x0B,
    DW_FORM_FLAG = 0x0C,
    DW_FORM_SDATA = 0x0D,
    DW_FORM_UDATA = 0x0F,
    DW_FORM_REF_ADDR = 0x10,
    DW_FORM_REF4 = 0x13,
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
    Stream stream = {.data = allocate(end ? 4 * (end - start) : 1), .broken = !end};
    for (const char *at = end ? strchr(start, '\n') : NULL; at && at < end; at = strchr(at, '\n')) {
        at += strspn(at, " \t\n");
        if (strncmp(at, ".b", 2) != 0)
            continue;
        char *rest = NULL;
        const long bits = strtol(at + 2, &rest, 10);
        do {
            const uint64_t value = strtoull(rest + 1, &rest, 0);
            for (int shift = 0; shift < MIN(bits, 64); shift += 8)
                stream.data[stream.size++] = (uint8_t)(value >> shift);
        } while (*rest == ',');
    }
    return stream;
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
static uint64_t read_block(Stream *stream, int length_bytes) {
    const uint64_t length = read_fixed(stream, length_bytes);
    Stream block = *stream;
    stream->at += length;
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
        return read_fixed(stream, 4);
    case DW_FORM_ADDR:
    case DW_FORM_REF_ADDR:
    case DW_FORM_DATA8:
        return read_fixed(stream, 8);
    case DW_FORM_SDATA:
    case DW_FORM_UDATA:
        return read_leb128(stream);
    case DW_FORM_BLOCK1:
        return read_block(stream, 1);
    case DW_FORM_BLOCK2:
        return read_block(stream, 2);
    case DW_FORM_BLOCK4:
        return read_block(stream, 4);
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

static void read_attributes(Stream *info, Stream *abbreviation, Entry *entry) {
    for (uint64_t attribute; (attribute = read_leb128(abbreviation));) {
        const uint64_t form = read_leb128(abbreviation), value = read_value(info, form);
        if (attribute == AT_NAME && form == DW_FORM_STRING)
            entry->name = (const char *)info->data + value;
        else if (attribute == AT_LINKAGE_NAME && form == DW_FORM_STRING)
            entry->symbol = (const char *)info->data + value;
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

bool dwarf_read(const char *ptx, Dwarf *dwarf) {
    const Stream table = assemble(ptx, ".section\t.debug_abbrev");
    Stream info = assemble(ptx, ".section\t.debug_info");
    *dwarf = (Dwarf){.section = info.data, .entries = allocate(info.size * sizeof(Entry))};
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
        read_attributes(&info, &abbreviation, entry);
    }
    free(table.data);
    return !info.broken;
}

void dwarf_free(Dwarf *dwarf) {
    free(dwarf->section);
    free(dwarf->entries);
}

static int compare_position(const void *position, const void *entry) {
    const size_t left = *(const size_t *)position, right = ((const Entry *)entry)->position;
    return (left > right) - (left < right);
}

const Entry *dwarf_at(const Dwarf *dwarf, size_t position) {
    return bsearch(&position, dwarf->entries, dwarf->count, sizeof(Entry), compare_position);
}

const Entry *dwarf_next_child(const Dwarf *dwarf, const Entry *parent, const Entry *previous) {
    for (const Entry *entry = (previous ? previous : parent) + 1;
         entry < dwarf->entries + dwarf->count && entry->depth > parent->depth; entry++)
        if (entry->depth == parent->depth + 1)
            return entry;
    return NULL;
}
