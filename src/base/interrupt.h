#pragma once

namespace deltaic {

/// Installs the host's test for Ctrl-C. It is called often, from any thread, and must be cheap.
void set_interrupt_test(bool (*interrupted)());

/// Throws `Cancelled` if the user has asked to stop. Long loops and waits call it.
void check_interrupt();

}  // namespace deltaic
