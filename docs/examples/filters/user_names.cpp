// Is this user name taken? A filter in front of the store answers for nearly every free name, and the store
// settles each "maybe", so no answer is ever wrong.
#include <iostream>
#include <seine/scalable_bloom.hpp>
#include <set>
#include <string>

namespace {

// The authority, where a real service has its database.
class Store {
 public:
  bool has(const std::string& name) {
    ++reads_;
    return names_.contains(name);
  }
  bool add_if_free(const std::string& name) { return names_.insert(name).second; }
  int reads() const { return reads_; }

 private:
  std::set<std::string> names_;
  int reads_ = 0;
};

class UserNames {
 public:
  explicit UserNames(Store& store) : store_(store) {}

  bool is_taken(const std::string& name) { return known_.contains(name) && store_.has(name); }

  // The filter comes first: a name that is in the store and not yet in the filter would be called free.
  bool sign_up(const std::string& name) {
    known_.insert(name);
    return store_.add_if_free(name);
  }

 private:
  Store& store_;
  seine::ScalableBloom known_{{.capacity = 10'000, .error_rate = 0.01}};
};

}  // namespace

int main() {
  Store store;
  UserNames names(store);
  for (int i = 0; i < 100'000; ++i) names.sign_up("user" + std::to_string(i));

  constexpr int asked = 100'000;
  int taken = 0;
  for (int i = 0; i < asked; ++i) taken += names.is_taken("user" + std::to_string(10 * i)) ? 1 : 0;
  std::cout << asked << " names asked for, " << taken << " taken\n"
            << store.reads() << " reads of the store, " << asked - store.reads() << " saved\n";
}
