#include "gpu/cuda_backend.h"

int main(int argc, char** argv) {
    return rafter::serve(argc, argv, rafter::gpu::makeCudaBackend);
}
