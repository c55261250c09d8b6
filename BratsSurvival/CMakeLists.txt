brats_add_scripts(BratsSurvival FOLDERS ${CMAKE_CURRENT_SOURCE_DIR} OPTIONS WITH_GENERIC_TESTS)

if(BUILD_TESTING)
  slicer_add_python_unittest(SCRIPT BratsSurvival.py)
endif()
