// Goes before a program that is to be watched. CUDA's copies take `void *`, so these overloads,
// which match better, tell the recorder what the compiler knows of the host's array.
#ifdef GEMMBENCH_WATCHED
// The recorder looks for the lines of the user's file, which may have any name.
#line 1 "<copies>"
struct __half;
struct __nv_bfloat16;

// Unsigned types and bytes are left without a name, since they often hold the bits of others.
template <class T> struct GemmbenchElement {
    static const char *gemmbench_name() {
        return "";
    }
};
template <class T> struct GemmbenchElement<const T> : GemmbenchElement<T> {};
template <class T, size_t GEMMBENCH_LENGTH>
struct GemmbenchElement<T[GEMMBENCH_LENGTH]> : GemmbenchElement<T> {};
template <class T, size_t GEMMBENCH_LENGTH>
struct GemmbenchElement<const T[GEMMBENCH_LENGTH]> : GemmbenchElement<T> {};
#define GEMMBENCH_ELEMENT(type, name)                                                              \
    template <> struct GemmbenchElement<type> {                                                    \
        static const char *gemmbench_name() {                                                      \
            return name;                                                                           \
        }                                                                                          \
    }
GEMMBENCH_ELEMENT(double, "f64");
GEMMBENCH_ELEMENT(float, "f32");
GEMMBENCH_ELEMENT(__half, "f16");
GEMMBENCH_ELEMENT(__nv_bfloat16, "bf16");
GEMMBENCH_ELEMENT(int, "i32");
GEMMBENCH_ELEMENT(long, "i64");
GEMMBENCH_ELEMENT(long long, "i64");

// Under a name of our own, since <dlfcn.h> could clash with the user's.
extern "C" void *gemmbench_find_symbol(void *, const char *) __asm__("dlsym");

// An object's size is known only where the call is inlined.
#define GEMMBENCH_INLINE static inline __attribute__((always_inline))

template <class T> GEMMBENCH_INLINE void gemmbench_describe(T *array) {
    static void *const describe = gemmbench_find_symbol(0, "gemmbench_describe_array");
    if (describe)
        ((void (*)(const void *, const char *, size_t))describe)(
            array, GemmbenchElement<T>::gemmbench_name(), __builtin_object_size(array, 0));
}

#define GEMMBENCH_BOTH(name, parameters, arguments)                                                \
    template <class To, class From> GEMMBENCH_INLINE cudaError_t name parameters {                 \
        gemmbench_describe(to);                                                                    \
        gemmbench_describe(from);                                                                  \
        return name arguments;                                                                     \
    }
// clang-format off
GEMMBENCH_BOTH(cudaMemcpy, (To *to, From *from, size_t bytes, cudaMemcpyKind kind),
               ((void *)to, (const void *)from, bytes, kind))
GEMMBENCH_BOTH(cudaMemcpyAsync,
               (To *to, From *from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream = 0),
               ((void *)to, (const void *)from, bytes, kind, stream))
GEMMBENCH_BOTH(cudaMemcpy2D,
               (To *to, size_t to_pitch, From *from, size_t from_pitch, size_t width, size_t rows,
                cudaMemcpyKind kind),
               ((void *)to, to_pitch, (const void *)from, from_pitch, width, rows, kind))
// clang-format on
#endif
