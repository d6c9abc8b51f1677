#define FIRST ONE
