#include "frontier/model/options.hpp"

#include "storage/codec.hpp"

namespace seine {

FrontierOptions options_of_last_run(const Store& store, const Manifest& manifest) {
  FrontierOptions options;
  if (const auto rules = store.get(Table::settings, {})) options.rules = {decode<RuleSettings>(*rules)};
  options.filter = manifest.filter.settings;
  options.budgets.sites = manifest.budgets;
  options.audit_share = manifest.stats.filter.audit_share;
  options.revisits = manifest.revisits.bounds;
  return options;
}

}  // namespace seine
