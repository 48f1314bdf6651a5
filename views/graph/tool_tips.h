#pragma once

#include <QString>

#include "views/graph/scene_queries.h"

namespace flatlens {

/// Rich text, in which a model's own text is escaped. Empty for the background.
QString toolTipAt(const Scene& scene, const SceneHit& hit);
QString railToolTip(const Scene& scene, int group);

/// Plain text for a menu: "ADD 12: decoder/add".
QString nodeTitle(const Scene& scene, int node);

}  // namespace flatlens
