#include "workloads/zoo/zoo.hpp"

#include <map>

#include "support/error.hpp"
#include "support/text.hpp"
#include "workloads/zoo/lyapunov_vit.hpp"

namespace fxsim::workloads {

Network build_network(const std::string& name, Projection projection) {
  static const std::map<std::string, Network (*)(const std::string&, Projection)> kZoo = {
      {"lyapunov-vit", lyapunov_vit},
  };
  std::vector<std::string> names;
  for (const auto& [known, build] : kZoo) {
    if (known == name) return build(name, projection);
    names.push_back(known);
  }
  fail("unknown model {}; {}", quote(name), suggest(name, names));
}

}  // namespace fxsim::workloads
