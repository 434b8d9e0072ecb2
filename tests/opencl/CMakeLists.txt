include(Rigs.cmake)
