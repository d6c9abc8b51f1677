#define B 999
