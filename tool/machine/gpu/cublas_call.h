// A product in cuBLAS's terms, for the files that call it. cuBLAS is column-major, so for a
// row-major C it is asked for C' = B' A', with our B first.
#pragma once

#include "tool/machine/gpu/cublas.h"
#include "tool/machine/gpu/cublas_library.h"

#define CUBLAS_WORKSPACE_BYTES ((size_t)256 << 20)

// Its columns are our lines.
typedef struct {
    Operand operand;
    cublasOperation_t operation;
    cudaDataType type;
    int64_t rows, columns, ld, stride;
    uint32_t alignment; // in bytes, of every item's first element
} CublasMatrix;

typedef struct {
    Runner runner;
    Problem problem;
    CublasMatrix first, second, result;
    cublasComputeType_t compute;
    Type scalar_type; // of alpha and beta
} CublasCall;

typedef struct {
    _Alignas(16) char alpha[16], beta[16];
} CublasScalars;

// Both are made on first use.
cublasHandle_t cublas_handle(void);
void *cublas_workspace(void);

bool cublas_takes(Type type);
cudaDataType cublas_type(Type type);
// Its runner has no functions yet.
CublasCall cublas_call(const Problem *problem);
CublasScalars cublas_scalars(const CublasCall *call, Operands operands);

void require_cublas(cublasStatus_t status);
bool cublas_succeeded(cublasStatus_t status, Reason *why);

// Each of these lists candidates for a product, and counts them.
int cublas_plain_runners(const Problem *problem, Runner **runners); // at most 2
int cublas_lt_runners(const Problem *problem, int limit, Runner **runners);
int cublas_grouped_runners(const Problem *problem, Runner **runners);
