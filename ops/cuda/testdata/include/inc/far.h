#define FAR 4000
