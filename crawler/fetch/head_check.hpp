// libcurl drops a reply whose head breaks the rules, with all that it has read of it. A connection without
// TLS can be looked at first, so that a LenientExchange reads such a reply and the server need not send it
// again.
#pragma once

namespace seine {

enum class HeadCheck { nothing_yet, passed, failed };

// By the lines that have arrived whole. It takes no byte from the socket, and does not wait. A wrong length
// passes, since that reply ends only if it is asked for again with "Connection: close".
HeadCheck check_waiting_head(int socket);

}  // namespace seine
