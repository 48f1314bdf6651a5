#pragma once

#include <functional>

#include <nlohmann/json.hpp>

// The steps of a tokenizer.json before and after its vocabulary.
namespace flatlens {

using TextStep = std::function<std::string(const std::string&)>;
/// Works on a list of words, or of tokens.
using WordStep = std::function<std::vector<std::string>(std::vector<std::string>)>;

// Each takes that part of the file, and gives a step that changes nothing for a null.
TextStep normalizerFrom(const nlohmann::json& description);
WordStep splitterFrom(const nlohmann::json& description);
WordStep decoderFrom(const nlohmann::json& description);

/// The text must be UTF-8.
std::vector<std::string_view> charactersOf(std::string_view text);

}  // namespace flatlens
