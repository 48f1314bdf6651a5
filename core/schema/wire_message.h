#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace flatlens {

/// A protocol buffer that is read without its schema. Fields of another wire type than the one asked for are left out.
class WireMessage {
 public:
  /// Fails when it is damaged.
  explicit WireMessage(std::string_view bytes);

  std::vector<std::string> texts(int field) const;
  /// The last, or an empty one.
  std::string text(int field) const;
  WireMessage message(int field) const { return WireMessage(text(field)); }
  /// Variable-length or of 32 bits. With `isPacked`, also those inside its texts.
  std::vector<uint64_t> numbers(int field, bool isPacked = false) const;
  uint64_t number(int field, uint64_t usual = 0) const;
  /// The message's bytes with that in place of the field's values.
  std::string withText(int field, std::string_view text) const;

 private:
  struct Fields;
  std::shared_ptr<const Fields> fields_;
};

}  // namespace flatlens
