// Private: the matrix product kernels of the generated code, which dominate the time of a step.
//
// They accumulate whole rows, which a compiler can vectorize without reordering floating-point arithmetic.

#ifndef GESTURE_EARLY_PRODUCTS_H
#define GESTURE_EARLY_PRODUCTS_H

#include <stdint.h>

// Inlining makes the loop bounds compile-time constants.
#ifdef __GNUC__
#define GE_INLINE static inline __attribute__((always_inline, unused))
#else
#define GE_INLINE static inline
#endif

// sums += row @ matrix. Unrolling four rows saves three loads and stores of `sums`.
#define GE_DEFINE_ADD_PRODUCT(name, Weight)                                                               \
    GE_INLINE void name(float *restrict sums, const float *restrict row, const Weight *restrict matrix,  \
                        int rows, int columns) {                                                          \
        const int unrolled_rows = rows - rows % 4;                                                        \
        for (int i = 0; i < unrolled_rows; i += 4) {                                                      \
            const Weight *a = matrix + i * columns, *b = a + columns, *c = b + columns, *d = c + columns; \
            for (int j = 0; j < columns; j++) {                                                           \
                sums[j] += row[i] * a[j] + row[i + 1] * b[j] + row[i + 2] * c[j] + row[i + 3] * d[j];     \
            }                                                                                             \
        }                                                                                                 \
        for (int i = unrolled_rows; i < rows; i++) {                                                      \
            for (int j = 0; j < columns; j++) sums[j] += row[i] * matrix[i * columns + j];                \
        }                                                                                                 \
    }

GE_DEFINE_ADD_PRODUCT(ge_add_product, float)
GE_DEFINE_ADD_PRODUCT(ge_add_int8_product, int8_t)

typedef struct {
    uint16_t row, column;
    float weight;
} GeEntry;

// sums += row @ matrix, for a sparse matrix given as its `count` nonzero entries.
GE_INLINE void ge_add_sparse_product(float *restrict sums, const float *restrict row, const GeEntry *entries,
                                     int count) {
    for (int i = 0; i < count; i++) sums[entries[i].column] += row[entries[i].row] * entries[i].weight;
}

#endif
