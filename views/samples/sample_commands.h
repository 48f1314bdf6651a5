#pragma once

#include "core/samples/question.h"
#include "core/samples/sample_set.h"
#include "views/document/workbench.h"

namespace flatlens {

/// Evaluating on a folder or a stack, and streaming a recording. It comes before the debugger, which takes other drops.
/// The model's remembered samples, or else a folder that the user now chooses. Empty when they cancel.
QString samplesOf(Workbench& workbench, Document& document);
/// Remembers them, and feeds the first to runs that have no input yet.
void chooseSamples(Workbench& workbench, Document& document, const QString& path);

void installSampleCommands(Workbench& workbench);

/// A folder, or an array or a table of more than one sample for a model that keeps no state.
bool holdsSamples(const Document& document, const QString& path);

/// Calls `start` with the document's samples and input options. Where its work ends in a `Question`, hand that to the
/// function that it gets: the user is asked, and it starts again.
using AskAgain = std::function<void(const Question&)>;
void withSampleOptions(Workbench& workbench, Document& document,
                       const std::function<void(const ValueFileOptions&, const AskAgain&)>& start);

/// Shows the document with a new run on those samples, from `first` to the end of `last`.
void debugSamples(Workbench& workbench, Document& document, const SampleSet& samples, int64_t first, int64_t last);

}  // namespace flatlens
