package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/openclawgo/openclaw-go/internal/sys/smallfile"
)

const (
	maxFileBytes = 2 << 20
	// maxTotalBytes bounds the config with its includes read and its variables replaced.
	maxTotalBytes = 8 << 20
	// maxValues bounds the memory of its tree.
	maxValues       = 400_000
	maxIncludeDepth = 10
	maxIncludes     = 500

	includeKey = "$include"
)

// source is what a Config was made from.
type source struct {
	root *node
	// files holds each file that was read or missed, to tell later whether it has changed.
	files map[string][]byte
	// overlay holds edits that are read in place of the files on disk.
	overlay map[string][]byte

	size, values, includes int
}

func (s *source) read(path string, limit int64) ([]byte, error) {
	if data, ok := s.overlay[path]; ok {
		if int64(len(data)) > limit {
			return nil, smallfile.TooLarge("with this change, "+path, limit)
		}
		return data, nil
	}
	data, err := smallfile.Read(path, limit)
	if s.files == nil {
		s.files = map[string][]byte{}
	}
	s.files[path] = data
	return data, err
}

func (s *source) outdated() bool {
	for path, was := range s.files {
		now, _ := smallfile.Read(path, max(maxFileBytes, int64(len(was)))) // nil if it cannot be read, then as now
		if (now == nil) != (was == nil) || !bytes.Equal(now, was) {
			return true
		}
	}
	return false
}

func (s *source) grow(by int, at *node) error {
	if s.size += by; s.size > maxTotalBytes {
		return at.errorf("with its includes and variables the config is over %d MiB; make it smaller", maxTotalBytes>>20)
	}
	return nil
}

func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// readRoot reads the config file and its includes into one tree.
func (c *Config) readRoot() error {
	path := c.Paths.Config
	data, err := c.source.read(path, maxFileBytes)
	switch {
	case isMissing(err):
		c.Missing, data = true, []byte("{}")
	case err != nil:
		return fmt.Errorf("read the config: %w", err)
	case len(bytes.TrimSpace(data)) == 0:
		return fmt.Errorf("%s is empty; restore it, or write {} in it for the defaults", path)
	}
	if c.source.root, err = c.parseFile([]string{path}, data); err != nil {
		return err
	}
	return c.source.root.want(kindObject)
}

// parseFile reads the last file of a chain of includes.
func (c *Config) parseFile(chain []string, data []byte) (*node, error) {
	path := chain[len(chain)-1]
	root, err := parseTree(path, data)
	if err != nil {
		return nil, err
	}
	if !utf8.Valid(data) {
		c.warnf("%s is not UTF-8, so some of its characters are lost; save it as UTF-8", path)
	}
	if err := c.source.grow(len(data), root); err != nil {
		return nil, err
	}
	if c.source.values += root.count(); c.source.values > maxValues {
		return nil, root.errorf("with its includes the config has over %d keys and values; make it smaller", maxValues)
	}
	return c.expandIncludes(chain, root)
}

func (c *Config) expandIncludes(chain []string, n *node) (*node, error) {
	directive := n.take(includeKey)
	for i, child := range n.children() {
		expanded, err := c.expandIncludes(chain, child)
		if err != nil {
			return nil, err
		}
		expanded.parent, expanded.step = n, child.step
		if n.kind == kindList {
			n.items[i] = expanded
		} else {
			n.members[n.keys[i]] = expanded
		}
	}
	if directive == nil {
		return n, nil
	}
	included, err := c.includeAll(chain, directive)
	if err != nil || len(n.keys) == 0 {
		return included, err
	}
	if included.kind != kindObject {
		return nil, directive.errorf("the file holds %s, which the keys beside it cannot be merged into; remove them", included.kind)
	}
	return merge(included, n), nil
}

func (c *Config) includeAll(chain []string, directive *node) (*node, error) {
	names := []*node{directive}
	if directive.kind == kindList {
		names = directive.items
	}
	merged := &node{kind: kindObject, file: directive.file}
	for _, name := range names {
		included, err := c.include(chain, name)
		if err != nil {
			return nil, err
		}
		merged = merge(merged, included)
	}
	return merged, nil
}

func (c *Config) include(chain []string, name *node) (*node, error) {
	if err := name.want(kindString); err != nil {
		return nil, err
	}
	path := c.Paths.expandFrom(filepath.Dir(name.file), name.text)
	chain = append(slices.Clip(chain), path)
	c.source.includes++
	switch {
	case slices.Contains(chain[:len(chain)-1], path):
		return nil, name.errorf("the includes form a circle (%s); remove one", strings.Join(chain, " -> "))
	case len(chain) > maxIncludeDepth+1:
		return nil, name.errorf("includes are nested more than %d deep", maxIncludeDepth)
	case c.source.includes > maxIncludes:
		return nil, name.errorf("there are more than %d includes", maxIncludes)
	case !c.mayInclude(path):
		return nil, name.errorf("%s is outside the config's folder; move it there, or list its folder in OPENCLAW_INCLUDE_ROOTS", path)
	}
	data, err := c.source.read(path, maxFileBytes)
	if err != nil {
		return nil, name.errorf("%w; restore the file or remove the include", err)
	}
	return c.parseFile(chain, data)
}

func (c *Config) mayInclude(path string) bool {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return true // it cannot be read either, and reading says why
	}
	roots := append(filepath.SplitList(c.Getenv("OPENCLAW_INCLUDE_ROOTS")), filepath.Dir(c.Paths.Config))
	return slices.ContainsFunc(roots, func(root string) bool { return root != "" && isInside(c.Paths.Expand(root), target) })
}

// merge lays over on base: objects key by key, lists end to end.
func merge(base, over *node) *node {
	switch {
	case base.is(kindList) && over.is(kindList):
		for _, item := range over.items {
			base.push(item)
		}
	case base.is(kindObject) && over.is(kindObject) && len(base.keys) > 0:
		for _, key := range over.keys {
			base.adopt(key, merge(base.members[key], over.members[key]))
		}
	default:
		return over
	}
	return base
}
