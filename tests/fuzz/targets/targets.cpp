#include "tests/fuzz/targets/targets.h"

namespace flatlens::fuzz {

void Target::run(const Bytes& input) const {
  try {
    attempt([&] { feed(input); });
  } catch (const std::bad_alloc&) {
    if (!mayExhaustMemory) throw;
  }
}

std::span<const Target> targets() {
  static const std::vector<Target> all{
      {"model", feedModel},
      {"run", feedRun, true},
      {"graphdef", feedGraphDef, true},
      {"npy", feedNpy},
      {"edit", feedEditScript, true},
      {"debug", feedDebuggerCommands, true},
      {"c_array", feedCArray},
      {"bundle", feedBundle, true},
      {"json", feedJson},
      {"program", feedProgram, true},
  };
  return all;
}

const Target& findTarget(std::string_view name) {
  const auto found = std::ranges::find(targets(), name, &Target::name);
  require(found != targets().end(), "there is no fuzz target '{}'", name);
  return *found;
}

ScriptInput ScriptInput::parse(const Bytes& input) {
  const size_t end = input.text().find('\0');
  if (end == std::string_view::npos) return {std::string(input.text()), {}};
  return {std::string(input.text().substr(0, end)), Bytes::copyOf(input.text().substr(end + 1))};
}

Bytes ScriptInput::bytes() const {
  return Bytes::copyOf(script.substr(0, script.find('\0')) + '\0' + std::string(model.text()));
}

Bytes joined(std::span<const Bytes> pieces) {
  std::string all;
  for (const Bytes& piece : pieces) all += piece.text();
  return Bytes::copyOf(all);
}

void expect(bool holds, const std::string& promise) {
  if (!holds) throw std::logic_error("it does not hold that " + promise);
}

}  // namespace flatlens::fuzz
