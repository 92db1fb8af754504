#include "app/exit.hpp"

#include <filesystem>

#include "base/quantities.hpp"
#include "crawler/warc/archive.hpp"
#include "storage/rocks_store.hpp"

namespace seine {

Failure failure_of(const std::exception& error) {
  if (dynamic_cast<const UsageError*>(&error) != nullptr) return {ExitStatus::usage_error, error.what()};
  if (const auto* damage = dynamic_cast<const DamagedStore*>(&error);
      damage != nullptr && damage->folder.filename() == "state") {
    return {
        ExitStatus::failed,
        printable(error.what()) +
            ". The archive and the log are unchanged. To rebuild the store from them, run: seine repair " +
            printable(damage->folder.parent_path().string())};
  }
  if (const auto* damage = dynamic_cast<const DamagedStore*>(&error);
      damage != nullptr && damage->folder.filename() == "cookies") {
    return {ExitStatus::failed, printable(error.what()) +
                                    ". To go on with what is left of the cookies, run: seine repair " +
                                    printable(damage->folder.parent_path().parent_path().string())};
  }
  if (dynamic_cast<const ArchiveDeleted*>(&error) != nullptr) {
    return {
        ExitStatus::failed,
        printable(error.what()) +
            ". Put it back if you can. Otherwise `seine forget DIR --missing` queues the lost pages again."};
  }
  // The library's own words name its function, and not what the user gave.
  if (const auto* fault = dynamic_cast<const std::filesystem::filesystem_error*>(&error);
      fault != nullptr && !fault->path1().empty()) {
    return {ExitStatus::failed,
            "cannot use " + printable(fault->path1().string()) + ": " + fault->code().message()};
  }
  return {ExitStatus::failed, error.what()};
}

}  // namespace seine
