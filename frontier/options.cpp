#include "frontier/options.hpp"

#include "storage/codec.hpp"

namespace seine {

FrontierOptions options_of_last_run(const Store& store, const Summary& summary) {
  FrontierOptions options;
  if (const auto rules = store.get(Table::settings, {})) options.rules = {decode<RuleSettings>(*rules)};
  options.filter = summary.filter.settings;
  options.budgets.sites = summary.budgets;
  options.audit_share = summary.books.filter.audit_share;
  return options;
}

}  // namespace seine
