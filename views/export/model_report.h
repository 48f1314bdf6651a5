#pragma once

#include "views/export/export_job.h"

namespace flatlens {

/// One HTML page: summary, graph, problems, whether the model fits a device, and tables.
std::string modelReport(ExportJob& job);

/// Its parts on the whole model's size, memory and runtimes.
std::string fitSection(const Model& model, const FitReport& fit);

/// The problems as a table, whose references lead to the graph.
std::string problemsHtml(const std::vector<Problem>& problems, const std::string& id);

}  // namespace flatlens
