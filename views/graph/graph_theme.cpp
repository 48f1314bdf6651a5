#include "views/graph/graph_theme.h"

namespace flatlens {

const GraphTheme& GraphTheme::of(bool dark) {
  static const GraphTheme lightTheme{.dark = false,
                                     .canvas = QColor(0xf5f6f8),
                                     .card = QColor(0xffffff),
                                     .cardBorder = QColor(0xc3c9d2),
                                     .text = QColor(0x1f2630),
                                     .faintText = QColor(0x667080),
                                     .edge = QColor(0x8791a0),
                                     .edgeText = QColor(0x566070),
                                     .pill = QColor(0xe1e5eb),
                                     .group = QColor(0xe9edf4),
                                     .headerText = QColor(0xffffff),
                                     .accent = QColor(0x1a6fe8),
                                     .hit = QColor(0xf2b400),
                                     .current = QColor(0xee7a00),
                                     .error = QColor(0xd62f2f),
                                     .warning = QColor(0xe8a800)};
  static const GraphTheme darkTheme{.dark = true,
                                    .canvas = QColor(0x181b20),
                                    .card = QColor(0x272c34),
                                    .cardBorder = QColor(0x444c58),
                                    .text = QColor(0xe3e7ed),
                                    .faintText = QColor(0x98a2b1),
                                    .edge = QColor(0x727d8c),
                                    .edgeText = QColor(0xa3adbb),
                                    .pill = QColor(0x373e49),
                                    .group = QColor(0x2e3541),
                                    .headerText = QColor(0xf7f9fb),
                                    .accent = QColor(0x62a6ff),
                                    .hit = QColor(0xf5c842),
                                    .current = QColor(0xff9a36),
                                    .error = QColor(0xf05252),
                                    .warning = QColor(0xf0b929)};
  return dark ? darkTheme : lightTheme;
}

QColor GraphTheme::categoryColour(Category category) const {
  switch (category) {
    case Category::Layer: return QRgb{0x3d68a6};
    case Category::Recurrent: return QRgb{0x5b55a8};
    case Category::Activation: return QRgb{0xa8513f};
    case Category::Normalization: return QRgb{0x2b7d78};
    case Category::Pool: return QRgb{0x467d48};
    case Category::Math: return QRgb{0x566274};
    case Category::Reduce: return QRgb{0x6c7834};
    case Category::Shape: return QRgb{0x866c4e};
    case Category::Lookup: return QRgb{0x2f7896};
    case Category::Quantization: return QRgb{0x87538f};
    case Category::Control: return QRgb{0xa8651c};
    case Category::State: return QRgb{0xa04868};
    case Category::Custom: break;
  }
  return dark ? QColor(0x4b4a52) : QColor(0x3b3a42);
}

QColor GraphTheme::typeColour(ElementType type) const {
  switch (type) {
    case ElementType::Float32: return categoryColour(Category::Layer);
    case ElementType::Float16:
    case ElementType::BFloat16: return categoryColour(Category::Normalization);
    case ElementType::Float64: return categoryColour(Category::Recurrent);
    case ElementType::Int8: return categoryColour(Category::Pool);
    case ElementType::UInt8: return categoryColour(Category::Reduce);
    case ElementType::Int16: return categoryColour(Category::Quantization);
    case ElementType::Int32: return categoryColour(Category::Control);
    case ElementType::Int64: return categoryColour(Category::Activation);
    case ElementType::Bool: return categoryColour(Category::State);
    case ElementType::String: return categoryColour(Category::Shape);
    case ElementType::Resource: return categoryColour(Category::Lookup);
    default: return categoryColour(Category::Custom);
  }
}

QColor GraphTheme::heatColour(double share) const {
  static const std::array<QColor, 4> stops{QColor(0x466a9c), QColor(0x7a56a3), QColor(0xb83f6c), QColor(0xd9480f)};
  const double place = std::clamp(share, 0.0, 1.0) * (stops.size() - 1);
  const size_t low = std::min(static_cast<size_t>(place), stops.size() - 2);
  return blend(stops[low], stops[low + 1], place - low);
}

QColor GraphTheme::neutralColour() const { return dark ? QColor(0x474e59) : QColor(0x767e8a); }

}  // namespace flatlens
