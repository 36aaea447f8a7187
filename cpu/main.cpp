#include "cpu/cpu_backend.h"

#include <cstdlib>

int main(int argc, char** argv) {
    // oneDNN 3 would report each kernel that it is asked for and lacks as an error.
    setenv("ONEDNN_VERBOSE", "0", 0);
    return rafter::serve(argc, argv, rafter::cpu::makeCpuBackend);
}
