/* The features of a libsvm line, which is also how our HDF5 files spell a sparse value. */
#ifndef INPUT_LIBSVM_H
#define INPUT_LIBSVM_H

#include "base/buffer.h"
#include "input/sink.h"

/* Puts padded index:value pairs in a slot, unless that is NO_SLOT, or else makes the row bad. False
 * if the batch should end. */
bool libsvm_put_features(sink *to, size_t slot, size_t row, rf_text pairs, buffer *scratch);

#endif
