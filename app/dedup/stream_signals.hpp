// Signals, for the commands that sit in a pipe.
#pragma once

namespace seine {

// From now on a signal to stop ends a read or a write that is waiting, and a closed pipe is no longer fatal.
void catch_stream_signals();
// Throws Exit(interrupted) once such a signal has come.
void stop_if_interrupted();

}  // namespace seine
