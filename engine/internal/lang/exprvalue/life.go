package exprvalue

import "scenariorunner/engine/internal/lifetime"

// Life records, before a run, whether a handle has ended.
type Life = lifetime.Life

// NewLife gives a life that ends with its parent.
func NewLife(parent *Life) *Life { return lifetime.New(parent) }
