#include "frontier/model/last_good.hpp"

namespace seine {
namespace {

enum class Worth { nothing, part, whole };

Worth worth_of(int status, Fault fault) {
  if (status / 100 != 2 || status == 204 || status == 205 || fault == Fault::unwanted_type)
    return Worth::nothing;
  const bool cut = status == 206 || fault == Fault::cut_body || fault == Fault::too_slow ||
                   fault == Fault::too_large || fault == Fault::bad_coding || fault == Fault::render_failed ||
                   fault == Fault::render_incomplete;
  return cut ? Worth::part : Worth::whole;
}

}  // namespace

void keep_last_good(UrlRecord& record, const Outcome& outcome, bool unchanged) {
  GoodCopy& kept = record.last_good;
  const Worth before = kept.status == 0 ? worth_of(record.status, record.fault)
                       : kept.whole     ? Worth::whole
                                        : Worth::part;
  if (unchanged || worth_of(outcome.status, outcome.fault) >= before) {
    kept = {};
  } else if (kept.status == 0) {
    kept = {record.status, record.time, record.type, record.bytes, record.archive, before == Worth::whole};
  }
}

bool is_gone(const UrlRecord& record) {
  const bool moved = record.status / 100 == 3 && record.location != Key();
  return record.last_good.status != 0 && (record.status == 404 || record.status == 410 || moved);
}

bool revisit_has_failed(const UrlRecord& record) { return record.last_good.status != 0 && !is_gone(record); }

const ArchivePlace& best_copy(const UrlRecord& record) {
  return record.last_good.archive.stored ? record.last_good.archive : record.archive;
}

}  // namespace seine
