#pragma once

#include <string>
#include <vector>

namespace seine {

// As the user typed it.
struct ForgetCall {
  std::vector<std::string> urls;
  std::vector<std::string> hosts;
  bool failed = false;
  bool missing = false;
};

// `seine forget`. One machine's crawl has to be stopped; a cluster's may be running.
void forget(const std::string& dir, const ForgetCall&);

}  // namespace seine
