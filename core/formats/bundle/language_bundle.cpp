#include "core/formats/bundle/language_bundle.h"

#include <flatbuffers/flatbuffers.h>
#include <zlib.h>

#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/formats/bundle/bundle.h"
#include "core/formats/flatbuffer/records.h"
#include "core/formats/model_file.h"
#include "core/schema/wire_message.h"

namespace flatlens {
namespace {

constexpr int jinjaField = 7;

NamedTokens namedTokens(const std::string& bytes) {
  const WireMessage message(bytes);
  const std::vector<uint64_t> ids = message.message(1).numbers(1, true);
  return {message.text(2), {ids.begin(), ids.end()}};
}

const Member& onlySection(const Container& bundle, std::initializer_list<std::string_view> endings,
                          std::string_view noun) {
  require(bundle.packaging == Packaging::LiteRtLm, "it is no .litertlm file");
  for (const std::string_view ending : endings)
    if (const Member* member = memberEndingIn(bundle, ending)) return *member;
  fail("the bundle has no {} to replace", noun);
}

}  // namespace

const Member* memberEndingIn(const Container& bundle, std::string_view ending) {
  const auto found = std::ranges::find_if(bundle.members, [&](const Member& member) {
    return member.name.ends_with(ending) && !member.name.ends_with(".embedding.metadata") &&
           !member.name.ends_with(".executor.metadata");
  });
  return found == bundle.members.end() ? nullptr : &*found;
}

LanguageMetadata parseLanguageMetadata(const Bytes& section) {
  const WireMessage message(section.text()), user = message.message(3).message(1),
                                             model = message.message(3).message(2);
  LanguageMetadata metadata{.chatTemplate = message.text(jinjaField),
                            .beforePrompt = user.text(1),
                            .afterPrompt = user.text(2) + model.text(1)};
  for (const std::string& start : message.texts(1)) metadata.start = namedTokens(start);
  std::ranges::transform(message.texts(2), std::back_inserter(metadata.stops), namedTokens);
  return metadata;
}

Bytes withChatTemplate(const Bytes& section, std::string_view chatTemplate) {
  return Bytes::copyOf(WireMessage(section.text()).withText(jinjaField, chatTemplate));
}

Bytes unpackTokenizerJson(const Bytes& section) {
  uLongf size = section.load<uint64_t>(0);
  require(size <= limits::archiveBytes, "the bundle's tokenizer unpacks to more than the limit of {}",
          byteSizeText(limits::archiveBytes));
  Bytes json = Bytes::allocate(size);
  require(uncompress(json.writable(), &size, section.data() + 8, section.size() - 8) == Z_OK,
          "the bundle's tokenizer is damaged");
  return json.slice(0, size);
}

Bytes packTokenizerJson(const Bytes& json) {
  uLongf size = compressBound(json.size());
  Bytes packed = Bytes::allocate(size);
  require(compress(packed.writable(), &size, json.data(), json.size()) == Z_OK, "the tokenizer cannot be packed");
  return joinedBytes({Bytes::copyOf(std::vector<uint64_t>{json.size()}), packed.slice(0, size)});
}

/// Only the sections' places change in the header, so whatever else it says stays.
std::vector<Bytes> withSectionReplaced(const Bytes& file, std::string_view name, const std::vector<Bytes>& content,
                                       std::optional<uint8_t> type) {
  constexpr uint64_t headerAt = 32, block = 16 << 10;
  constexpr flatbuffers::voffset_t sectionList = 4, contents = 6, beginField = 6, endField = 8, typeField = 10;
  const std::vector<Member> members = litertlmSections(file);
  uint64_t first = file.size();
  for (const Member& member : members) first = std::min<uint64_t>(first, member.read().data() - file.data());
  require(first > headerAt && readContainer(file).find(name), "the bundle has no member '{}'", printable(name));
  parseFlatbuffer(file.slice(headerAt, first - headerAt), tableType("litertlm.Header"));
  std::vector pieces{Bytes::copyOf(file.data(), first)};
  using Tables = flatbuffers::Vector<flatbuffers::Offset<flatbuffers::Table>>;
  const Tables& sections = *flatbuffers::GetRoot<flatbuffers::Table>(pieces[0].data() + headerAt)
                                ->GetPointer<const flatbuffers::Table*>(contents)
                                ->GetPointer<const Tables*>(sectionList);
  uint64_t at = first, formerEnd = first;
  for (flatbuffers::uoffset_t i = 0; i < sections.size(); ++i) {
    auto* section = const_cast<flatbuffers::Table*>(sections[i]);
    const auto formerBegin = section->GetField<uint64_t>(beginField, 0);
    // A section that need not move keeps its place, and the gap before it.
    const bool staysPut = at == formerEnd && formerBegin >= at;
    pieces.push_back(staysPut ? file.slice(at, formerBegin - at) : Bytes::copyOf(std::string(-at % block, '\0')));
    const uint64_t begin = at += pieces.back().size();
    for (const Bytes& piece : members[i].name == name ? content : std::vector{members[i].read()})
      at += pieces.emplace_back(piece).size();
    formerEnd = formerBegin + members[i].size;
    require(section->SetField<uint64_t>(beginField, begin) && section->SetField<uint64_t>(endField, at) &&
                (!type || members[i].name != name || section->SetField<uint8_t>(typeField, *type)),
            "the bundle's header has no place for a section");
  }
  pieces.push_back(file.from(formerEnd));
  return pieces;
}

Bytes withTokenizer(const Bytes& file, const Bytes& tokenizer) {
  constexpr uint8_t sentencePiece = 4, huggingFace = 6;
  const bool isJson = trimmed(tokenizer.text()).starts_with('{');
  return joinedBytes(
      withSectionReplaced(file, onlySection(readContainer(file), {".tokenizer.zlib", ".spiece"}, "tokenizer").name,
                          {isJson ? packTokenizerJson(tokenizer) : tokenizer}, isJson ? huggingFace : sentencePiece));
}

Bytes withTemplate(const Bytes& file, std::string_view chatTemplate) {
  const Container bundle = readContainer(file);
  const Member& metadata = onlySection(bundle, {".metadata"}, "metadata");
  return joinedBytes(withSectionReplaced(file, metadata.name, {withChatTemplate(metadata.read(), chatTemplate)}));
}

}  // namespace flatlens
