#pragma once

#include <vector>

#include "views/graph/colouring.h"
#include "views/graph/graph_theme.h"
#include "views/graph/scene.h"

namespace flatlens {

/// A colouring, applied to a scene.
struct NodeColours {
  struct Key {
    QColor colour;
    QString meaning;
  };

  std::vector<QRgb> colours;  ///< by node
  QString title;
  std::vector<Key> keys;  ///< for colours that stand for names

  // For colours that stand for numbers. They follow the square root, so that small values can be told apart.
  std::vector<double> values;  ///< by node
  double largest = 0;
  std::function<QString(double)> format;
};

NodeColours colourNodes(const Scene& scene, const Colouring& colouring, const GraphTheme& theme);

}  // namespace flatlens
