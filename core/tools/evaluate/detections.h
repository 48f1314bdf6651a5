#pragma once

#include "core/tools/evaluate/output_kinds.h"

namespace flatlens {

// The outputs of detectors.

OutputReader::Fit fitsPostProcess(const ModelOutputs& outputs, size_t output);
OutputScene readPostProcess(const ModelOutputs& outputs, size_t output);
/// Any of its four outputs, which only together mean something.
bool isDetectorsList(const ModelOutputs& outputs, size_t output);

/// The raw head of YOLOv5 to YOLO11.
OutputReader::Fit fitsYolo(const ModelOutputs& outputs, size_t output);
OutputScene readYolo(const ModelOutputs& outputs, size_t output);

/// MediaPipe's BlazeFace and its kin: offsets from a grid, and a logit for each.
OutputReader::Fit fitsFaces(const ModelOutputs& outputs, size_t output);
OutputScene readFaces(const ModelOutputs& outputs, size_t output);

}  // namespace flatlens
