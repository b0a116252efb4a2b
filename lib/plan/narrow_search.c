// The search that `skinny` and `tiny` share. A problem has up to 100,000 designs, and there is time
// to estimate a few hundred. So a rough guess shortlists the ways to cover C with workers. The most
// promising then have their options tuned, and lend what they find to the rest.
#include "lib/plan/narrow_rough.h"

#define COVER_LIMIT 72
#define TUNED_IN_A_ROUND 2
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
    int entry; // on the shortlist
    Options options;
    double seconds;
    enum { KNOWN_UNPADDED, KNOWN_PADDED, KNOWN_TUNED } known;
} Candidate;

typedef struct {
    const Product *product;
    const Family *family;
    Layout *best;
    int effort;

    double rough_floor, rough_limit; // the guesses between which a cover makes the shortlist
    int entry_count, candidate_count;
    Entry shortlist[SHORTLIST_LIMIT]; // the quickest first
    Candidate candidates[2 * SHORTLIST_LIMIT];
    uint64_t tried[SHORTLIST_LIMIT][OPTIONS_LIMIT / 64]; // a bit for each set of options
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
            if (row->ways * column->ways > (tensor ? 8 : 256))
                continue;
            const Guess guess =
                rough_guess(search->product, is_tiny, row, column, search->rough_limit);
            search->effort += isinf(guess.seconds) ? 0 : GUESS_EFFORT;
            if (guess.seconds <= search->rough_floor || guess.seconds >= search->rough_limit)
                continue;
            Design cover = narrow_design(search->product, tensor, row->ways, row->part,
                                         column->ways, column->part);
            cover.is_tiny = is_tiny;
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

// Notes the options as tried, and says whether they were before.
static bool was_tried(Search *search, int entry, Options options) {
    int number = 0;
    for (int i = 0; i < OPTION_COUNT; i++)
        number = number * search->family->values[i] + options.at[i];
    uint64_t *word = &search->tried[entry][number / 64];
    const bool was = *word >> number % 64 & 1;
    *word |= 1ULL << number % 64;
    return was;
}

// Gives the candidate these options, or the nearest that it can have, if they make it quicker.
static bool try_options(Search *search, Candidate *candidate, Options asked, bool padded) {
    if (was_tried(search, candidate->entry, asked))
        return false;
    Design design = search->shortlist[candidate->entry].cover;
    Options options = asked;
    if (!search->family->complete(search->product, &options, &design) ||
        (memcmp(&options, &asked, sizeof asked) != 0 &&
         was_tried(search, candidate->entry, options)))
        return false;
    double seconds = estimate(search, &design, false);
    if (padded && seconds < candidate->seconds)
        seconds = estimate(search, &design, true);
    if (seconds >= candidate->seconds)
        return false;
    *candidate =
        (Candidate){candidate->entry, options, seconds, padded ? KNOWN_PADDED : KNOWN_UNPADDED};
    return true;
}

// Whether another value of one option is quicker.
static bool tune_option(Search *search, Candidate *candidate, int option) {
    Options options = candidate->options;
    bool gained = false;
    for (options.at[option] = 0; options.at[option] < search->family->values[option];
         options.at[option]++)
        gained |= try_options(search, candidate, options, true);
    return gained;
}

// False if that leaves the values that the options have.
static bool take_step(const Family *family, Options *options, int sign, Options step) {
    bool exists = true;
    for (int i = 0; i < OPTION_COUNT; i++) {
        options->at[i] += sign * step.at[i];
        exists &= options->at[i] >= 0 && options->at[i] < family->values[i];
    }
    return exists;
}

static void try_step(Search *search, Candidate *candidate, Options step) {
    for (int sign = -1; sign <= 1; sign += 2) {
        Options options = candidate->options;
        if (take_step(search->family, &options, sign, step))
            try_options(search, candidate, options, true);
    }
}

// Some gains take several options at once, such as shallower k-steps and more stages of them.
static void tune_together(Search *search, Candidate *candidate) {
    try_step(search, candidate, search->family->doubling);
    for (int i = 0; i < OPTION_COUNT; i++)
        for (int j = 0; j < i; j++)
            for (int sign = -1; sign <= 1; sign += 2) {
                Options step = {{0}};
                step.at[i] = 1;
                step.at[j] = sign;
                try_step(search, candidate, step);
            }
}

static void tune(Search *search, Candidate *candidate) {
    for (int option = 0, settled = 0; settled < OPTION_COUNT; option = (option + 1) % OPTION_COUNT)
        settled = tune_option(search, candidate, option) ? 1 : settled + 1;
    if (candidate->seconds <= search->best->seconds)
        tune_together(search, candidate);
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
        Design design = search->shortlist[next->entry].cover;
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
            Options options =
                search->family->first_options(search->product, &entry->cover, entry->guess, small);
            Candidate *candidate = &search->candidates[search->candidate_count++];
            *candidate = (Candidate){i, options, INFINITY, KNOWN_PADDED};
            while (!try_options(search, candidate, options, false) &&
                   take_step(search->family, &options, 1, search->family->shrinking))
                continue;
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
        Candidate candidate = {.entry = i, .seconds = search->best->seconds};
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
    if (type == TYPE_I32 || (narrow_is_halved(type) &&
                             (request->problem.k < HALVES_LEAST_K || request->device->arch < 80)))
        return false;
    return product->multiply_clocks[true] <= product->multiply_clocks[false];
}

bool narrow_search(const Product *product, const Family *family, Layout *best, Reason *why) {
    const Request *request = product->request;
    const int tensor = request_setting(request, "TENSOR", -1);
    if (tensor == 1 && !suits_tensor_cores(product))
        return refuse(why,
                      "TENSOR=1: this GPU's tensor cores cannot take this type, or f32 or c64 with "
                      "K under %d",
                      HALVES_LEAST_K);
    best->seconds = INFINITY;
    // Where no cover on a shortlist fits, the next are listed.
    for (double floor = 0; isinf(best->seconds);) {
        Search search = {product, family, best, .rough_floor = floor,
                         .rough_limit = ROUGH_MARGIN * request_limit(request)};
        if (tensor != 0 && suits_tensor_cores(product))
            shortlist_covers(&search, true);
        if (tensor != 1)
            shortlist_covers(&search, false);
        // Whoever asks for a tile wants the best that it can do.
        if (request->tile.m)
            search_all(&search);
        else
            search_in_rounds(&search);
        if (!search.entry_count || request->seconds_to_beat)
            break;
        floor = search.shortlist[search.entry_count - 1].guess.seconds;
    }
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
