#include "vector_path.hpp"

#include "pipeline.hpp"
#include "portable_path.hpp"

// ThreadSanitizer takes a vector load of atomic words for a race.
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
          Path::template run<&Batch::template contains<std::string_view>>,
          Path::template run<&ShardProbe<Path>::contains>,
          Path::template run<&ShardProbe<Path>::keep_absent>};
}

struct Portable : PortablePath {
  template <auto function, class Result, class... Arguments>
  [[gnu::flatten]] static Result run(Arguments... arguments) {
    return function(arguments...);
  }
};

#ifdef SEINE_X86_PATHS

#define SEINE_AVX2 gnu::target("avx2,bmi,bmi2,popcnt")
#define SEINE_AVX512 gnu::target("avx2,avx512f,avx512vl,avx512dq,bmi,bmi2,popcnt")

struct X86 {
  // On x86-64 every load of an aligned word is as good as an atomic one, as part of a vector too. The fence
  // emits nothing; it keeps the compiler from moving or reusing the load.
  [[SEINE_AVX2]] static __m256i words_of(const Word* block, std::uint64_t picks) {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    return _mm256_loadu2_m128i(reinterpret_cast<const __m128i*>(block + word_of(picks, 2)),
                               reinterpret_cast<const __m128i*>(block + word_of(picks, 0)));
  }

  [[SEINE_AVX2]] static unsigned select(std::uint64_t word, unsigned skip) {
    return static_cast<unsigned>(_tzcnt_u64(_pdep_u64(std::uint64_t{1} << skip, word)));
  }

  // Each 32 bits of `wanted` have one bit set. An aligned store of 16 bytes tears no word.
  [[SEINE_AVX2]] static unsigned store_words(Word* block, std::uint64_t picks, __m256i wanted) {
    const __m256i before = words_of(block, picks);
    _mm256_storeu2_m128i(reinterpret_cast<__m128i*>(block + word_of(picks, 2)),
                         reinterpret_cast<__m128i*>(block + word_of(picks, 0)),
                         _mm256_or_si256(before, wanted));
    const __m256i flipped = _mm256_cmpeq_epi32(_mm256_andnot_si256(before, wanted), wanted);
    return std::popcount(static_cast<unsigned>(_mm256_movemask_ps(_mm256_castsi256_ps(flipped))));
  }

  // One locked instruction in place of two. Those are the larger part of what a new key costs.
  static Pair set(Word* words, Pair bits) {
    std::uint64_t first = words[0].load(std::memory_order_relaxed);
    std::uint64_t second = words[1].load(std::memory_order_relaxed);
    for (;;) {
      bool swapped = false;
      asm volatile("lock cmpxchg16b (%3)"
                   : "=@ccz"(swapped), "+a"(first), "+d"(second)
                   : "r"(words), "b"(first | bits[0]), "c"(second | bits[1])
                   : "memory");
      if (swapped) return {first, second};
    }
  }
};

struct Avx2 : X86 {
  [[SEINE_AVX2]] static __m256i spread(std::uint64_t picks) {
    const __m256i bytes = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(static_cast<long long>(picks)));
    return _mm256_sllv_epi32(_mm256_set1_epi32(1), _mm256_and_si256(bytes, _mm256_set1_epi32(31)));
  }

  [[SEINE_AVX2]] static Lanes bits(std::uint64_t picks) { return __builtin_bit_cast(Lanes, spread(picks)); }

  [[SEINE_AVX2]] static unsigned set_alone(Word* block, std::uint64_t picks) {
    return store_words(block, picks, spread(picks));
  }

  [[SEINE_AVX2]] static unsigned missing(const Word* block, std::uint64_t picks) {
    const __m256i wanted = spread(picks);
    const __m256i present = _mm256_cmpeq_epi64(_mm256_and_si256(words_of(block, picks), wanted), wanted);
    return static_cast<unsigned>(_mm256_movemask_pd(_mm256_castsi256_pd(present))) ^ 15;
  }

  template <auto function, class Result, class... Arguments>
  [[SEINE_AVX2, gnu::flatten]] static Result run(Arguments... arguments) {
    return function(arguments...);
  }
};

struct Avx512 : X86 {
  [[SEINE_AVX512]] static __m256i spread(std::uint64_t picks) {
    const __m256i bytes = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(static_cast<long long>(picks)));
    return _mm256_rolv_epi32(_mm256_set1_epi32(1), bytes);
  }

  [[SEINE_AVX512]] static Lanes bits(std::uint64_t picks) { return __builtin_bit_cast(Lanes, spread(picks)); }

  [[SEINE_AVX512]] static unsigned set_alone(Word* block, std::uint64_t picks) {
    return store_words(block, picks, spread(picks));
  }

  [[SEINE_AVX512]] static unsigned missing(const Word* block, std::uint64_t picks) {
    const __m256i wanted = spread(picks);
    return _mm256_cmpneq_epi64_mask(_mm256_and_si256(words_of(block, picks), wanted), wanted);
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
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq"))
    paths.push_back(describe<Avx512>("AVX-512"));
#endif
  return paths;
}

}  // namespace

const std::vector<VectorPath>& vector_paths() {
  static const std::vector<VectorPath> paths = find_paths();
  return paths;
}

}  // namespace seine::detail
