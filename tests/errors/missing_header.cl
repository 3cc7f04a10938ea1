#include "nowhere.h"
//       ^ error: nowhere.h
kernel void k(Missing x) {}
