# Chipmunk2D comes with neither a pkg-config file nor a CMake package.
find_path(CHIPMUNK_INCLUDE_DIR chipmunk/chipmunk.h REQUIRED)
find_library(CHIPMUNK_LIBRARY chipmunk REQUIRED)

add_executable(unhitch-demo demo/main.c demo/level.c demo/lidar.c demo/workers.c demo/world.c)
target_include_directories(unhitch-demo SYSTEM PRIVATE ${CHIPMUNK_INCLUDE_DIR})
target_link_libraries(unhitch-demo PRIVATE unhitch::unhitch ${CHIPMUNK_LIBRARY} Threads::Threads m)

add_executable(unhitch-robot robot/main.c)
target_link_libraries(unhitch-robot PRIVATE unhitch::unhitch Threads::Threads m)

add_executable(unhitch-jobs jobs/main.c jobs/scheduler.c)
target_link_libraries(unhitch-jobs PRIVATE unhitch::unhitch Threads::Threads m)
