// What the kernels of `split` share of its range guard: the rows' scales, and the map of cells.
#pragma once

#include "lib/kernels/split/pairs.cuh"
#include "lib/kernels/split/parameters.h"

// Scaled for its row, each element is stored to within a fixed quantum, so small ones lose bits.
// An element of C is within its allowance if its scaled sum of |a b| reaches the `need` of its row
// plus that of its column.
template <class Real> struct RowScale;

template <> struct alignas(16) RowScale<double> { double scale, need; };

// One word, since a lane of wgmma holds fifty at once: the need, rounded up, and in its last byte
// the exponent of the power of two that undoes the scaling.
template <> struct RowScale<float> {
    uint32_t bits;

    // No need at all is made negative, so that a sum of 0 meets it.
    static DEVICE RowScale of(float undo, float need) {
        const uint32_t rounded = __float_as_uint(need == 0 ? -0x1p-20F : need) + 0x1FF & ~0x1FF;
        return {rounded | __float_as_uint(undo) >> 23};
    }
    DEVICE float undo() const {
        return __uint_as_float(bits << 23);
    }
    DEVICE float need() const {
        return __uint_as_float(bits);
    }
};

// The need of a row of zeros, whose products are exact whatever they meet.
constexpr float NEEDS_NOTHING = -0x1p120F;

template <class Real>
DEVICE RowScale<Real> *scales_of(const GuardedOperand &operand, int64_t item) {
    static_assert(sizeof(RowScale<Real>) == row_scale_bytes(sizeof(Real)));
    return (RowScale<Real> *)operand.scales + item * operand.rows;
}

// Up to SCALE_OVERHANG rows beyond the matrix may be read, and give anything.
DEVICE RowScale<float> stored_scale(const GuardedOperand &operand, int64_t item, int row) {
    return scales_of<float>(operand, item)[row];
}

// Rows beyond the matrix need nothing.
DEVICE RowScale<float> scale_at(const GuardedOperand &operand, int64_t item, int row) {
    const RowScale<float> stored = stored_scale(operand, item, row);
    return row < operand.rows ? stored : RowScale<float>::of(1, NEEDS_NOTHING);
}

// For any other positive normal number, this is up to an eighth above its inverse.
DEVICE float inverse_power_of_two(float power) {
    return __uint_as_float(0x7F000000 - __float_as_uint(power));
}

// A cell's size in elements of type T. The guard counts two columns for each of c64.
template <class T> struct Cell {
    static constexpr int STRETCH = same_type<T, c64> ? 2 : 1;
    static constexpr int HEIGHT = cell_rows(sizeof(PartOf<T>)),
                         WIDTH = cell_columns(sizeof(PartOf<T>)) / STRETCH;
};

template <class T> DEVICE uint8_t &cell_at(const Guard &guard, int64_t item, int row, int column) {
    return guard
        .cells[item * guard.cells_per_item + (int64_t)(row / Cell<T>::HEIGHT) * guard.a.cell_step +
               (int64_t)(column / Cell<T>::WIDTH) * guard.b.cell_step];
}

// Calls visit(cell) for each cell that a part of C touches, shared out among `threads`.
template <class T, int ROWS, int COLUMNS, class Visit>
DEVICE void for_each_cell(const Guard &guard, int64_t item, int top, int left, int thread,
                          int threads, Visit visit) {
    constexpr int HEIGHT = Cell<T>::HEIGHT, WIDTH = Cell<T>::WIDTH;
    constexpr int ACROSS = CEIL_DIV(COLUMNS, WIDTH) + (COLUMNS % WIDTH && WIDTH % COLUMNS);
#pragma unroll 1
    for (int i = thread; i < ROWS / HEIGHT * ACROSS; i += threads) {
        const int row = top + i / ACROSS * HEIGHT,
                  column = left + MIN(i % ACROSS * WIDTH, COLUMNS - 1);
        if (row < guard.a.rows && column / WIDTH * WIDTH < guard.b.rows / Cell<T>::STRETCH)
            visit(cell_at<T>(guard, item, row, column));
    }
}

// A warp says whether it leaves its part of C to the native kernel.
template <class Real, int ROWS, int COLUMNS>
DEVICE void mark_cells(const Guard &guard, int64_t item, int top, int left, bool abandoned) {
    for_each_cell<Real, ROWS, COLUMNS>(guard, item, top, left, threadIdx.x % WARP_SIZE, WARP_SIZE,
                                       [&](uint8_t &cell) { cell = abandoned; });
    if (abandoned)
        guard.state->abandoned = true;
}

template <class Real> DEVICE Real warp_total(Real value) {
#pragma unroll
    for (int gap = 1; gap < WARP_SIZE; gap *= 2)
        value += __shfl_xor_sync(FULL_WARP, value, gap);
    return value;
}

DEVICE c64 warp_total(c64 value) {
    return {warp_total(value.re), warp_total(value.im)};
}
