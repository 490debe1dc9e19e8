find_path(JEFFREYS_SVM_INCLUDE libsvm/svm.h REQUIRED)
find_library(JEFFREYS_SVM_LIBRARY svm REQUIRED)

jeffreys_add_program(paper paper.cpp)
target_include_directories(paper SYSTEM PRIVATE ${JEFFREYS_SVM_INCLUDE})
target_link_libraries(paper PRIVATE ${JEFFREYS_SVM_LIBRARY})
target_compile_options(paper PRIVATE ${JEFFREYS_TEST_FLAGS})
