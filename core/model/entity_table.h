#pragma once

#include <algorithm>
#include <atomic>
#include <memory>
#include <string_view>
#include <vector>

#include "core/base/error.h"
#include "core/model/id.h"

namespace flatlens {

/// Immutable entities by id. A copy shares them, so comparing addresses tells what an edit left alone.
template <typename Entity>
class EntityTable {
 public:
  using Key = Id<Entity>;

  const Entity* find(Key id) const {
    return id.value >= 0 && static_cast<size_t>(id.value) < slots_.size() ? slots_[id.value].get() : nullptr;
  }

  /// Fails for an id that names nothing.
  const Entity& operator[](Key id) const {
    const Entity* entity = find(id);
    require(entity != nullptr, "{} {} does not exist", Entity::noun, id.value);
    return *entity;
  }

  /// The ids in use, ascending, which is the order of a saved file.
  std::vector<Key> ids() const {
    std::vector<Key> used;
    used.reserve(slots_.size());
    for (size_t i = 0; i < slots_.size(); ++i)
      if (slots_[i]) used.emplace_back(i);
    return used;
  }

  size_t size() const { return slots_.size() - std::count(slots_.begin(), slots_.end(), nullptr); }
  /// Above every id in use: the length for a vector indexed by id.
  size_t idLimit() const { return slots_.size(); }

  Key add(Entity entity) {
    const Key id(nextId_->fetch_add(1));
    slots_.resize(id.value + 1);
    slots_.back() = std::make_shared<Entity>(std::move(entity));
    return id;
  }

  /// The entity for changing; it is copied first if another table shares it.
  Entity& edit(Key id) {
    const Entity& current = (*this)[id];
    std::shared_ptr<Entity>& slot = slots_[id.value];
    if (slot.use_count() > 1) slot = std::make_shared<Entity>(current);
    return *slot;
  }

  void remove(Key id) {
    if (find(id)) slots_[id.value].reset();
  }

 private:
  std::vector<std::shared_ptr<Entity>> slots_;
  /// Shared by all copies, so an edit made after an undo cannot reuse the ids of the edit that was undone.
  std::shared_ptr<std::atomic<int32_t>> nextId_ = std::make_shared<std::atomic<int32_t>>(0);
};

}  // namespace flatlens
