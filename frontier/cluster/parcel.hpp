// What partitions send each other. The order of `fields` and of the enum is the format: add at the end only.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "frontier/link.hpp"
#include "storage/codec.hpp"
#include "storage/records.hpp"

namespace seine {

struct PostedUrl {
  std::string url;
  std::uint32_t depth = 0;
  LinkKind kind = LinkKind::page;
  Trail trail;
  Label label;
  bool is_invalid = false;  // a seed that has no canonical form, as it was given

  void fields(auto& io) { io(url, depth, kind, trail, label, is_invalid); }
};

struct Parcel {
  enum class Kind : std::uint8_t {
    links,  // canonical, and past the rules
    listed_seeds,
    command_line_seeds,
    forgetting,
  };

  Kind kind = Kind::links;
  std::string via;  // the page that has the links
  std::vector<PostedUrl> urls;
  bool from_person = false;  // listed seeds whose source is SeedSource::person

  void fields(auto& io) { io(kind, via, urls, from_person); }
};

// Parcels for one partition, each behind its length, so that two such runs join into one.
struct Mail {
  std::uint32_t partition = 0;
  std::string parcels;

  void fields(auto& io) { io(partition, parcels); }
};

// All that one commit sends.
struct MailBatch {
  std::uint64_t number = 0;
  std::vector<Mail> mail;

  void fields(auto& io) { io(number, mail); }
};

// Gathers parcels into a batch.
class MailSorter {
 public:
  void add(const std::map<std::uint32_t, Parcel>& by_partition) {
    for (const auto& [partition, parcel] : by_partition) {
      std::string& parcels = parcels_[partition];
      bytes_ -= parcels.size();
      Encoder(parcels).framed(parcel);
      bytes_ += parcels.size();
    }
  }
  std::size_t bytes() const { return bytes_; }

  MailBatch take(std::uint64_t number) {
    MailBatch batch{number};
    for (auto& [partition, parcels] : parcels_) batch.mail.push_back({partition, std::move(parcels)});
    *this = {};
    return batch;
  }

 private:
  std::map<std::uint32_t, std::string> parcels_;
  std::size_t bytes_ = 0;
};

inline std::vector<Parcel> parcels_in(std::string_view bytes) {
  std::vector<Parcel> parcels;
  for (Decoder decoder(bytes); decoder.remaining() > 0;) decoder(parcels.emplace_back());
  return parcels;
}

}  // namespace seine
