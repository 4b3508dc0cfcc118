#include "cli/run.h"

int main(int count, char** arguments) {
  return deltaic::run_command_line({arguments + 1, arguments + count});
}
