#pragma once
#include "lib/a.h"
#define TOP 300
struct Once {};
