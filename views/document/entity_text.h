#pragma once

#include <QIcon>
#include <QString>

#include "core/model/entity.h"
#include "core/model/model.h"
#include "core/tensor/array.h"

// How the panels name things. Ids that name nothing are fine.
namespace flatlens {

/// "CONV_2D #3".
QString operatorTitle(const Model& model, OperatorRef ref);
/// Its name, or "Tensor 5" when it has none.
QString tensorTitle(const Model& model, TensorRef ref);
QIcon entityIcon(const EntityRef& entity);

/// "[?,96,96,3]", with a question mark for each dynamic axis.
QString tensorShapeText(const Tensor& tensor);
/// "INT8[?,96,96,3]".
QString declaredTypeText(const Tensor& tensor);
/// "input", "output", "constant", "variable" or several of them; "intermediate" for the rest.
QString tensorKindText(const Model& model, const Tensor& tensor, bool isInput, bool isOutput);

/// Six significant digits, or all of a whole number's.
QString shortNumber(double number);
/// "1.25 ms".
QString durationText(double seconds);
/// "1, 2, 3, …".
QString firstElementsText(const Array& array, int64_t most);

}  // namespace flatlens
