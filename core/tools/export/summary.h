#pragma once

#include "core/tools/export/subject.h"
#include "core/tools/export/table.h"

// The table that compares the models of a batch.
namespace flatlens {

/// Without rows. Its first columns are the model's name and its stem, and its last is the failure.
ExportTable emptySummary();
std::vector<std::string> summaryRow(ExportSubject& subject, const std::string& stem);
std::vector<std::string> failureRow(const std::string& name, const std::string& failure);

}  // namespace flatlens
