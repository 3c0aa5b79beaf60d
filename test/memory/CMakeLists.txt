target_sources(lanewise_tests PRIVATE
    low_bits_test.cpp
    lower_memory_test.cpp
    realigned_store_test.cpp
    vulkan_widths_test.cpp)
