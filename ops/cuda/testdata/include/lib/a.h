#pragma once
#include "b.h"
#include "../top.h"
#define A (B + TOP)
