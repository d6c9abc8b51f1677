package expr

import "sync"

// maxCachedOperations bounds the size of a [Cache], and so its memory to about 80 MB.
const maxCachedOperations = 1 << 19

// Cache compiles each text once, and starts afresh when it is full.
// The zero value is ready, and safe for concurrent use.
type Cache struct {
	mu     sync.Mutex
	byText map[string]cacheEntry
	// operations is the sum over the entries.
	operations int
}

// cacheEntry is a compiled expression or its error, with its size in operations.
type cacheEntry struct {
	expr       *Expr
	err        error
	operations int
}

// Compile gives the expression for a text, or an [*Error].
func (c *Cache) Compile(text string) (*Expr, error) {
	e, _, _, err := c.CompileWithCost(text)
	return e, err
}

// CompileWithCost is Compile, and also gives the size in operations, and whether the text had to be compiled.
func (c *Cache) CompileWithCost(text string) (e *Expr, operations int, fresh bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry, cached := c.byText[text]
	if !cached {
		entry = newCacheEntry(text)
		c.add(text, entry)
	}
	return entry.expr, entry.operations, !cached, entry.err
}

func (c *Cache) add(text string, entry cacheEntry) {
	if c.byText == nil || c.operations > maxCachedOperations {
		c.byText = map[string]cacheEntry{}
		c.operations = 0
	}
	c.byText[text] = entry
	c.operations += entry.operations
}

func newCacheEntry(text string) cacheEntry {
	e, err := compile(text)
	// A long text takes time and memory even if it gives a short program, or none.
	operations := 1 + len(text)/2
	if err == nil && !e.Lone {
		operations = max(operations, len(e.program.Bytecode))
	}
	return cacheEntry{expr: e, err: err, operations: operations}
}
