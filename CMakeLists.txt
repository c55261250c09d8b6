cmake_minimum_required(VERSION 3.20.6...3.22.6 FATAL_ERROR)

project(BratsGlioma)

# The catalog's checker reads these lines as text, so the URLs hold no variables.
set(EXTENSION_HOMEPAGE "https://github.com/bratskit/SlicerBratsGlioma")
set(EXTENSION_CONTRIBUTORS "The bratskit developers")
set(EXTENSION_DESCRIPTION "Glioma segmentation, measurement, planning, radiomics and survival from MRI. Research software, not a medical device.")
set(EXTENSION_ICONURL "https://raw.githubusercontent.com/bratskit/SlicerBratsGlioma/main/Resources/icon.png")
set(EXTENSION_SCREENSHOTURLS "https://raw.githubusercontent.com/bratskit/SlicerBratsGlioma/main/Resources/demo.png")
set(EXTENSION_DEPENDS "NA")

find_package(Slicer REQUIRED)
include(${Slicer_USE_FILE})

# Every script and resource below the given folders, so that there is no list to forget a file in.
macro(brats_add_scripts name)
  cmake_parse_arguments(BRATS "" "" "FOLDERS;OPTIONS" ${ARGN})
  list(TRANSFORM BRATS_FOLDERS APPEND "/*")
  file(GLOB_RECURSE brats_files RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS ${BRATS_FOLDERS})
  list(FILTER brats_files EXCLUDE REGEX "__pycache__|CMakeLists")
  set(brats_scripts ${brats_files})
  list(FILTER brats_scripts INCLUDE REGEX "\\.py$")
  list(FILTER brats_files EXCLUDE REGEX "\\.py$")
  slicerMacroBuildScriptedModule(NAME ${name} SCRIPTS ${brats_scripts} RESOURCES ${brats_files} ${BRATS_OPTIONS})
endmacro()

# The engine is installed beside the modules that import it.
brats_add_scripts(bratskit FOLDERS ${CMAKE_CURRENT_SOURCE_DIR}/bratskit)
add_subdirectory(BratsSegmenter)
add_subdirectory(BratsSurvival)

include(${Slicer_EXTENSION_GENERATE_CONFIG})
include(${Slicer_EXTENSION_CPACK})
