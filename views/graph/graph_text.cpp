#include "views/graph/graph_text.h"

#include <mutex>

#include <QCoreApplication>
#include <QDir>
#include <QFontDatabase>
#include <QFontMetricsF>
#include <QPainter>

#include "core/base/text.h"

namespace flatlens {
namespace {

/// The relocatable archive carries the font in the program's folder. Otherwise it comes from the system.
QFont interFont() {
  static std::once_flag added;
  std::call_once(added, [] {
    for (const QFileInfo& file : QDir(QCoreApplication::applicationDirPath()).entryInfoList({"Inter-*.otf"}))
      QFontDatabase::addApplicationFont(file.filePath());
  });
  return {"Inter"};
}

struct Typeface {
  QFont font = interFont();
  std::array<float, 256> advances{};
  double ascent = 0;
  double capHeight = 0;

  Typeface(int pixels, QFont::Weight weight) {
    font.setStyleHint(QFont::SansSerif, QFont::StyleStrategy(QFont::PreferNoShaping | QFont::NoSubpixelAntialias));
    font.setPixelSize(pixels);
    font.setWeight(weight);
    font.setKerning(false);
    font.setHintingPreference(QFont::PreferNoHinting);
    const QFontMetricsF metrics(font);
    ascent = metrics.ascent();
    capHeight = metrics.capHeight();
    advances.fill(static_cast<float>(pixels));
    for (char16_t letter = u' '; letter <= u'~'; ++letter) advances[letter] = metrics.horizontalAdvance(QChar(letter));
    advances[u'×'] = metrics.horizontalAdvance(QChar(u'×'));
  }
};

const Typeface& typeface(TextStyle style) {
  // Never destroyed: fonts must not outlive the application object.
  static const auto* faces =
      new std::array{Typeface(11, QFont::DemiBold), Typeface(11, QFont::Normal), Typeface(10, QFont::Normal)};
  return (*faces)[static_cast<int>(style)];
}

bool continuesLetter(char byte) { return (byte & 0xc0) == 0x80; }

}  // namespace

const QFont& graphFont(TextStyle style) { return typeface(style).font; }

float textWidth(std::string_view text, TextStyle style) {
  const std::array<float, 256>& advances = typeface(style).advances;
  float width = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<uint8_t>(text[i]);
    if (byte < 0x80)
      width += advances[byte];
    else if (text.substr(i).starts_with("×"))
      width += advances[u'×'];
    else if (!continuesLetter(text[i]) || i == 0 || static_cast<uint8_t>(text[i - 1]) < 0x80)
      width += advances.back();
  }
  return width;
}

std::string elidedToWidth(std::string_view text, TextStyle style, float width) {
  constexpr size_t longestEnd = 200;
  std::string line = text.size() <= 2 * longestEnd
                         ? printable(text)
                         : printable(text.substr(0, longestEnd)) + printable(text.substr(text.size() - longestEnd));
  if (textWidth(line, style) <= width && text.size() <= 2 * longestEnd) return line;
  const std::string_view whole = line;
  size_t head = 0, tail = whole.size();
  float used = textWidth("…", style);
  // The end of a name says more than its start.
  for (int turn = 0; head < tail; ++turn) {
    const bool atHead = turn % 3 == 1;
    size_t first = atHead ? head : tail - 1, last = first + 1;
    while (first > head && continuesLetter(whole[first])) --first;
    while (last < tail && continuesLetter(whole[last])) ++last;
    used += textWidth(whole.substr(first, last - first), style);
    if (used > width) break;
    (atHead ? head : tail) = atHead ? last : first;
  }
  return fmt::format("{}…{}", whole.substr(0, head), whole.substr(tail));
}

void TextBatch::add(QPointF start, std::string_view text, TextStyle style, const QColor& colour) {
  if (text.empty()) return;
  const auto [entry, isNew] = shaped_[static_cast<int>(style)].try_emplace(std::string(text));
  if (isNew) {
    // XML has no way to hold these two.
    QString letters = QString::fromUtf8(text.data(), std::ssize(text));
    letters.replace(QChar(0xfffe), QChar::ReplacementCharacter).replace(QChar(0xffff), QChar::ReplacementCharacter);
    entry->second.setTextFormat(Qt::PlainText);
    entry->second.setText(letters);
  }
  const Typeface& face = typeface(style);
  items_[static_cast<int>(style)].push_back(
      {start + QPointF(0, face.capHeight / 2 - face.ascent), colour.rgb(), &entry->second});
}

void TextBatch::addCentred(QPointF centre, std::string_view text, TextStyle style, const QColor& colour) {
  add(centre - QPointF(textWidth(text, style) / 2, 0), text, style, colour);
}

void TextBatch::addRightAligned(QPointF end, std::string_view text, TextStyle style, const QColor& colour) {
  add(end - QPointF(textWidth(text, style), 0), text, style, colour);
}

void TextBatch::flush(QPainter& painter) {
  constexpr size_t mostKept = 3000;
  for (int style = 0; style < textStyleCount; ++style) {
    if (items_[style].empty()) continue;
    painter.setFont(graphFont(static_cast<TextStyle>(style)));
    std::optional<QRgb> pen;
    for (const Item& item : items_[style]) {
      if (std::exchange(pen, item.colour) != item.colour) painter.setPen(QColor(item.colour));
      painter.drawStaticText(item.start, *item.text);
    }
    items_[style].clear();
    if (shaped_[style].size() > mostKept) shaped_[style].clear();
  }
}

}  // namespace flatlens
