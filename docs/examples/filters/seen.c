/* seen FILE KEY...   says which keys are new, and remembers them in FILE. */
#include <errno.h>
#include <seine/filters.h>
#include <stdio.h>
#include <string.h>

static seine_status load_or_create(const char* path, seine_filter** filter) {
  const seine_status status = seine_filter_load(path, filter);
  if (status != SEINE_IO_ERROR || errno != ENOENT) return status;
  const seine_options options = {.kind = SEINE_SCALABLE_BLOOM, .capacity = 1000, .error_rate = 1e-6};
  return seine_filter_create(&options, filter);
}

int main(int argc, char** argv) {
  if (argc < 2) {
    fputs("usage: seen FILE KEY...\n", stderr);
    return 2;
  }
  seine_filter* filter = NULL;
  seine_status status = load_or_create(argv[1], &filter);
  for (int i = 2; i < argc && status == SEINE_OK; ++i) {
    bool is_new = false;
    status = seine_filter_insert(filter, argv[i], strlen(argv[i]), &is_new);
    if (status == SEINE_OK) printf("%s %s\n", is_new ? "new" : "seen", argv[i]);
  }
  if (status == SEINE_OK) status = seine_filter_save(filter, argv[1]);
  if (status != SEINE_OK) fprintf(stderr, "%s\n", seine_last_error());
  seine_filter_free(filter);
  return status == SEINE_OK ? 0 : 1;
}
