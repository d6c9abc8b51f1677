#define B 20
