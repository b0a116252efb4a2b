#include "tool/check/npy.h"

#include "lib/base/problem.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#define MAGIC "\x93NUMPY"
// NumPy itself refuses a longer one.
#define HEADER_LIMIT 10000

static const char *skip_spaces(const char *text) {
    return text + strspn(text, " \t\r\n");
}

// The header is a Python dictionary. Gives the text of a key's value, or an empty one.
static const char *value_of(const char *dictionary, const char *key) {
    const char *at = strstr(dictionary, key);
    at = at ? strchr(at, ':') : NULL;
    return at ? skip_spaces(at + 1) : "";
}

// Such as '<f4'.
static bool parse_type(const char *text, NpyHeader *header) {
    if (!*text || !strchr("'\"", text[0]) || !text[1] || !strchr("<>|=", text[1]) || !text[2])
        return false;
    header->big_endian = text[1] == '>';
    header->kind = text[2];
    if (header->kind == 'c' && !strncmp(text + 3, "16", 2)) {
        header->bytes = 16;
        return text[5] == text[0];
    }
    header->bytes = text[3] - '0';
    const char *sizes = header->kind == 'f'                          ? "248"
                        : header->kind == 'c'                        ? "8"
                        : header->kind == 'i' || header->kind == 'u' ? "1248"
                        : header->kind == 'V'                        ? "12"
                        : header->kind == 'b'                        ? "1"
                                                                     : "";
    return text[3] && strchr(sizes, text[3]) && text[4] == text[0];
}

// Such as (3, 4). Gives the number of sides, of which it keeps three, or -1.
static int parse_shape(const char *text, int64_t sides[3]) {
    if (*text != '(')
        return -1;
    int count = 0;
    for (text = skip_spaces(text + 1); *text != ')'; count++) {
        char *end;
        const int64_t side = strtoll(text, &end, 10);
        if (end == text)
            return -1;
        if (count < 3)
            sides[count] = side;
        text = end + strspn(end, "L, "); // Python 2 wrote an L after a long integer
    }
    return count;
}

static bool parse_dictionary(const char *path, const char *text, NpyHeader *header, Reason *why) {
    const char *type = value_of(text, "descr"), *order = value_of(text, "fortran_order");
    int64_t sides[3];
    const int count = parse_shape(value_of(text, "shape"), sides);
    header->fortran_order = !strncmp(order, "True", 4);
    if (!*type || count < 0 || (!header->fortran_order && strncmp(order, "False", 5) != 0))
        return refuse(why, "%s has a damaged header", path);
    if (!parse_type(type, header))
        return refuse(why, "%s holds %s, not numbers of up to 64 bits or complex pairs of them",
                      path,
                      *type == '['            ? "records"
                      : strnlen(type, 3) < 3  ? "an unknown type"
                      : type[2] == 'c'        ? "complex numbers of extended precision"
                      : type[2] == 'O'        ? "Python objects"
                      : strchr("SU", type[2]) ? "strings"
                                              : "an unknown type");
    if (count != 2 && count != 3)
        return refuse(why, "%s holds a %d-D array; a matrix is 2-D, and a batch 3-D", path, count);
    for (int i = 0; i < count; i++)
        if (sides[i] < 1 || sides[i] > SIDE_LIMIT)
            return refuse(why, "%s has a side of %" PRId64 "; a side must be from 1 to %d", path,
                          sides[i], SIDE_LIMIT);
    header->items = count == 3 ? sides[0] : 1;
    header->rows = sides[count - 2];
    header->columns = sides[count - 1];
    return true;
}

static bool read_header(const char *path, FILE *file, NpyHeader *header, Reason *why) {
    unsigned char start[8] = {0}, length_bytes[4] = {0};
    const size_t got = fread(start, 1, sizeof start, file);
    if (!got || memcmp(start, MAGIC, MIN(got, strlen(MAGIC))) != 0)
        return refuse(why, "%s is %s", path,
                      !got ? "empty"
                      : !memcmp(start, "PK", 2)
                          ? "a zip archive, not a .npy file; save the one array with numpy.save"
                          : "not a .npy file");
    if (got == sizeof start && (start[6] < 1 || start[6] > 3))
        return refuse(why, "%s is of .npy version %d; versions 1 to 3 are read", path, start[6]);
    const bool has_length = fread(length_bytes, start[6] == 1 ? 2 : 4, 1, file);
    size_t length = 0;
    for (int i = 0; i < COUNT_OF(length_bytes); i++)
        length |= (size_t)length_bytes[i] << 8 * i;
    if (length > HEADER_LIMIT)
        return refuse(why, "%s has a header of %zu bytes; the limit is %d", path, length,
                      HEADER_LIMIT);
    char text[HEADER_LIMIT + 1] = "";
    if (!has_length || fread(text, 1, length, file) != length)
        return refuse(why, "%s is truncated: it ends within its header", path);
    header->data_start = ftell(file);
    return parse_dictionary(path, text, header, why);
}

bool npy_read_header(const char *path, NpyHeader *header, Reason *why) {
    struct stat status;
    if (stat(path, &status))
        return refuse(why, "cannot read %s: %s", path, strerror(errno));
    // It is read more than once, and opening a pipe could wait for ever.
    if (!S_ISREG(status.st_mode))
        return refuse(why, "%s is not a regular file", path);
    FILE *file = fopen(path, "rbe");
    if (!file)
        return refuse(why, "cannot read %s: %s", path, strerror(errno));
    const bool read = read_header(path, file, header, why);
    fclose(file);
    if (!read)
        return false;
    const double needed =
        (double)header->items * (double)header->rows * (double)header->columns * header->bytes;
    const int64_t held = status.st_size - header->data_start;
    return needed <= (double)held ||
           refuse(why, "%s is truncated: its shape needs %.0f bytes of data, and it has %" PRId64,
                  path, needed, held);
}

bool npy_type(const NpyHeader *header, Type *type) {
    static const struct {
        char kind;
        Type type;
    } ours[] = {{'f', TYPE_F64}, {'f', TYPE_F32}, {'f', TYPE_F16}, {'i', TYPE_I32},
                {'i', TYPE_I8},  {'u', TYPE_U8},  {'c', TYPE_C64}, {'c', TYPE_C128}};
    for (int i = 0; i < COUNT_OF(ours); i++)
        if (ours[i].kind == header->kind && type_bytes(ours[i].type) == header->bytes) {
            *type = ours[i].type;
            return true;
        }
    return false;
}

void npy_describe_type(const NpyHeader *header, char *text, size_t size) {
    const char kind = header->kind;
    if (kind == 'b')
        text_set(text, size, "bool");
    else
        text_set(text, size, "%s%d",
                 kind == 'f'   ? "float"
                 : kind == 'c' ? "complex"
                 : kind == 'i' ? "int"
                 : kind == 'u' ? "uint"
                               : "void",
                 8 * header->bytes);
}

bool npy_converts_to(const NpyHeader *header, Type type) {
    if (header->kind == 'c')
        return type_is_complex(type);
    return header->kind != 'V' || type == (header->bytes == 2 ? TYPE_BF16 : TYPE_E4M3);
}

static double decode(const NpyHeader *header, Type type, const unsigned char *bytes) {
    uint64_t bits = 0;
    for (int i = 0; i < header->bytes; i++)
        bits |= (uint64_t)bytes[header->big_endian ? header->bytes - 1 - i : i] << 8 * i;
    const int unused = 64 - 8 * header->bytes;
    if (header->kind == 'i')
        return (double)((int64_t)(bits << unused) >> unused);
    if (header->kind == 'u' || header->kind == 'b')
        return (double)bits;
    if (header->bytes == 8)
        return double_from_bits(bits);
    if (header->bytes < 4)
        return narrow_float_decode(type_info(header->kind == 'V' ? type : TYPE_F16)->format,
                                   (uint32_t)bits);
    float single;
    memcpy(&single, &(uint32_t){(uint32_t)bits}, sizeof single);
    return single;
}

// False if the format cannot hold the value.
static bool convert(Format format, double value, void *elements, int64_t index) {
    if (!format_is_integer(format)) {
        element_store(format, elements, index, value);
        return !isfinite(value) || isfinite(format_round(format, value));
    }
    const double whole = isnan(value) ? 0 : fmin(fmax(rint(value), format.lowest), format.highest);
    element_store(format, elements, index, whole);
    return whole == rint(value);
}

bool npy_read_elements(const char *path, const NpyHeader *header, Type type, void *elements,
                       int64_t *out_of_range, Reason *why) {
    FILE *file = fopen(path, "rbe");
    if (!file)
        return refuse(why, "cannot read %s: %s", path, strerror(errno));
    const Format format = type_info(type)->format;
    const int64_t count = header->items * header->rows * header->columns;
    NpyHeader part = *header;
    part.bytes /= header->kind == 'c' ? 2 : 1;
    const int parts = type_parts(type);
    unsigned char chunk[1 << 16];
    bool whole = !fseek(file, header->data_start, SEEK_SET);
    *out_of_range = 0;
    for (int64_t done = 0; whole && done < count;) {
        const int64_t wanted = MIN(count - done, (int64_t)sizeof chunk / header->bytes);
        whole = (int64_t)fread(chunk, header->bytes, wanted, file) == wanted;
        for (int64_t i = 0; whole && i < wanted; i++, done++) {
            bool fits = true;
            for (int64_t p = 0, at = 0; p < parts; p++, at += part.bytes) {
                const double value =
                    at < header->bytes ? decode(&part, type, chunk + i * header->bytes + at) : 0;
                fits &= convert(format, value, elements, done * parts + p);
            }
            *out_of_range += !fits;
        }
    }
    fclose(file);
    return whole || refuse(why, "%s could not be read to its end", path);
}
