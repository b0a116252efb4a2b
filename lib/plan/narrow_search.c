// The search that `skinny` and `tiny` share. A problem has up to 100,000 designs, and there is time
// to estimate a few hundred. So a rough guess shortlists the ways to cover C with workers. The most
// promising then have their options tuned, and lend what they find to the rest.
#include "lib/plan/narrow_rough.h"

#define COVER_LIMIT 72
#define TUNED_IN_A_ROUND 3
// How far above the quickest a rough guess, or a design that is not yet tuned, may be and still
// win.
#define ROUGH_MARGIN 1.3
#define UNTUNED_MARGIN 1.5
// The effort of a rough guess, of an estimate, and of one that pads its windows.
enum { GUESS_EFFORT = 1, ESTIMATE_EFFORT = 4, PADDED_EFFORT = 12 };
// The halves of an f32 lose a bit or two of each product, which only a long sum's rounding hides.
#define HALVES_LEAST_K 64

typedef struct {
    Design cover; // only its tile's M and N, and the ways along them
    Guess guess;
} Entry;

typedef struct {
    const Design *cover;
    Options options;
    double seconds;
    enum { KNOWN_NOT, KNOWN_UNPADDED, KNOWN_PADDED, KNOWN_TUNED } known;
} Candidate;

typedef struct {
    const Product *product;
    const Family *family;
    Layout *best;
    int effort;

    double rough_limit; // the guess from which a cover misses the shortlist
    int entry_count, candidate_count;
    Entry shortlist[SHORTLIST_LIMIT]; // the quickest first
    Candidate candidates[2 * SHORTLIST_LIMIT];
    Paddings paddings;
} Search;

// How workers of one kind can cover one side.
typedef struct {
    int grain, most_part, most_ways;
} Limits;

// A tile is a power of two, or else is the least to cover the side in a few tiles, or in as many as
// fill the SMs.
static int list_covers(const Search *search, Operand operand, bool tensor, Cover *covers) {
    const Request *request = search->product->request;
    const bool of_rows = operand == OPERAND_A;
    const Limits limits = !tensor   ? (Limits){1, 8, 256}
                          : of_rows ? (Limits){16, 64, 8}
                                    : (Limits){8, 72, 8};
    const int64_t side = of_rows ? request->problem.m : request->problem.n;
    const int asked = of_rows ? request->tile.m : request->tile.n,
              sms = request->device->processors;
    const int64_t needs[] = {side,
                             CEIL_DIV(side, 2),
                             CEIL_DIV(side, 3),
                             CEIL_DIV(side, sms),
                             CEIL_DIV(side, MAX(sms / 2, 1)),
                             CEIL_DIV(side, 2L * sms)};
    int count = 0;
    for (int ways = 1; ways <= limits.most_ways; ways *= 2)
        for (int part = limits.grain; part <= limits.most_part; part += limits.grain) {
            const int tile = ways * part;
            bool is_tight = false;
            for (int i = 0; i < (tile >= 24 ? COUNT_OF(needs) : 1); i++)
                is_tight |= needs[i] <= tile && needs[i] > tile - ways * limits.grain;
            const bool is_round = !(part & (part - 1)) && tile < side && tile >= 4 && tile <= 1024;
            const bool suits = is_tight ? tile / 2 < MAX(side, limits.grain) : is_round;
            if ((asked ? tile == asked : suits) && (!search->family->is_tiny || tile >= side))
                covers[count++] = rough_cover(search->product, operand, tensor, ways, part);
        }
    return count;
}

static void shortlist(Search *search, Entry entry) {
    Entry *list = search->shortlist;
    const int length = search->family->shortlist_length;
    search->entry_count = MIN(search->entry_count + 1, length);
    int place = search->entry_count - 1;
    for (; place > 0 && list[place - 1].guess.seconds > entry.guess.seconds; place--)
        list[place] = list[place - 1];
    list[place] = entry;
    if (search->entry_count == length)
        search->rough_limit = MIN(search->rough_limit, list[length - 1].guess.seconds);
    // The few covers of a tile that was asked for all stay, since the quickest may not fit.
    if (!search->product->request->tile.m)
        search->rough_limit = MIN(search->rough_limit, ROUGH_MARGIN * entry.guess.seconds);
    while (list[search->entry_count - 1].guess.seconds > search->rough_limit)
        search->entry_count--;
}

static void shortlist_covers(Search *search, bool tensor) {
    const bool is_tiny = search->family->is_tiny;
    Cover rows[COVER_LIMIT], columns[COVER_LIMIT];
    const int row_count = list_covers(search, OPERAND_A, tensor, rows);
    const int column_count = list_covers(search, OPERAND_B, tensor, columns);
    // Large covers are mostly the quicker, and then keep more of the others out.
    for (int i = row_count - 1; i >= 0; i--)
        for (int j = column_count - 1; j >= 0; j--) {
            const Cover *row = &rows[i], *column = &columns[j];
            if (row->ways * column->ways > (tensor ? 8 : 256) ||
                rough_least_seconds(search->product, row, column) >= search->rough_limit)
                continue;
            search->effort += GUESS_EFFORT;
            const Guess guess = rough_guess(search->product, is_tiny, row, column);
            if (guess.seconds >= search->rough_limit)
                continue;
            const Design cover = {.is_tiny = is_tiny,
                                  .tensor = tensor,
                                  .tile = {row->ways * row->part, column->ways * column->part, 0},
                                  .ways_m = row->ways,
                                  .ways_n = column->ways,
                                  .items = 1,
                                  .splits = 1,
                                  .cluster = 1,
                                  .stages = 1};
            shortlist(search, (Entry){cover, guess});
        }
}

// Infinite if the design does not fit. The unpadded estimate is the quicker to make, and the lower.
static double estimate(Search *search, const Design *design, bool padded) {
    Layout layout;
    search->effort += padded ? PADDED_EFFORT : ESTIMATE_EFFORT;
    if (!narrow_lay_out(search->product, design, padded ? &search->paddings : NULL, &layout))
        return INFINITY;
    layout.seconds = narrow_seconds(search->product, &layout);
    if (padded && layout.seconds < search->best->seconds)
        *search->best = layout;
    return layout.seconds;
}

static bool are_same(Options left, Options right) {
    return !memcmp(&left, &right, sizeof left);
}

// Gives the candidate these options if they make it quicker. One that is unpadded may instead take
// the nearest options that it can have.
static bool try_options(Search *search, Candidate *candidate, Options options, bool padded) {
    Design design = *candidate->cover;
    const Options asked = options;
    if (!search->family->complete(search->product, &options, &design) ||
        (padded && !are_same(asked, options)) ||
        (candidate->known != KNOWN_NOT && are_same(options, candidate->options)))
        return false;
    double seconds = estimate(search, &design, false);
    if (padded && seconds < candidate->seconds)
        seconds = estimate(search, &design, true);
    if (seconds >= candidate->seconds)
        return false;
    *candidate =
        (Candidate){candidate->cover, options, seconds, padded ? KNOWN_PADDED : KNOWN_UNPADDED};
    return true;
}

// Whether another value of one option is quicker. The other options give way where they must.
static bool tune_option(Search *search, Candidate *candidate, int option) {
    const Options start = candidate->options;
    Options last = start;
    bool gained = false;
    for (int value = 0; value < search->family->values[option]; value++) {
        Options options = start;
        Design design = *candidate->cover;
        options.at[option] = value;
        if (value == start.at[option] ||
            !search->family->complete(search->product, &options, &design) ||
            are_same(options, start) || are_same(options, last))
            continue;
        last = options;
        gained |= try_options(search, candidate, options, true);
    }
    return gained;
}

// Some gains take two options at once, such as shallower k-steps and more stages of them.
static void tune_pairs(Search *search, Candidate *candidate) {
    const int *values = search->family->values;
    for (int i = 0; i < OPTION_COUNT; i++)
        for (int j = 0; j < i; j++)
            for (int signs = 0; signs < 4; signs++) {
                Options options = candidate->options;
                const int first = options.at[i] += signs & 1 ? 1 : -1;
                const int second = options.at[j] += signs & 2 ? 1 : -1;
                if (first >= 0 && second >= 0 && first < values[i] && second < values[j])
                    try_options(search, candidate, options, true);
            }
}

static void tune(Search *search, Candidate *candidate) {
    for (int option = 0, settled = 0; settled < OPTION_COUNT; option = (option + 1) % OPTION_COUNT)
        settled = tune_option(search, candidate, option) ? 1 : settled + 1;
    if (candidate->seconds <= search->best->seconds)
        tune_pairs(search, candidate);
    candidate->known = KNOWN_TUNED;
}

// The quickest candidate that is not yet tuned, or NULL if the search is over. Padding may make
// one slower than the next, but only a few are passed over for that.
static Candidate *next_to_tune(Search *search) {
    const double limit = MIN(search->best->seconds, request_limit(search->product->request));
    for (int passed = 0; search->effort < search->family->effort || isinf(search->best->seconds);
         passed++) {
        Candidate *next = NULL;
        for (int i = 0; i < search->candidate_count; i++) {
            Candidate *other = &search->candidates[i];
            if (other->known != KNOWN_TUNED && (!next || other->seconds < next->seconds))
                next = other;
        }
        if (!next || next->seconds > UNTUNED_MARGIN * limit)
            return NULL;
        if (next->known != KNOWN_UNPADDED)
            return next;
        Design design = *next->cover;
        search->family->complete(search->product, &next->options, &design);
        next->seconds = estimate(search, &design, true);
        next->known = KNOWN_PADDED;
        if (passed == 3)
            return next;
    }
    return NULL;
}

static void search_in_rounds(Search *search) {
    for (int small = 0; small < 2; small++)
        for (int i = 0; i < search->entry_count; i++) {
            const Entry *entry = &search->shortlist[i];
            const Options options =
                search->family->first_options(search->product, &entry->cover, entry->guess, small);
            Candidate *candidate = &search->candidates[search->candidate_count++];
            *candidate = (Candidate){&entry->cover, options, INFINITY, KNOWN_NOT};
            try_options(search, candidate, options, false);
        }
    for (;;) {
        const Candidate *leader = NULL;
        for (int i = 0; i < TUNED_IN_A_ROUND; i++) {
            Candidate *next = next_to_tune(search);
            if (!next)
                return;
            tune(search, next);
            if (!leader || next->seconds < leader->seconds)
                leader = next;
        }
        for (int i = 0; i < search->entry_count && search->effort < search->family->effort; i++)
            try_options(search, &search->candidates[i], leader->options, false);
    }
}

static void search_all(Search *search) {
    const int *values = search->family->values;
    for (int i = 0; i < search->entry_count; i++) {
        Candidate candidate = {.cover = &search->shortlist[i].cover,
                               .seconds = search->best->seconds};
        for (int number = 0; number < values[0] * values[1] * values[2] * values[3]; number++) {
            Options options;
            for (int option = 0, rest = number; option < OPTION_COUNT; rest /= values[option++])
                options.at[option] = rest % values[option];
            try_options(search, &candidate, options, true);
        }
    }
}

static bool suits_tensor_cores(const Product *product) {
    const Request *request = product->request;
    const Type type = request->problem.type;
    if (type == TYPE_I32 ||
        (type == TYPE_F32 && (request->problem.k < HALVES_LEAST_K || request->device->arch < 80)))
        return false;
    return product->multiply_clocks[true] <= product->multiply_clocks[false];
}

bool narrow_search(const Product *product, const Family *family, Layout *best, Reason *why) {
    const Request *request = product->request;
    const int tensor = request_setting(request, "TENSOR", -1);
    if (tensor == 1 && !suits_tensor_cores(product))
        return refuse(
            why, "TENSOR=1: this GPU's tensor cores cannot take this type, or f32 with K under %d",
            HALVES_LEAST_K);
    Search search = {product, family, best, .rough_limit = ROUGH_MARGIN * request_limit(request)};
    best->seconds = INFINITY;
    if (tensor != 0 && suits_tensor_cores(product))
        shortlist_covers(&search, true);
    if (tensor != 1)
        shortlist_covers(&search, false);
    // Whoever asks for a tile wants the best that it can do.
    if (request->tile.m)
        search_all(&search);
    else
        search_in_rounds(&search);
    if (isfinite(best->seconds))
        return true;
    if (request->seconds_to_beat)
        return refuse(why, "another kernel is quicker");
    return refuse(why, "no block of up to 256 threads fits %s",
                  family->is_tiny
                      ? "a whole matrix in its registers and shared memory"
                      : "the tile in its registers and shared memory; try sides that are "
                        "powers of two, up to 128");
}
