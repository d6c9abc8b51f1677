package yamleval

import (
	"errors"
	"fmt"
	"math"
	"net"
	"net/netip"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"scenariorunner/engine/internal/lang/exprvalue"
	"scenariorunner/engine/internal/lang/source"
	"scenariorunner/engine/internal/lang/yamltree"
	"scenariorunner/ops"
	"scenariorunner/schema/grammar"
)

func (r *Reader) decodeScalar(f *grammar.Form, n *yamltree.Node, dst reflect.Value, about Subject) {
	err := exprvalue.ErrKind
	if _, object := exprvalue.Word(n.Value).(*exprvalue.Object); n.Kind == yamltree.Scalar && !n.IsNull() && !object {
		err = r.setScalar(f, n, dst)
	}
	if err == nil && f.Kind == grammar.Text && about.Field != nil && about.Field.Is("path") {
		err = r.carry(n, about.Field.Is("needed"))
	}
	switch {
	case errors.Is(err, exprvalue.ErrKind):
		r.wrongKind(f, n, about)
	case err != nil:
		r.Errorf(n, "%s: %v", about, err)
	}
}

// numeric gives what a scalar holds for a place that takes a number: there, a literal 2m is a size.
func numeric(n *yamltree.Node) any {
	if _, whole := n.Value.(int); whole || n.Computed {
		return n.Value
	}
	return n.Text
}

func (r *Reader) setScalar(f *grammar.Form, n *yamltree.Node, dst reflect.Value) error {
	switch f.Kind {
	case grammar.Bool:
		truth, err := exprvalue.Bool(n.Value)
		dst.SetBool(truth)
		return err
	case grammar.Integer, grammar.Size:
		if dst.CanUint() {
			whole, err := exprvalue.Unsigned(numeric(n))
			dst.SetUint(whole)
			return err
		}
		whole, err := exprvalue.Integer(numeric(n))
		dst.SetInt(whole)
		if err == nil && (whole < f.Min || whole > f.Max) {
			return outOfRange(f, whole)
		}
		return err
	case grammar.Float:
		number, err := exprvalue.Float(numeric(n))
		dst.SetFloat(number)
		most := float64(f.Max)
		if f.Max == math.MaxInt64 {
			most = math.MaxFloat64
		}
		if err == nil && !(number >= float64(f.Min) && number <= most) {
			return outOfRange(f, number)
		}
		return err
	case grammar.Number:
		number, err := element(n)
		dst.Set(reflect.ValueOf(number))
		return err
	case grammar.Duration:
		d, err := exprvalue.Duration(n.Value)
		if err != nil && !n.Computed {
			d, err = exprvalue.Duration(n.Text)
		}
		dst.SetInt(int64(d))
		if d < 0 {
			return fmt.Errorf("%s is negative", n.Text)
		}
		return err
	case grammar.Word:
		word, ok := Word(f, n.Text)
		dst.SetString(word)
		if ok {
			return nil
		} else if near := source.Nearest(n.Text, f.Words); near != "" {
			return fmt.Errorf("%s is unknown: did you mean %q?", exprvalue.Show(n.Text), near) //nolint:staticcheck // It is a question to the author.
		}
		return exprvalue.ErrKind
	case grammar.KindName:
		dst.SetString(strings.TrimSpace(n.Text))
		return nil
	case grammar.Address:
		dst.SetString(strings.TrimSpace(n.Text))
		return r.checkAddress(dst.String())
	case grammar.Output:
		dst.SetString(n.Text)
		if !r.Trust && !filepath.IsLocal(n.Text) {
			return fmt.Errorf("%s lies outside --out: writing there needs --trust", n.Text)
		}
		return nil
	case grammar.Input:
		file, err := r.input(n)
		dst.Set(reflect.ValueOf(file))
		return err
	default:
		dst.SetString(n.Text)
		return nil
	}
}

func outOfRange[T int64 | float64](f *grammar.Form, number T) error {
	switch {
	case f.Max != math.MaxInt64:
		return fmt.Errorf("%v is not between %d and %d", number, f.Min, f.Max)
	case f.Min == 0 && number < 0:
		return fmt.Errorf("%v is negative", number)
	case number < T(f.Min):
		return fmt.Errorf("%v is less than %d", number, f.Min)
	default:
		return fmt.Errorf("%v is not a usable number", number)
	}
}

// Word gives the word that text spells, in any letter case or by an alias.
func Word(f *grammar.Form, text string) (string, bool) {
	word := strings.ToLower(strings.TrimSpace(text))
	if meant, ok := f.Aliases[word]; ok {
		return meant, true
	}
	return word, slices.Contains(f.Words, word)
}

func element(n *yamltree.Node) (ops.Number, error) {
	if fraction, ok := n.Value.(float64); ok {
		return ops.Number{Form: ops.Floating, Float: fraction}, nil
	} else if text := strings.TrimSpace(n.Text); strings.EqualFold(text, "true") {
		return ops.Number{Form: ops.Boolean, Int: 1}, nil
	} else if strings.EqualFold(text, "false") {
		return ops.Number{Form: ops.Boolean}, nil
	}
	number, err := exprvalue.Numeric(numeric(n))
	switch number := number.(type) {
	case int:
		return ops.Number{Int: int64(number)}, nil
	case uint64:
		return ops.Number{Form: ops.Unsigned, Uint: number}, nil
	case float64:
		return ops.Number{Form: ops.Floating, Float: number}, nil
	}
	return ops.Number{}, err
}

// checkAddress looks up no name: any but localhost could lead anywhere.
func (r *Reader) checkAddress(address string) error {
	host, port, err := net.SplitHostPort(address)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return fmt.Errorf(`%s is not host:port (an IPv6 address is written "[::1]:0")`, exprvalue.Show(address))
	}
	if ip, _ := netip.ParseAddr(host); !r.Trust && !ip.IsLoopback() && !strings.EqualFold(host, "localhost") {
		return fmt.Errorf("%s is not on loopback: using it needs --trust", address)
	}
	return nil
}

// refer gives the path of the file that a node names, or "" if that is not to be looked up.
// how has the fields that say what the name is for.
func (r *Reader) refer(n *yamltree.Node, how source.Reference) (string, error) {
	if r.Mode == Skimming || !r.Spend(n, searchCost) {
		return "", nil
	}
	path, err := n.Place.File.Tree.Resolve(n.Place.File.Path, n.Text)
	if err == nil && r.Refer != nil {
		how.At, how.Name, how.Path = n.Place, n.Text, path
		r.Refer(how)
	}
	return path, err
}

// carry has bundles carry the file that a word names. Unless it is needed, the word may as well name none.
func (r *Reader) carry(n *yamltree.Node, needed bool) error {
	if !filepath.IsAbs(n.Text) {
		if _, err := r.refer(n, source.Reference{Listed: needed, Optional: !needed}); needed {
			return err
		}
	} else if needed {
		return fmt.Errorf("%s is absolute, and a replay could not put it there", n.Text)
	}
	return nil
}

func (r *Reader) input(n *yamltree.Node) (file ops.InputFile, err error) {
	tree, path := n.Place.File.Tree, n.Text
	if r.Mode == Running && r.Owns(path) {
		tree = source.Folder{}
	} else {
		path, err = r.refer(n, source.Reference{})
	}
	switch {
	case err != nil || path == "":
	case r.Mode == Running:
		file, err = r.ReadData(tree, path)
	case r.Peeks:
		file.Data, err = source.ReadData(tree, path)
		r.Spend(n, len(file.Data)/1024)
	}
	file.Name = n.Text
	return file, err
}
