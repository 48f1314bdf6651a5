#pragma once

#include <array>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <QColor>
#include <QFont>
#include <QStaticText>

class QPainter;

// Text in a drawing is UTF-8, in a font of our own choice, so that the window and exports have the same geometry.
namespace flatlens {

enum class TextStyle : uint8_t { Title, Body, Small };
inline constexpr int textStyleCount = 3;

const QFont& graphFont(TextStyle style);
/// Quick enough for every label of a huge graph, on any thread. It errs on the wide side beyond Latin-1.
float textWidth(std::string_view text, TextStyle style);
/// A model's own text on one line, with its middle left out where it is wider than `width`.
std::string elidedToWidth(std::string_view text, TextStyle style, float width);

/// Gathers texts to draw them font by font, and keeps their glyphs from frame to frame.
class TextBatch {
 public:
  /// `start` is the left end, at half the line's height.
  void add(QPointF start, std::string_view text, TextStyle style, const QColor& colour);
  void addCentred(QPointF centre, std::string_view text, TextStyle style, const QColor& colour);
  void addRightAligned(QPointF end, std::string_view text, TextStyle style, const QColor& colour);
  void flush(QPainter& painter);

 private:
  struct Item {
    QPointF start;
    QRgb colour;
    const QStaticText* text;
  };
  std::array<std::vector<Item>, textStyleCount> items_;
  std::array<std::unordered_map<std::string, QStaticText>, textStyleCount> shaped_;
};

}  // namespace flatlens
