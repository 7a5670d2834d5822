/* Copies and fills of many shapes between every kind of memory, each compared with the host's own. */
#include <hip/hip_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(call) check(call, #call)
enum { BYTES = 5 << 20, KINDS = 7, ROUNDS = 600 };

static char *real[KINDS], *model[KINDS], *seen;
static hipStream_t stream;
static unsigned long state = 25;

static void check(hipError_t code, const char *call) {
    if (code == hipSuccess) return;
    printf("%s gave %s\n", call, hipGetErrorName(code));
    exit(1);
}

static size_t below(size_t limit) {
    state = state * 6364136223846793005UL + 1442695040888963407UL;
    return (state >> 33) % limit;
}

/* Of any magnitude, and often a multiple of 4 or 16, for which the runtime has other kernels. */
static size_t any(int bits, size_t unit) { return (1 + below(1UL << below(bits))) * unit; }

static char *allocate(int kind) {
    void *block = NULL;
    if (kind < 2) CHECK(hipMalloc(&block, BYTES));
    if (kind == 2) CHECK(hipMallocAsync(&block, BYTES, stream));
    if (kind == 3) CHECK(hipMallocManaged(&block, BYTES, hipMemAttachGlobal));
    if (kind == 4) CHECK(hipHostMalloc(&block, BYTES, 0));
    if (kind > 4) block = calloc(BYTES, 1);
    if (kind == 5) CHECK(hipHostRegister(block, BYTES, 0));
    return block;
}

static void step(int operation, int to, int from) {
    size_t unit = 1UL << 2 * below(3), length = any(18, unit), height = any(7, 1);
    size_t width = any(8, unit), pitch = width + below(3) * unit, other = width + below(3) * unit;
    size_t at = any(12, unit), start = any(12, unit);
    char *target = real[to] + at, *wanted = model[to] + at;
    const char *source = real[from] + start, *given = model[from] + start;
    int value = (int)below(1 << 30);
    if (operation == 0) {
        CHECK(hipMemcpyAsync(target, source, length, hipMemcpyDefault, stream));
        memcpy(wanted, given, length);
    } else if (operation == 1) {
        CHECK(hipMemcpy(target, source, length, hipMemcpyDefault));
        memcpy(wanted, given, length);
    } else if (operation == 2) {
        /* Left to find the direction, HIP 5 adds a host pointer's offset twice. */
        hipMemcpyKind direction = (hipMemcpyKind)((to < 4) + 2 * (from < 4));
        CHECK(hipMemcpy2DAsync(target, pitch, source, other, width, height, direction, stream));
        for (size_t y = 0; y < height; y++) memcpy(wanted + y * pitch, given + y * other, width);
    } else if (operation == 3) {
        CHECK(hipMemsetAsync(target, value, length, stream));
        memset(wanted, value, length);
    } else if (operation == 4 && unit > 1) {
        CHECK(hipMemsetD32Async(target, value, length / 4, stream));
        for (size_t x = 0; x < length; x += 4) memcpy(wanted + x, &value, 4);
    } else if (operation == 5) {
        CHECK(hipMemset2DAsync(target, pitch, value, width, height, stream));
        for (size_t y = 0; y < height; y++) memset(wanted + y * pitch, value, width);
    }
    CHECK(hipStreamSynchronize(stream));
    CHECK(hipDeviceSynchronize());
}

int main(void) {
    CHECK(hipStreamCreate(&stream));
    seen = malloc(BYTES);
    for (int kind = 0; kind < KINDS; kind++) {
        real[kind] = allocate(kind);
        model[kind] = malloc(BYTES);
        if (!model[kind] || !seen) return 1;
        for (int at = 0; at < BYTES; at++) model[kind][at] = (char)below(256);
        CHECK(hipStreamSynchronize(stream));
        CHECK(hipMemcpy(real[kind], model[kind], BYTES, hipMemcpyDefault));
    }
    for (int round = 0; round < ROUNDS; round++) {
        /* Only device memory is filled. */
        int operation = (int)below(6), to = (int)below(operation < 3 ? KINDS : 3);
        int from = (to + 1 + (int)below(KINDS - 1)) % KINDS;
        step(operation, to, from);
        CHECK(hipMemcpy(seen, real[to], BYTES, hipMemcpyDefault));
        if (memcmp(seen, model[to], BYTES) != 0) {
            printf("round %d: operation %d from %d to %d is wrong\n", round, operation, from, to);
            return 1;
        }
    }
    CHECK(hipFreeAsync(real[2], stream));
    printf("%d transfers\n", ROUNDS);
    return 0;
}
