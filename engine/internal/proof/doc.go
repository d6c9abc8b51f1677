// Package proof holds tests of the whole engine, with real processes, signals
// and libraries. Its test binary is the runner and its workers.
package proof
