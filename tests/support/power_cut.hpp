#pragma once

#include <rocksdb/env.h>

#include <filesystem>
#include <map>
#include <mutex>

namespace seine::test {

// The real file system, for RocksDB, with a plug to pull.
class PowerCut : public rocksdb::EnvWrapper {
 public:
  PowerCut() : EnvWrapper(Default()) {}

  // After so many more writes and syncs, every change fails.
  void cut_after(int steps) {
    const std::scoped_lock lock(mutex_);
    steps_left_ = steps;
  }
  // Call with the database closed. Of what was never synced, `kept_share` has reached the disk.
  void restore(double kept_share = 0) {
    for (const auto& [name, synced] : synced_) {
      if (!std::filesystem::exists(name)) continue;
      const auto unsynced = static_cast<double>(std::filesystem::file_size(name) - synced);
      std::filesystem::resize_file(name, synced + static_cast<std::uintmax_t>(unsynced * kept_share));
    }
    synced_.clear();
    steps_left_ = -1;
  }

  rocksdb::Status NewWritableFile(const std::string& name, std::unique_ptr<rocksdb::WritableFile>* file,
                                  const rocksdb::EnvOptions& options) override {
    return step([&] {
      rocksdb::Status status = target()->NewWritableFile(name, file, options);
      if (status.ok()) *file = std::make_unique<File>(*this, name, std::move(*file));
      synced_[name] = 0;
      return status;
    });
  }
  rocksdb::Status RenameFile(const std::string& from, const std::string& to) override {
    return step([&] {
      synced_.erase(to);
      if (auto entry = synced_.extract(from)) synced_[to] = entry.mapped();
      return target()->RenameFile(from, to);
    });
  }
  rocksdb::Status DeleteFile(const std::string& name) override {
    return step([&] { return target()->DeleteFile(name); });
  }

 private:
  class File : public rocksdb::WritableFile {
   public:
    File(PowerCut& power, std::string name, std::unique_ptr<rocksdb::WritableFile> real)
        : power_(power), name_(std::move(name)), real_(std::move(real)) {}

    using WritableFile::Append;
    rocksdb::Status Append(const rocksdb::Slice& bytes) override {
      return power_.step([&] { return real_->Append(bytes); });
    }
    rocksdb::Status Sync() override {
      return power_.step([&] {
        power_.synced_[name_] = real_->GetFileSize();
        return rocksdb::Status::OK();
      });
    }
    rocksdb::Status Flush() override { return real_->Flush(); }
    rocksdb::Status Close() override { return real_->Close(); }
    std::uint64_t GetFileSize() override { return real_->GetFileSize(); }

   private:
    PowerCut& power_;
    std::string name_;
    std::unique_ptr<rocksdb::WritableFile> real_;
  };

  template <class Change>
  rocksdb::Status step(Change change) {
    const std::scoped_lock lock(mutex_);
    if (steps_left_ == 0) return rocksdb::Status::IOError("the power is off");
    if (steps_left_ > 0) --steps_left_;
    return change();
  }

  std::mutex mutex_;
  int steps_left_ = -1;
  std::map<std::string, std::uintmax_t> synced_;
};

}  // namespace seine::test
