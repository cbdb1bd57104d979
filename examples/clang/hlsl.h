// Debian's clang-22 includes this header in every shader, but does not ship it.
typedef unsigned int uint;
