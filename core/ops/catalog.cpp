#include "core/ops/catalog.h"

namespace flatlens {
namespace {

std::multimap<OpDialect, void (*)(Catalog&)>& families() {
  static std::multimap<OpDialect, void (*)(Catalog&)> entered;
  return entered;
}

class DialectIndex {
 public:
  explicit DialectIndex(OpDialect dialect) {
    for (const auto& [of, enter] : families())
      if (of == dialect) enter(catalog_);
    std::ranges::sort(catalog_.specs, {}, &OpSpec::type);
    for (const OpSpec& spec : catalog_.specs) byType_[spec.type] = &spec;
  }

  const std::vector<OpSpec>& all() const { return catalog_.specs; }
  const OpSpec* find(std::string_view type) const {
    const auto found = byType_.find(type);
    return found == byType_.end() ? nullptr : found->second;
  }

 private:
  Catalog catalog_;
  std::unordered_map<std::string_view, const OpSpec*> byType_;
};

template <OpDialect dialect>
const DialectIndex& indexOf() {
  static const DialectIndex index(dialect);
  return index;
}

}  // namespace

Family::Family(void (*enter)(Catalog&), OpDialect dialect) { families().emplace(dialect, enter); }

Entry Catalog::add(const char* type, Category category, std::initializer_list<Role> inputs, const char* options,
                   const char* help) {
  return add(std::string_view(type), category, Roles(inputs), options, help);
}

Entry Catalog::add(std::string_view type, Category category, const Roles& inputs, const char* options,
                   const char* help) {
  return Entry(specs.emplace_back(
      OpSpec{type, category, inputs, {Role("output")}, std::max(inputs.find("input"), 0), options, help}));
}

Entry Entry::outputs(std::initializer_list<Role> roles) { return set(spec_.outputs, Roles(roles)); }

Entry Entry::computes(ShapeRule rule, const Kernel& kernel) {
  spec_.kernel = kernel;
  return set(spec_.rule, rule);
}

Entry Entry::versions(std::initializer_list<OpVersion> versions) { return set(spec_.versions, {versions}); }

const std::vector<OpSpec>& allOpSpecs() { return indexOf<OpDialect::Native>().all(); }

const std::vector<OpSpec>& foreignOpSpecs() { return indexOf<OpDialect::Foreign>().all(); }

const OpSpec* findOpSpec(std::string_view type) { return indexOf<OpDialect::Native>().find(type); }

const OpSpec& opSpec(std::string_view type) {
  static const OpSpec unknown{.inputs = {many("input")},
                              .outputs = {many("output")},
                              .help = "An operator that flatlens has no description of.",
                              .hasEffects = true};
  const OpSpec* known = findOpSpec(type);
  if (!known) known = indexOf<OpDialect::Foreign>().find(type);
  return known ? *known : unknown;
}

const OpSpec& knownOpSpec(std::string_view type) {
  const OpSpec* spec = findOpSpec(type);
  if (!spec) throw std::logic_error(fmt::format("there is no operator {}", type));
  return *spec;
}

OutputTypes likeInput(const OpContext& context) { return {context.arrayType(0)}; }

bool takesPlainInt16(const DeclaredOp& op) {
  return op.input(0).type == ElementType::Int16 && !op.input(0).quantization.isAffine();
}

bool broadcastsPastRank4(const DeclaredOp& op) {
  return op.hasInput(1) && op.input(0).shape != op.input(1).shape && std::max(op.rank(0), op.rank(1)) > 4;
}

}  // namespace flatlens
