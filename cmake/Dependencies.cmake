# Libraries that several folders use. One that a single folder uses is found there.

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(SQLiteCpp REQUIRED)
find_package(Qt6 REQUIRED COMPONENTS Widgets PrintSupport Svg Test)
find_package(QCustomPlotQt6 REQUIRED)
