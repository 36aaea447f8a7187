pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET hwloc)
rafter_library(cpu_host OPTIMIZED PUBLIC rafter_worker OpenMP::OpenMP_CXX PRIVATE PkgConfig::HWLOC)
