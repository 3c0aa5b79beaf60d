target_sources(lanewise_compiler PRIVATE
    expand_products.cpp
    matrix_product.cpp
    offer_matrices.cpp
    stage_operands.cpp
    tiles.cpp)
