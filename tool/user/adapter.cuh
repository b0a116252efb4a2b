// Goes before a user's source when a host function of it is to be called; adapter.c writes the call
// itself, which follows that source. Every name here has a prefix, and no header but <new> is
// included, so that the user's own names and macros cannot clash with any.
#ifndef GEMMBENCH_ADAPTER
#define GEMMBENCH_ADAPTER

// One of the problem's matrices, counted in bytes.
struct GemmbenchMatrix {
    char *at;
    long long lines, line_bytes, step, bytes;
    long long first, element_bytes; // in a table of rows, the index of the first row and column
};

struct GemmbenchArguments {
    unsigned char *const *values;           // for each parameter, as args_pack() leaves them
    const struct GemmbenchMatrix *matrices; // for each field that is one
    int is_checked;                         // the result will be looked at
    long long longest_side;                 // of M, N and K

    // Hears of each of the function's own copies, unless it is NULL.
    void (*note_copy)(void *listener, const void *to, const void *from, unsigned long long bytes,
                      int uploads, const char *error);
    // And of each launch with <<<>>>, as the sides of its grid, which it may change, and of its
    // block.
    void (*note_launch)(void *listener, unsigned sides[6], unsigned long long shared_bytes);
    void *listener;

    char failure[256]; // empty if there was none
    int strayed;       // the failure is a write out of bounds
};

#ifndef GEMMBENCH_TYPES_ONLY

#define gemmbench_value(index) (gemmbench_arguments->values[index])
#define gemmbench_matrix(index) (gemmbench_arguments->matrices + (index))

static struct GemmbenchArguments *gemmbench_arguments;

static inline void gemmbench_fail(const char *what, const char *text) {
    if (!*gemmbench_arguments->failure)
        __builtin_snprintf(gemmbench_arguments->failure, sizeof gemmbench_arguments->failure,
                           "%s%s", what, text);
}

// Copies a result that the function has put in memory of its own. `place` holds the pointer to it.
static inline void gemmbench_take(const void *place, int has_row_table,
                                  const struct GemmbenchMatrix *to) {
    char *from = *(char *const *)place;
    if (!from)
        gemmbench_fail("its result is a null pointer", "");
    for (long long line = 0; from && from != to->at && line < to->lines; line++) {
        const char *row = has_row_table
                              ? ((char **)from)[to->first + line] + to->first * to->element_bytes
                              : from + line * to->line_bytes;
        if (row != to->at + line * to->step)
            __builtin_memcpy(to->at + line * to->step, row, to->line_bytes);
    }
}

// While its size is being measured, C is larger than what it returns.
static inline void gemmbench_take_inline(const void *from, long long bytes,
                                         const struct GemmbenchMatrix *to) {
    for (long long at = 0; at < to->lines * to->step && at < bytes; at += to->step)
        __builtin_memcpy(to->at + at, (const char *)from + at,
                         bytes - at < to->line_bytes ? bytes - at : to->line_bytes);
}

#ifdef __cplusplus
#include <new>

// A member function's type becomes a plain function's, with this and then its object first.
enum GemmbenchMember { GEMMBENCH_MEMBER };

// Classes become references, since nvcc describes those that go by value as its calls pass them.
// One that nothing has asked the size of would leave no members in the debug information.
template <class T, bool IS_CLASS = __is_class(T)> struct GemmbenchPassed {
    typedef T GemmbenchType, GemmbenchBare;
};
template <class T> struct GemmbenchPassed<T &, false> {
    typedef T &GemmbenchType, GemmbenchBare;
    enum { BYTES = sizeof(T) };
};
template <class T> struct GemmbenchPassed<T, true> : GemmbenchPassed<T &> {};

template <class R, class... P> struct GemmbenchFunction {
    typedef typename GemmbenchPassed<R>::GemmbenchType (*GemmbenchType)(
        typename GemmbenchPassed<P>::GemmbenchType...);
};

template <class R, class... P> GemmbenchFunction<R, P...> gemmbench_plain(R (*)(P...));
template <class R, class C, class... P>
GemmbenchFunction<R, GemmbenchMember, C &, P...> gemmbench_plain(R (C::*)(P...));
template <class R, class C, class... P>
GemmbenchFunction<R, GemmbenchMember, const C &, P...> gemmbench_plain(R (C::*)(P...) const);

// Picks one of several functions of the same name.
template <class F> struct GemmbenchOverload;
template <class... P> struct GemmbenchOverload<void(P...)> {
    template <class R> static R (*of(R (*)(P...)))(P...);
    template <class R, class C> static R (C::*of(R (C::*)(P...)))(P...);
    template <class R, class C> static R (C::*of(R (C::*)(P...) const))(P...) const;
};

template <class F, int INDEX> struct GemmbenchParameter;
template <class R, class P, class... Rest> struct GemmbenchParameter<R (*)(P, Rest...), 0> {
    typedef typename GemmbenchPassed<P>::GemmbenchBare GemmbenchType;
};
template <class R, class P, class... Rest, int INDEX>
struct GemmbenchParameter<R (*)(P, Rest...), INDEX>
    : GemmbenchParameter<R (*)(Rest...), INDEX - 1> {};

// In a checked call, a vector's spare capacity is a margin: a stray index there reads NaN, or a
// null row, and cannot damage the heap.
template <class V> void gemmbench_size(V &vector, long long count, long long margin, int byte) {
    if (gemmbench_arguments->is_checked) {
        vector.reserve(count + margin);
        __builtin_memset((void *)(vector.data() + count), byte, margin * sizeof vector[0]);
    }
    vector.resize(count);
}

template <class V> void gemmbench_load(V &to, const char *from, long long bytes, long long margin) {
    gemmbench_size(to, bytes / sizeof to[0], margin, 0xFF);
    __builtin_memcpy((void *)to.data(), from, bytes);
}

// `margin` is 0 for a vector that the function has made.
template <class V>
void gemmbench_store(const V &from, char *to, long long bytes, long long margin) {
    const long long held = from.size() * sizeof from[0];
    if (held)
        __builtin_memcpy(to, from.data(), held < bytes ? held : bytes);
    if (!gemmbench_arguments->is_checked || held != bytes ||
        from.capacity() != from.size() + margin)
        return;
    const unsigned char *beyond = (const unsigned char *)(from.data() + from.size());
    for (unsigned long long i = 0; i < margin * sizeof from[0]; i++)
        if (beyond[i] != 0xFF) {
            gemmbench_fail("it writes past the end of a std::vector", "");
            gemmbench_arguments->strayed = 1;
            return;
        }
}

// A std::vector of a matrix's elements (DEPTH 1) or of its lines (DEPTH 2).
template <class V, int DEPTH> struct GemmbenchVector {
    static long long margin() {
        const long long side = gemmbench_arguments->longest_side;
        return side * (side < 2048 ? side : 1);
    }
    static void load(V &to, const GemmbenchMatrix *from) {
        gemmbench_load(to, from->at, from->bytes, margin());
    }
    static void store(const V &from, const GemmbenchMatrix *to, bool is_ours) {
        gemmbench_store(from, to->at, to->bytes, is_ours ? margin() : 0);
    }
};

template <class V> struct GemmbenchVector<V, 2> {
    static long long margin() {
        const long long side = gemmbench_arguments->longest_side;
        return side < 2048 ? side : 16;
    }
    static void load(V &to, const GemmbenchMatrix *from) {
        gemmbench_size(to, from->lines, margin(), 0);
        for (long long line = 0; line < from->lines; line++)
            gemmbench_load(to[line], from->at + line * from->step, from->line_bytes, margin());
    }
    static void store(const V &from, const GemmbenchMatrix *to, bool is_ours) {
        for (long long line = 0; line < to->lines && line < (long long)from.size(); line++)
            gemmbench_store(from[line], to->at + line * to->step, to->line_bytes,
                            is_ours ? margin() : 0);
    }
};

// Builds the vector in its place among a parameter's bytes, for the length of one call.
template <class V, int DEPTH> struct GemmbenchHeld {
    V *held;
    const GemmbenchMatrix *matrix;
    bool is_writable;

    GemmbenchHeld(void *place, const GemmbenchMatrix *of, bool writable)
        : held(new (place) V), matrix(of), is_writable(writable) {
        GemmbenchVector<V, DEPTH>::load(*held, matrix);
    }
    ~GemmbenchHeld() {
        if (is_writable)
            GemmbenchVector<V, DEPTH>::store(*held, matrix, true);
        held->~V();
    }
};

template <class F> void gemmbench_catch(F call) {
    try {
        call();
    } catch (const std::exception &thrown) {
        gemmbench_fail("it throws an exception: ", thrown.what());
    } catch (...) {
        gemmbench_fail("it throws an exception", "");
    }
}
#endif

#ifdef __CUDACC__
static inline void gemmbench_note(const char *what, cudaError_t error) {
    if (error != cudaSuccess)
        gemmbench_fail(what, cudaGetErrorString(error));
}

static inline cudaError_t gemmbench_copied(cudaError_t error, void *to, const void *from,
                                           size_t bytes, cudaMemcpyKind kind) {
    if (gemmbench_arguments && gemmbench_arguments->note_copy)
        gemmbench_arguments->note_copy(gemmbench_arguments->listener, to, from, bytes,
                                       kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDefault,
                                       error == cudaErrorInvalidValue ? cudaGetErrorString(error)
                                                                      : 0);
    return error;
}

// The linker sends the function's own calls to these.
extern "C" {
cudaError_t __real_cudaMalloc(void **memory, size_t bytes);
cudaError_t __real_cudaMemcpy(void *to, const void *from, size_t bytes, cudaMemcpyKind kind);
cudaError_t __real_cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind,
                                   cudaStream_t stream);
unsigned __real___cudaPushCallConfiguration(dim3 grid, dim3 block, size_t bytes,
                                            cudaStream_t stream);

unsigned __wrap___cudaPushCallConfiguration(dim3 grid, dim3 block, size_t bytes,
                                            cudaStream_t stream) {
    unsigned sides[] = {grid.x, grid.y, grid.z, block.x, block.y, block.z};
    if (gemmbench_arguments && gemmbench_arguments->note_launch)
        gemmbench_arguments->note_launch(gemmbench_arguments->listener, sides, bytes);
    return __real___cudaPushCallConfiguration(dim3(sides[0], sides[1], sides[2]), block, bytes,
                                              stream);
}

cudaError_t __wrap_cudaMemcpy(void *to, const void *from, size_t bytes, cudaMemcpyKind kind) {
    return gemmbench_copied(__real_cudaMemcpy(to, from, bytes, kind), to, from, bytes, kind);
}

cudaError_t __wrap_cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind,
                                   cudaStream_t stream) {
    return gemmbench_copied(__real_cudaMemcpyAsync(to, from, bytes, kind, stream), to, from, bytes,
                            kind);
}

// Fresh memory often holds zeros, or the last call's result, and either would hide a fault.
cudaError_t __wrap_cudaMalloc(void **memory, size_t bytes) {
    const cudaError_t error = __real_cudaMalloc(memory, bytes);
    if (error == cudaSuccess && gemmbench_arguments && gemmbench_arguments->is_checked) {
        cudaMemset(*memory, 0xFF, bytes);
        cudaDeviceSynchronize();
    }
    return error;
}

// A reset would take our own memory with it.
cudaError_t __wrap_cudaDeviceReset() {
    return cudaDeviceSynchronize();
}
}
#endif

#endif
#endif
