// Package crash goes wrong in C, which a test file cannot hold.
package crash

/*
#include <stdlib.h>

static int *volatile nowhere;

static void segfault(void) { *nowhere = 1; }
static void spin(void) { while (!nowhere) {} }
*/
import "C"

// Segfault stores through a null pointer.
func Segfault() { C.segfault() }

// Abort calls abort.
func Abort() { C.abort() }

// Spin never returns.
func Spin() { C.spin() }
