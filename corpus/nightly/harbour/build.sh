$CXX $FLAGS -o harbour harbour.cpp
