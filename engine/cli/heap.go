package cli

import (
	"runtime"
	"runtime/debug"
)

// delayFirstCollection lets the heap reach 32 MiB, where Go would collect at 4, 8
// and 16. Most of what loading allocates stays in use, and most runs never get
// that far. After that collection the usual pace holds, so peaks are no higher.
func delayFirstCollection() {
	usual := debug.SetGCPercent(800)
	runtime.AddCleanup(new(*byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}
