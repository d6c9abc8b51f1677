package ops

// ObstacleFinder is a [Survey] that can also try the libraries out, for `runner doctor`.
type ObstacleFinder interface {
	// Obstacles says what a library that is present cannot do on this machine, and why.
	Obstacles() []string
}
