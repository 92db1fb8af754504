#include "vector_path.hpp"

#include "pipeline.hpp"
#include "portable_path.hpp"

// ThreadSanitizer takes a vector load of atomic words for a race, and cannot see into assembly.
#if defined(__SANITIZE_THREAD__)
#define SEINE_PORTABLE_ONLY
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define SEINE_PORTABLE_ONLY
#endif
#endif

#if defined(__x86_64__) && !defined(SEINE_PORTABLE_ONLY)
#define SEINE_X86_PATHS
#include <immintrin.h>
#endif

namespace seine::detail {
namespace {

// `Path::run<f>` is f, with all that it calls, compiled for the path's instructions. Attributes do that
// here, since a compiler flag would also reach inline functions that the linker shares with other files.
template <class Path>
VectorPath describe(std::string_view name) {
  using Batch = Pipeline<Path>;
  return {name,
          Path::template run<&Probe<Path>::insert>,
          Path::template run<&Probe<Path>::contains>,
          Path::template run<&Batch::template insert<Hash128>>,
          Path::template run<&Batch::template insert<std::string_view>>,
          Path::template run<&Batch::template contains<Hash128>>,
          Path::template run<&Batch::template contains<std::string_view>>};
}

struct Portable : PortablePath {
  template <auto function, class Result, class... Arguments>
  [[gnu::flatten]] static Result run(Arguments... arguments) {
    return function(arguments...);
  }
};

#ifdef SEINE_X86_PATHS

// On x86-64 every load of an aligned word is as good as an atomic one, as part of a vector too. The fence
// emits nothing; it keeps the compiler from moving or reusing the load.
const void* as_vector(const Word* block) {
  std::atomic_signal_fence(std::memory_order_seq_cst);
  return block;
}

struct X86 {
  // Compilers do not reliably find this instruction, and fall back on a compare-and-swap loop.
  static bool flip(Word& word, unsigned bit) {
    bool was_clear = false;
    asm volatile("lock btsq %2, %0" : "+m"(word), "=@ccnc"(was_clear) : "r"(std::uint64_t{bit}) : "memory");
    return was_clear;
  }
};

#define SEINE_AVX2 gnu::target("avx2,bmi,bmi2")
#define SEINE_AVX512 gnu::target("avx512f,bmi,bmi2")

struct Avx2 : X86 {
  [[SEINE_AVX2]] static unsigned missing(const Word* block, std::uint64_t picks) {
    const auto* halves = static_cast<const __m256i*>(as_vector(block));
    // Shifting each word left by 63 less its pick brings the key's bit to the sign.
    const __m128i shifts = _mm_cvtsi64_si128(static_cast<long long>(~picks & 0x3F3F3F3F3F3F3F3F));
    const __m256i low = _mm256_sllv_epi64(_mm256_load_si256(halves), _mm256_cvtepu8_epi64(shifts));
    const __m256i high =
        _mm256_sllv_epi64(_mm256_load_si256(halves + 1), _mm256_cvtepu8_epi64(_mm_srli_epi64(shifts, 32)));
    const int present =
        _mm256_movemask_pd(_mm256_castsi256_pd(low)) | _mm256_movemask_pd(_mm256_castsi256_pd(high)) << 4;
    return static_cast<unsigned>(present) ^ 0xFF;
  }

  template <auto function, class Result, class... Arguments>
  [[SEINE_AVX2, gnu::flatten]] static Result run(Arguments... arguments) {
    return function(arguments...);
  }
};

struct Avx512 : X86 {
  [[SEINE_AVX512]] static unsigned missing(const Word* block, std::uint64_t picks) {
    // The masked forms, with every lane on, spare GCC 12's false warning about the plain ones.
    const __m512i turns = _mm512_maskz_cvtepu8_epi64(0xFF, _mm_cvtsi64_si128(static_cast<long long>(picks)));
    const __m512i bits = _mm512_maskz_rolv_epi64(0xFF, _mm512_set1_epi64(1), turns);
    return _mm512_testn_epi64_mask(_mm512_load_si512(as_vector(block)), bits);
  }

  template <auto function, class Result, class... Arguments>
  [[SEINE_AVX512, gnu::flatten]] static Result run(Arguments... arguments) {
    return function(arguments...);
  }
};

#endif

std::vector<VectorPath> find_paths() {
  std::vector<VectorPath> paths{describe<Portable>("portable")};
#ifdef SEINE_X86_PATHS
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("bmi") || !__builtin_cpu_supports("bmi2")) return paths;
  if (__builtin_cpu_supports("avx2")) paths.push_back(describe<Avx2>("AVX2"));
  if (__builtin_cpu_supports("avx512f")) paths.push_back(describe<Avx512>("AVX-512"));
#endif
  return paths;
}

}  // namespace

const std::vector<VectorPath>& vector_paths() {
  static const std::vector<VectorPath> paths = find_paths();
  return paths;
}

}  // namespace seine::detail
