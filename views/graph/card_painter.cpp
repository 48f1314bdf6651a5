#include <QPainterPath>

#include "views/graph/paint_frame.h"

namespace flatlens {
namespace {

constexpr double cardRadius = 6;

class BoxPainter {
 public:
  BoxPainter(const PaintFrame& frame, int box)
      : frame_(frame),
        scene_(frame.drawing.scene),
        theme_(frame.drawing.theme),
        box_(box),
        flags_(frame.drawing.emphasis.ofNode(box)),
        isHovered_(frame.drawing.hover.box == box),
        place_(scene_.rect(box)),
        rect_(frame.map(place_)),
        line_(frame.stroke(1)) {}

  void paint() const {
    if (const layout::StubTag* tag = scene_.tag(box_))
      paintTag(*tag);
    else if (scene_.nodes[box_].isPill())
      paintPill();
    else if (scene_.nodes[box_].kind == SceneNode::Kind::Group)
      paintGroup(scene_.groupCards.at(box_));
    else
      paintOperator(scene_.card(box_));
  }

 private:
  QColor tone(const QColor& colour) const { return faded(colour, flags_, theme_); }
  double yAt(double belowTop) const { return frame_.y(place_.top() + belowTop); }
  double textLeft() const { return rect_.left() + Card::sideMargin; }
  double textRight() const { return rect_.right() - Card::sideMargin; }

  QColor washed(const QColor& colour) const {
    return flags_ & Emphasis::Tinted ? blend(colour, frame_.drawing.emphasis.tint(box_).colour, 0.2) : colour;
  }

  void fillOutlined(const QRectF& rect, double radius, const QColor& inside, const QColor& outline) const {
    frame_.fillRounded(rect, radius, tone(outline));
    frame_.fillRounded(rect.adjusted(line_, line_, -line_, -line_), radius - line_, tone(inside));
  }

  /// The card inside its border, from `top` down.
  void fillLowerPart(double top, const QColor& colour) const {
    const QRectF part(QPointF(rect_.left() + line_, top), rect_.bottomRight() - QPointF(line_, line_));
    if (frame_.isCrowded) return frame_.painter.fillRect(part, colour);
    const double side = 2 * std::max(1.0, cardRadius - line_);
    QPainterPath path(part.topLeft());
    path.arcTo(part.left(), part.bottom() - side, side, side, 180, 90);
    path.arcTo(part.right() - side, part.bottom() - side, side, side, 270, 90);
    path.lineTo(part.topRight());
    path.closeSubpath();
    frame_.painter.fillPath(path, colour);
  }

  void strokeSign(std::initializer_list<QPointF> points, QPointF origin, const QColor& colour) const {
    QPolygonF line{QList<QPointF>(points)};
    frame_.painter.setPen(QPen(colour, 1.3, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
    frame_.painter.drawPolyline(line.translated(origin));
  }

  void paintTag(const layout::StubTag& tag) const {
    const auto has = [&](Emphasis::Flag flag) {
      return std::ranges::any_of(
          tag.edges, [&](int edge) { return frame_.drawing.emphasis.ofTensor(scene_.tensorOf(edge)) & flag; });
    };
    const QColor outline = isHovered_ || has(Emphasis::Selected) ? theme_.accent
                           : has(Emphasis::Hit)                  ? theme_.hit
                                                                 : theme_.cardBorder;
    fillOutlined(rect_, rect_.height() / 2, theme_.canvas, outline);
    if (!frame_.showsRows()) return;
    const std::string text = tagText(scene_, tag);
    const double left = rect_.center().x() - (textWidth(text, TextStyle::Small) + 10) / 2,
                 middle = yAt(place_.height() / 2);
    const layout::Edge& stub = scene_.edges[tag.edges.front()];
    const double down = scene_.layout.boxes[tag.outgoing ? stub.to : stub.from].y > place_.top() ? 1 : -1;
    strokeSign({{0, -1.5 * down}, {3, 1.5 * down}, {6, -1.5 * down}}, {left, middle}, tone(theme_.accent));
    frame_.texts.add({left + 10, middle}, text, TextStyle::Small, tone(isHovered_ ? theme_.accent : theme_.edgeText));
  }

  void paintPill() const {
    const TensorId tensor(scene_.nodes[box_].id);
    const bool exists = scene_.flow.subgraph().tensors.find(tensor);
    fillOutlined(rect_, rect_.height() / 2, theme_.pill,
                 isHovered_ ? theme_.edge : blend(theme_.cardBorder, theme_.edge, 0.25));
    frame_.texts.addCentred({rect_.center().x(), yAt(place_.height() / 2)}, pillText(scene_.flow, tensor),
                            TextStyle::Body, tone(exists ? theme_.text : theme_.error));
  }

  void paintOperator(const Card& card) const {
    QColor header = frame_.drawing.colours.colours[box_];
    if (isHovered_) header = blend(header, Qt::white, 0.14);
    if (!frame_.isCrowded && !theme_.dark && frame_.showsRows())
      frame_.fillRounded(rect_.translated(0, frame_.stroke(1.5)), cardRadius,
                         tone(blend(theme_.canvas, theme_.text, 0.1)));
    frame_.fillRounded(rect_, cardRadius, tone(header));
    const bool isAllHeader = card.rows.empty() && card.footer.empty();
    if (!card.rows.empty()) fillLowerPart(yAt(Card::headerHeight), tone(washed(theme_.card)));
    const QColor activation = theme_.categoryColour(Category::Activation);
    if (!card.footer.empty())
      fillLowerPart(yAt(place_.height() - Card::footerHeight),
                    tone(blend(theme_.card, activation, theme_.dark ? 0.3 : 0.13)));

    const double middle = yAt((isAllHeader ? place_.height() : Card::headerHeight) / 2);
    const QColor title = flags_ & Emphasis::OutOfFlow && theme_.dark ? tone(theme_.headerText) : theme_.headerText;
    frame_.texts.add({textLeft(), middle}, card.title, TextStyle::Title, title);
    if (!frame_.showsRows()) return;
    frame_.texts.addRightAligned({textRight(), middle}, card.corner, TextStyle::Small,
                                 blend(tone(header), title, 0.68));
    paintRows(card);
    frame_.texts.add({textLeft(), yAt(place_.height() - Card::footerHeight / 2 - 0.5)}, card.footer, TextStyle::Small,
                     tone(blend(activation, theme_.text, theme_.dark ? 0.62 : 0.25)));
  }

  void paintRows(const Card& card) const {
    for (size_t index = 0; index < card.rows.size(); ++index) {
      const CardRow& row = card.rows[index];
      const double middle = yAt(Card::rowTop(index) + Card::rowHeight / 2);
      const Emphasis& emphasis = frame_.drawing.emphasis;
      const int flags = row.kind == CardRow::Kind::Operand
                            ? emphasis.ofTensor(row.tensor) | emphasis.ofTensor(scene_.flow.storedForm(row.tensor))
                            : 0;
      const bool isPointedAt =
          isHovered_ && frame_.drawing.hover.row == static_cast<int>(index) && (row.callee || row.input >= 0);
      if (flags || isPointedAt) {
        const QColor mark = flags == Emphasis::Hit ? theme_.hit : theme_.accent;
        frame_.fillRounded({rect_.left() + 3, yAt(Card::rowTop(index)), rect_.width() - 6, Card::rowHeight}, 3,
                           blend(theme_.card, mark, flags ? 0.3 : 0.1));
      }
      const QColor colour = tone(row.callee                         ? theme_.accent
                                 : row.kind == CardRow::Kind::Fault ? theme_.error
                                                                    : theme_.text);
      frame_.texts.add({textLeft(), middle}, row.label, TextStyle::Body, tone(theme_.faintText));
      frame_.texts.addRightAligned({textRight() - (row.callee ? 9 : 0), middle}, row.value, TextStyle::Body, colour);
      if (row.callee) strokeSign({{-4, -3}, {-1, 0}, {-4, 3}}, {textRight(), middle}, colour);
    }
  }

  /// A stack of cards, with a plus sign to open it.
  void paintGroup(const Card& card) const {
    const NodeColours& colours = frame_.drawing.colours;
    const bool hasHeat = !colours.values.empty() && colours.values[box_] > 0;
    const QColor outline = hasHeat ? QColor(colours.colours[box_]) : isHovered_ ? theme_.text : theme_.edge;
    const QColor inside = washed(hasHeat ? blend(theme_.card, outline, 0.25) : theme_.group);
    const double lip = frame_.stroke(4);
    fillOutlined(rect_.adjusted(lip, 2 * lip, -lip, 0), cardRadius, inside, outline);
    fillOutlined(rect_.adjusted(0, 0, 0, -lip), cardRadius, inside, outline);
    const double middle = yAt(Card::headerHeight / 2 + 3);
    frame_.texts.add({textLeft(), middle}, card.title, TextStyle::Title, tone(theme_.text));
    double left = textLeft();
    for (const auto& [category, share] : card.mix) {
      const double width = share * (textRight() - textLeft());
      frame_.painter.fillRect(QRectF(left, yAt(place_.height() - 17), width, frame_.stroke(5)),
                              tone(theme_.categoryColour(category)));
      left += width;
    }
    if (!frame_.showsRows()) return;
    const QColor sign = tone(isHovered_ ? theme_.accent : theme_.faintText);
    strokeSign({{-4, 0}, {4, 0}}, {textRight() - 4, middle}, sign);
    strokeSign({{0, -4}, {0, 4}}, {textRight() - 4, middle}, sign);
    paintRows(card);
  }

  const PaintFrame& frame_;
  const Scene& scene_;
  const GraphTheme& theme_;
  int box_;
  int flags_;
  bool isHovered_;
  QRectF place_;  ///< in the scene
  QRectF rect_;   ///< for the painter
  double line_;
};

}  // namespace

void paintBox(const PaintFrame& frame, int box) { BoxPainter(frame, box).paint(); }

}  // namespace flatlens
