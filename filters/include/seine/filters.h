/* The filters for C, and for any language that can call C. The CMake target is seine::filters_c, and the
 * pkg-config name seine-filters. The C++ header of each kind says what it promises.
 *
 * Any number of threads may use one filter at once, until it is freed. No call throws or aborts: one that
 * fails returns a status other than SEINE_OK. Pointers must not be null unless a comment allows it. */
#ifndef SEINE_FILTERS_H
#define SEINE_FILTERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct seine_filter seine_filter;

typedef enum seine_status {
  SEINE_OK = 0,
  SEINE_INVALID_ARGUMENT = 1,
  SEINE_OUT_OF_MEMORY = 2,
  SEINE_IO_ERROR = 3,    /* the operating system refused, and errno says why */
  SEINE_BAD_FILE = 4,    /* cut short, damaged, no filter, or of a newer format */
  SEINE_FULL = 5,        /* a cuckoo filter has no slot for the key */
  SEINE_UNSUPPORTED = 6, /* not for this kind of filter, or not for one that is only opened */
  SEINE_INTERNAL_ERROR = 7
} seine_status;

enum {
  SEINE_SCALABLE_BLOOM = 1,
  SEINE_BLOOM = 2,
  SEINE_COUNTING_BLOOM = 3,
  SEINE_CUCKOO = 4,
  SEINE_STATIC = 5
};
enum { SEINE_KEYS_UNRECORDED = 0, SEINE_KEYS_RAW = 1, SEINE_KEYS_CANONICAL = 2 };

typedef struct seine_options {
  int kind; /* one of the five above */
  uint64_t capacity;
  double error_rate;
  uint64_t seed;
  uint64_t memory_limit; /* in bytes; 0 for none */
} seine_options;

typedef struct seine_stats {
  uint64_t keys;
  uint64_t layers;
  uint64_t bytes;
  double fill;
  double error_rate; /* the present one */
} seine_stats;

/* `data` may be null if `size` is 0. */
typedef struct seine_key {
  const void* data;
  size_t size;
} seine_key;

typedef struct seine_hash {
  uint64_t low;
  uint64_t high;
} seine_hash;

/* The message of the calling thread's last failure. It is valid until that thread's next failure. */
const char* seine_last_error(void);

seine_status seine_hash_key(const void* key, size_t size, uint64_t seed, seine_hash* hash);

/* Each sets `*filter`, to null on failure. `load` reads a file into memory; `open` maps it, read-only. */
seine_status seine_filter_create(const seine_options* options, seine_filter** filter);
seine_status seine_filter_load(const char* path, seine_filter** filter);
seine_status seine_filter_open(const char* path, seine_filter** filter);
/* A scalable filter that keeps its keys' hashes in `directory`, and so can freeze its full layers. */
seine_status seine_filter_open_directory(const seine_options* options, const char* directory,
                                         seine_filter** filter);
/* A static filter of these keys. The options' kind and capacity are not used. */
seine_status seine_filter_build(const seine_options* options, const seine_key* keys, size_t count,
                                seine_filter** filter);
seine_status seine_filter_build_from_hashes(const seine_options* options, const seine_hash* keys,
                                            size_t count, seine_filter** filter);
/* `filter` may be null. */
void seine_filter_free(seine_filter* filter);

seine_status seine_filter_save(const seine_filter* filter, const char* path);
/* Makes every key so far last in the filter's directory. */
seine_status seine_filter_sync(seine_filter* filter);
seine_status seine_filter_verify(const seine_filter* filter);
seine_status seine_filter_options(const seine_filter* filter, seine_options* options);
/* Tells how the keys of a filter from a file were spelt. Keys are taken as given, whatever the form. */
seine_status seine_filter_key_form(const seine_filter* filter, int* form);
seine_status seine_filter_stats(const seine_filter* filter, seine_stats* stats);

/* `is_new` may be null. */
seine_status seine_filter_insert(seine_filter* filter, const void* key, size_t size, bool* is_new);
seine_status seine_filter_contains(const seine_filter* filter, const void* key, size_t size, bool* maybe);

/* Each gives `count` results. `taken`, which may be null, is set with SEINE_OK and with SEINE_FULL to how
 * many keys at the start went in. */
seine_status seine_filter_insert_many(seine_filter* filter, const seine_key* keys, size_t count, bool* is_new,
                                      size_t* taken);
seine_status seine_filter_insert_hashes(seine_filter* filter, const seine_hash* keys, size_t count,
                                        bool* is_new, size_t* taken);
seine_status seine_filter_contains_many(const seine_filter* filter, const seine_key* keys, size_t count,
                                        bool* maybe);
seine_status seine_filter_contains_hashes(const seine_filter* filter, const seine_hash* keys, size_t count,
                                          bool* maybe);

/* For counting and cuckoo filters in memory. Erase only what was inserted. `erased` may be null. */
seine_status seine_filter_erase(seine_filter* filter, const void* key, size_t size, bool* erased);
seine_status seine_filter_erase_hash(seine_filter* filter, seine_hash key, bool* erased);
seine_status seine_filter_count(const seine_filter* filter, const void* key, size_t size, unsigned* count);
seine_status seine_filter_count_hash(const seine_filter* filter, seine_hash key, unsigned* count);

/* For Bloom filters of fixed size, made with the same options. */
seine_status seine_filter_merge(seine_filter* filter, const seine_filter* other);

#ifdef __cplusplus
}
#endif

#endif
