// A program is never laid out again: delegates and the memory plan hold sizes that only its exporter can work out.

#include <map>

#include "core/formats/executorch/program_format.h"
#include "core/model/references.h"

namespace flatlens::et {
namespace {

/// Exporters name a delegate's weights by their SHA-256, and the runtime packs equal names once for all its models.
constexpr size_t digestLength = 64;

class Patcher {
 public:
  explicit Patcher(const Model& model) : model_(model), file_(model.patchedFile), original_(readProgram(file_, {})) {
    for (const SubgraphId subgraph : original_.subgraphs.ids())
      for (const TensorId id : original_.subgraphs[subgraph].tensors.ids()) tensors_.push_back({subgraph, id});
  }

  std::vector<Bytes> patch() {
    for (const TensorRef ref : tensors_)
      if (hasChanged(ref)) within(describe(model_, ref), [&] { replaceData(ref); });
    std::vector<Bytes> pieces;
    uint64_t done = 0;
    for (const auto& [offset, bytes] : patches_) {
      require(offset >= done, "the changes overlap in the file");
      pieces.insert(pieces.end(), {file_.slice(done, offset - done), bytes});
      done = offset + bytes.size();
    }
    pieces.push_back(file_.from(done));
    return pieces;
  }

 private:
  bool hasChanged(TensorRef ref) const {
    const Buffer* buffer = model_.buffers.find(model_[ref].buffer);
    const Bytes former = original_.storedData(original_[ref]);
    return buffer && !buffer->external && buffer->data.data() != former.data() && buffer->data != former;
  }

  void replaceData(TensorRef ref) {
    const Bytes former = original_.storedData(original_[ref]), data = model_.storedData(model_[ref]);
    const std::string key = dataKeyOf(original_[ref]);
    require(!former.empty() || key.empty(), "its data lies in a .ptd file, which other programs may share");
    const uint64_t offset = reinterpret_cast<uintptr_t>(former.data()) - reinterpret_cast<uintptr_t>(file_.data());
    require(!former.empty() && offset < file_.size(), "the file has no room for its data");
    require(model_[ref].shape == original_[ref].shape && data.size() == former.size(),
            "its size is part of the program's plan");
    for (const TensorRef other : tensors_)
      if (other != ref && original_.storedData(original_[other]).data() == former.data())
        fail("the file stores it once for it and for {}, which would change too", describe(model_, other));
    patches_[offset] = data;
    if (key.size() >= digestLength && key.find_first_not_of("0123456789abcdef") >= digestLength)
      rename(key.substr(0, digestLength), data);
  }

  void rename(const std::string& digest, const Bytes& data) {
    const std::string fresh =
        digest.substr(0, digestLength - 16) + fmt::format("{:016x}", std::hash<std::string_view>()(data.text()));
    for (size_t at = file_.text().find(digest); at != std::string::npos;
         at = file_.text().find(digest, at + digestLength))
      patches_[at] = Bytes::copyOf(fresh);
  }

  const Model& model_;
  const Bytes& file_;
  const Model original_;
  std::vector<TensorRef> tensors_;
  std::map<uint64_t, Bytes> patches_;
};

}  // namespace

std::vector<Bytes> patchProgram(const Model& model) { return Patcher(model).patch(); }

}  // namespace flatlens::et
