#include "views/navigation/search_index.h"

#include <QRegularExpression>
#include <QStringMatcher>

#include "views/document/entity_text.h"
#include "views/document/plain_text.h"

namespace flatlens {
namespace {

enum Rank : uint8_t { ByIndex, WholeType, PartOfType, SubgraphName, WholeName, AnyTensor, Miss };

QRegularExpression compilePattern(const QString& word) {
  QRegularExpression pattern(word, QRegularExpression::CaseInsensitiveOption | QRegularExpression::MultilineOption);
  if (!pattern.isValid()) fail("not a regular expression: {}", pattern.errorString().toStdString());
  return pattern;
}

}  // namespace

void TextColumn::append(std::string_view text) {
  joined_ += toQt(text).toLower().replace('\n', ' ');
  joined_ += '\n';
  starts_.push_back(joined_.size());
}

QStringView TextColumn::operator[](int line) const {
  return QStringView(joined_).sliced(starts_[line], starts_[line + 1] - starts_[line] - 1);
}

std::vector<TextColumn::Match> TextColumn::find(const QString& word, bool isPattern, const Progress& progress) const {
  const QStringMatcher matcher(word.toLower());
  const QRegularExpression pattern = isPattern ? compilePattern(word) : QRegularExpression();
  // The start and the length of the next match.
  const auto next = [&](const QString& text, qsizetype from) -> std::pair<qsizetype, qsizetype> {
    if (!isPattern) return {matcher.indexIn(text, from), word.size()};
    const QRegularExpressionMatch match = pattern.match(text, from, QRegularExpression::NormalMatch,
                                                        QRegularExpression::DontCheckSubjectStringMatchOption);
    if (!match.isValid()) fail("the regular expression takes too long");
    return {match.capturedStart(), match.capturedLength()};
  };
  std::vector<Match> matches(size());
  bool crossesLines = false;
  for (int line = 0; line < size(); ++line) {
    progress.throwIfCancelled();
    qsizetype start = 0;
    qsizetype length = 0;
    if (!crossesLines) {
      std::tie(start, length) = next(joined_, starts_[line]);
      if (start < 0 || start >= joined_.size()) break;
      while (starts_[line + 1] <= start) ++line;
      crossesLines = start + length >= starts_[line + 1];
    }
    // A pattern such as [^x]+ runs on into the next text, so from here on it gets them one by one.
    if (crossesLines) std::tie(start, length) = next((*this)[line].toString(), 0);
    if (start >= 0) matches[line] = length == (*this)[line].size() ? Whole : Part;
  }
  return matches;
}

struct SearchIndex::Word {
  std::vector<TextColumn::Match> subgraphNames, tensorNames, operatorTypes, tensorTypes;
  int64_t index = -1;
  int64_t subgraph = -1;  ///< of the index; -1 for any
  QString kind;           ///< "op", "t", or empty for either

  bool numbers(QStringView entityKind, SubgraphId owner, int32_t id) const {
    return id == index && (subgraph < 0 || subgraph == owner.value) && (kind.isEmpty() || kind == entityKind);
  }
};

SearchIndex::SearchIndex(ModelPtr model) : model_(std::move(model)), subgraphs_(model_->subgraphs.ids()) {
  std::unordered_map<std::string_view, int> operatorTypes;
  std::map<std::tuple<ElementType, const Shape&, const Shape&>, int> tensorTypes;
  for (const SubgraphId owner : subgraphs_) {
    const Subgraph& subgraph = model_->subgraphs[owner];
    subgraphNames_.append(subgraph.name);
    std::vector<int> places(subgraph.tensors.idLimit(), -1);
    for (const TensorId id : subgraph.tensors.ids()) {
      const Tensor& tensor = subgraph.tensors[id];
      const auto [type, isNew] =
          tensorTypes.try_emplace({tensor.type, tensor.shape, tensor.shapeSignature}, tensorTypes_.size());
      if (isNew) tensorTypes_.append(declaredTypeText(tensor).toStdString());
      places[id.value] = tensorNames_.size();
      tensorNames_.append(tensor.name);
      tensors_.push_back({{owner, id}, type->second});
    }
    for (const OperatorId id : subgraph.order) {
      const Operator& op = subgraph.operators[id];
      const auto [type, isNew] = operatorTypes.try_emplace(op.type(), operatorTypes_.size());
      if (isNew) operatorTypes_.append(op.type());
      const bool writes = !op.outputs.empty() && subgraph.tensors.find(op.outputs[0]);
      operators_.push_back({{owner, id}, type->second, writes ? places[op.outputs[0].value] : -1});
    }
  }
}

SearchIndex::Word SearchIndex::lookUp(const QString& text, bool isPattern, const Progress& progress) const {
  static const QRegularExpression reference(R"(^(?:#|(op|t):(?:(\d{1,9}):)?)?(\d{1,9})$)");
  static const QRegularExpression crossedSizes(R"((?<=[\d?])[x×](?=[\d?]))");
  Word word{subgraphNames_.find(text, isPattern, progress), tensorNames_.find(text, isPattern, progress),
            operatorTypes_.find(text, isPattern, progress),
            tensorTypes_.find(isPattern ? text : QString(text).replace(crossedSizes, ","), isPattern, progress)};
  if (const QRegularExpressionMatch match = reference.match(text.toLower()); match.hasMatch()) {
    word.kind = match.captured(1);
    word.index = match.captured(3).toInt();
    if (!word.kind.isEmpty()) word.subgraph = match.captured(2).toInt();
  }
  return word;
}

std::vector<EntityRef> SearchIndex::find(const QString& query, bool isPattern, const Progress& progress) const {
  static const QRegularExpression spacedSizes(R"((?<=[\d?],) +)");
  std::vector<Word> words;
  for (const QString& text : query.simplified().remove(spacedSizes).split(' ', Qt::SkipEmptyParts))
    words.push_back(lookUp(text, isPattern, progress));
  if (words.empty()) return {};

  std::array<std::vector<EntityRef>, Miss> ranked;
  // The best rank that a word gives, provided that none misses.
  const auto consider = [&](const EntityRef& entity, Rank worst, const auto& rankFor) {
    Rank best = Miss;
    for (const Word& word : words) {
      const Rank rank = rankFor(word);
      if (rank == Miss) return;
      best = std::min(best, rank);
    }
    if (best <= worst) ranked[best].push_back(entity);
  };
  const auto tensorRank = [&](const Word& word, int place) {
    if (word.tensorNames[place] == TextColumn::Whole) return WholeName;
    return word.tensorNames[place] || word.tensorTypes[tensors_[place].type] ? AnyTensor : Miss;
  };
  for (const IndexedOperator& op : operators_) {
    consider(op.ref, PartOfType, [&](const Word& word) {
      if (word.numbers(u"op", op.ref.subgraph, op.ref.id.value)) return ByIndex;
      if (const TextColumn::Match match = word.operatorTypes[op.type])
        return match == TextColumn::Whole ? WholeType : PartOfType;
      return op.output < 0 ? Miss : tensorRank(word, op.output);
    });
  }
  for (int i = 0; i < std::ssize(subgraphs_); ++i)
    consider(subgraphs_[i], SubgraphName,
             [&](const Word& word) { return word.subgraphNames[i] ? SubgraphName : Miss; });
  for (int i = 0; i < std::ssize(tensors_); ++i) {
    const TensorRef ref = tensors_[i].ref;
    consider(ref, AnyTensor, [&](const Word& word) {
      return word.numbers(u"t", ref.subgraph, ref.id.value) ? ByIndex : tensorRank(word, i);
    });
  }
  std::vector<EntityRef> hits;
  for (const std::vector<EntityRef>& group : ranked) hits.insert(hits.end(), group.begin(), group.end());
  return hits;
}

}  // namespace flatlens
