// GEMMs for clang, which needs no ROCm to compile them: one from global memory, one through LDS, and one with an exit in the middle.
typedef _Float16 half4_t __attribute__((ext_vector_type(4)));
typedef float float4_t __attribute__((ext_vector_type(4)));

#define KERNEL __kernel __attribute__((reqd_work_group_size(256, 1, 1)))
#define EACH(i) _Pragma("unroll") for (int i = 0; i < 4; ++i)
#define MFMA(a, b, c) __builtin_amdgcn_mfma_f32_16x16x16f16(a, b, c, 0, 0, 0)

static void barrier_for_lds(void) {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup", "local");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup", "local");
}

KERNEL void direct(__global const half4_t *a, __global const half4_t *b, __global float4_t *c, int steps) {
    int lane = __builtin_amdgcn_workitem_id_x();
    float4_t sum[4][4] = {};
    for (int step = 0; step < steps; ++step, a += 1024, b += 1024)
        EACH(i) EACH(j) sum[i][j] = MFMA(a[256 * i + lane], b[256 * j + lane], sum[i][j]);
    EACH(i) EACH(j) c[256 * (4 * i + j) + lane] = sum[i][j];
}

KERNEL void staged(__global const half4_t *a, __global const half4_t *b, __global float4_t *c, int steps) {
    __local half4_t tile_a[1024], tile_b[1024];
    int lane = __builtin_amdgcn_workitem_id_x();
    float4_t sum[4][4] = {};
    half4_t next_a[4], next_b[4];
    EACH(i) next_a[i] = a[256 * i + lane], next_b[i] = b[256 * i + lane];
    for (int step = 0; step < steps; ++step) {
        EACH(i) tile_a[256 * i + lane] = next_a[i], tile_b[256 * i + lane] = next_b[i];
        barrier_for_lds();
        a += 1024, b += 1024;
        EACH(i) next_a[i] = a[256 * i + lane], next_b[i] = b[256 * i + lane];
        EACH(k) EACH(i) EACH(j)
            sum[i][j] = MFMA(tile_a[256 * i + (lane ^ 64 * k)], tile_b[256 * j + (lane ^ 16 * k)], sum[i][j]);
        barrier_for_lds();
    }
    EACH(i) EACH(j) c[256 * (4 * i + j) + lane] = sum[i][j];
}

KERNEL void two_exits(__global const half4_t *a, __constant const int *offsets, __global float4_t *c, int steps) {
    int lane = __builtin_amdgcn_workitem_id_x();
    float4_t sum[4][4] = {};
    for (int step = 0; step < steps; ++step) {
        EACH(i) EACH(j) sum[i][j] = MFMA(a[256 * i + lane], a[256 * j + 1024 + lane], sum[i][j]);
        if (offsets[step] < 0)
            break;
        a += offsets[step];
        EACH(i) EACH(j) sum[i][j] = MFMA(a[256 * j + lane], a[256 * i + 1024 + lane], sum[i][j]);
    }
    EACH(i) EACH(j) c[256 * (4 * i + j) + lane] = sum[i][j];
}
