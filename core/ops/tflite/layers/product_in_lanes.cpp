#include "core/ops/tflite/layers/product_in_lanes.h"

#include "core/kernels/tasks.h"

namespace flatlens::fast {

bool ProductInLanes::repays(const MatrixProduct& product, const simd::Routines& routines) {
  const int64_t rows = product.rows, lanes = routines.lanes;
  return product.weightsTransposed && rows > lanes && divideUp(rows, lanes) * lanes - rows <= lanes / 2 &&
         rows * (product.depth + product.columns) <= int64_t{2} * product.depth * product.columns;
}

void ProductInLanes::operator()(const Operands& operands, ThreadPool& threads) const {
  const int64_t width = panelWidth(*routines), rows = product.rows, depth = product.depth, columns = product.columns;
  // Four dozen are whole tiles and whole vectors. With smaller tasks, threads end closer together.
  const int64_t taskChannels = threads.threadCount() == 1 || depth <= 256 ? 48 : depth < 1024 ? 24 : 12;
  const int64_t bands = divideUp(rows, width), bandTasks = divideUp(columns, taskChannels);
  spreadTasks(
      threads, product.batches() * bands * bandTasks, product.batches() * rows * depth * columns / 8, [&](Tasks tasks) {
        simd::StoredProductJob job{.storedAs = simd::StoredAs::Floats,
                                   .depthWords = depth,
                                   .channelWords = depth,
                                   .inputRowStep = 4 * depth,
                                   .blockWords = depth,
                                   .outputRowStep = 4 * columns,
                                   .finish = {clamp.min, clamp.max},
                                   .outputInLanes = operands.outputInLanes};
        for (int64_t task = 0, lastBand = -1; tasks.take(task);) {
          const int64_t band = task / bandTasks, batch = band / bands, first = band % bands * width;
          if (std::exchange(lastBand, band) != band) {
            job.rows = std::min(width, rows - first);
            job.input =
                operands.input + (product.matrixOf(product.inputBatches, batch) * rows + first) * job.inputRowStep;
            if (!operands.inputInLanes) {
              job.scratch = panelOfThread(*routines, depth);
              routines->turnRows(job);
              job.input = job.scratch;
            }
          }
          const int64_t channel = task % bandTasks * taskChannels;
          const int64_t channelFloats = job.outputInLanes ? divideUp(job.rows, routines->lanes) * routines->lanes : 1;
          job.channels = std::min(taskChannels, columns - channel);
          job.weights =
              operands.weights + 4 * (product.matrixOf(product.weightBatches, batch) * columns + channel) * depth;
          job.bias = operands.bias ? operands.bias + channel : nullptr;
          job.output = operands.output + (batch * rows + first) * job.outputRowStep + 4 * channel * channelFloats;
          routines->multiplyRowsInLanes(job);
          if (operands.activation) (*operands.activation)(job.output, job.output, job.channels* channelFloats);
        }
      });
}

uint8_t* panelOfThread(const simd::Routines& routines, int64_t words) {
  Bytes& scratch = scratchOfThread();
  if (const size_t needed = 4 * words * panelWidth(routines); scratch.size() < needed)
    scratch = Bytes::allocate(needed);
  return scratch.writable();
}

}  // namespace flatlens::fast
