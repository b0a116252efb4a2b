#include "lib/plan/narrow_banks.h"

#define PADDING_TRIALS 6

// The places that a warp's lanes ask for, each once. The first `among[b]` belong to its first 2^b
// lanes.
typedef struct {
    int among[6];
    struct {
        int item, line, column;
    } at[WARP_THREADS];
} Places;

static void list_places(const Access *access, Places *places) {
    int count = 1, bit = 0;
    places->at[0].item = places->at[0].line = places->at[0].column = 0;
    for (int i = 0; i < COUNT_OF(access->digits); i++) {
        const int items = access->digits[i].items, lines = access->digits[i].lines;
        const int elements = access->digits[i].elements;
        for (int weight = 1; weight < access->digits[i].base && bit < 5; weight *= 2) {
            for (int j = 0; j < count && (items || lines || elements); j++) {
                places->at[count + j].item = places->at[j].item + weight * items;
                places->at[count + j].line = places->at[j].line + weight * lines;
                places->at[count + j].column = places->at[j].column + weight * elements;
            }
            count *= items || lines || elements ? 2 : 1;
            places->among[++bit] = count;
        }
    }
    while (bit < 5)
        places->among[++bit] = count;
}

// The most addresses that the first `count` places ask of one bank, or of the banks that serve
// `unit` bytes together.
static int most_asked(const Places *places, int count, const WindowLayout *window, int bytes,
                      int unit) {
    const int span = swizzle_span(window->pitch, window->chunk), shift = __builtin_ctz(unit);
    int units[WARP_THREADS], most = 1;
    uint32_t askers[32] = {0}; // of each bank, a bit for each place
    uint8_t asked[32] = {0};
    for (int i = 0; i < count; i++) {
        const int line = places->at[i].line, item = window->items > 1 ? places->at[i].item : 0;
        int column = places->at[i].column;
        if (window->swizzle)
            column ^=
                swizzle_key(item * window->lines + line, window->swizzle, window->chunk, span);
        units[i] = (item * window->item_pitch + line * window->pitch + column) * bytes >> shift;
        const int bank = units[i] & ((128 >> shift) - 1);
        uint32_t others = askers[bank];
        while (others && units[__builtin_ctz(others)] != units[i])
            others &= others - 1;
        if (!others) {
            askers[bank] |= 1U << i;
            asked[bank]++;
            most = MAX(most, asked[bank]);
        }
    }
    return most;
}

// The banks serve 16-byte accesses by quarters of a warp, or by halves whose lanes share addresses.
static int bank_turns(const Access *access, const Places *places, const WindowLayout *window) {
    const int bytes = access->element_bytes;
    if (access->bytes < 16)
        return most_asked(places, places->among[5], window, bytes, MAX(access->bytes, 4));
    if (places->among[4] <= 8 && most_asked(places, places->among[4], window, bytes, 16) == 1)
        return 2;
    return 4 * most_asked(places, places->among[3], window, bytes, 16);
}

int fewest_turns(const Access *access) {
    if (access->bytes < 8)
        return 1;
    int lanes = 1;
    for (int i = 0; i < COUNT_OF(access->digits) && access->digits[i].base; i++) {
        if (access->digits[i].base > 1 && !access->digits[i].items && !access->digits[i].lines &&
            !access->digits[i].elements)
            break; // its lanes share addresses
        lanes *= access->digits[i].base;
    }
    return access->bytes < 16 ? 1 + (lanes >= 32) : 2 + 2 * (lanes >= 16);
}

void avoid_conflicts(Window *window, const Access *access) {
    const Stream stream = *window->stream;
    const WindowLayout plain = window->layout;
    const int chunk = plain.chunk, apart = pitch_apart(stream, plain);
    const int fewest = plain.items > 1 || !stream.stride ? 1 : fewest_turns(access);
    const bool swizzles = !stream.is_written && plain.is_in_sectors;
    // Misaligned lines that join stay so, since parting them costs each a further chunk. But where
    // all lines are misaligned alike, they would start in the same few banks.
    const bool stays = plain.segment != SEGMENT_LINE && stream.ld % chunk;
    const int trials = stays ? 0 : swizzles || stream.is_written ? PADDING_TRIALS : 3;
    const int padding = stream.is_written ? chunk : 2 * chunk;
    Places places;
    list_places(access, &places);
    window->turns = bank_turns(access, &places, &plain);
    for (int i = 0; i < trials && window->turns > fewest; i++) {
        const int pitch = apart + (i + (apart == plain.pitch)) * padding;
        const WindowLayout trial = swizzles ? window_with(stream, plain, plain.pitch, i + 1)
                                            : window_with(stream, plain, pitch, 0);
        const int turns = bank_turns(access, &places, &trial);
        if (turns < window->turns) {
            window->layout = trial;
            window->turns = turns;
        }
    }
}
