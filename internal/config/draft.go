package config

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/openclawgo/openclaw-go/internal/json5"
)

// draft is the config's files with edits that are not on disk yet.
type draft struct {
	paths Paths
	// read holds each file as it was found, and edited those that differ now.
	read, edited map[string][]byte
	trees        map[string]*node
}

// A layer is a place in one file that a value of the config comes from. Includes can
// give a value several: the later wins, objects merge, and lists join.
type layer struct {
	file  string
	steps []string
	node  *node
}

func (d *draft) config() *Config {
	c := newConfig(d.paths)
	c.source.overlay = d.edited
	return c
}

// merged is the config as written: with its includes, and its variables not replaced.
func (d *draft) merged() (*node, error) {
	c := d.config()
	c.readDotenvFiles()
	if err := c.readRoot(); err != nil {
		return nil, err
	}
	if d.read == nil {
		d.read = c.source.files
	}
	return c.source.root, nil
}

func (d *draft) text(file string) []byte {
	if data, ok := d.edited[file]; ok {
		return data
	}
	return d.read[file]
}

// expand lists the layers of a place: those of the files that it includes, then its own.
// merged has checked the files already.
func (d *draft) expand(l layer) []layer {
	directive := l.node.get(includeKey)
	if directive == nil {
		return []layer{l}
	}
	var layers []layer
	for _, name := range append([]*node{directive}, directive.items...) {
		if !name.is(kindString) {
			continue
		}
		layers = append(layers, d.fileLayers(d.paths.expandFrom(filepath.Dir(l.file), name.text))...)
	}
	if len(l.node.keys) > 1 || len(layers) == 0 {
		layers = append(layers, l)
	}
	return layers
}

func (d *draft) fileLayers(file string) []layer {
	if d.trees[file] == nil {
		d.trees[file], _ = parseTree(file, d.text(file))
	}
	return d.expand(layer{file: file, node: d.trees[file]})
}

// places lists where a step from some layers is written.
func places(parents []layer, step string) []layer {
	var found []layer
	index, err := strconv.Atoi(step)
	for _, parent := range parents {
		local := step
		if parent.node.is(kindList) && err == nil {
			local, index = strconv.Itoa(index), index-len(parent.node.items)
		}
		if child := parent.node.child(local); child != nil {
			found = append(found, layer{parent.file, extend(parent.steps, local), child})
		}
	}
	return found
}

func (d *draft) layers(steps []string) []layer {
	layers := d.fileLayers(d.paths.Config)
	for _, step := range steps {
		var next []layer
		for _, place := range places(layers, step) {
			next = append(next, d.expand(place)...)
		}
		layers = next
	}
	return layers
}

// put writes a value where the one in force is written, or else beside its siblings.
func (d *draft) put(steps []string, value *node) error {
	layers := d.layers(steps)
	if len(layers) > 0 {
		return d.write(layers[len(layers)-1], value)
	}
	parents, step := d.layers(steps[:len(steps)-1]), steps[len(steps)-1]
	parent := parents[len(parents)-1]
	if parent.node.is(kindList) {
		step = strconv.Itoa(len(parent.node.items))
	}
	return d.write(layer{file: parent.file, steps: extend(parent.steps, step)}, value)
}

// remove deletes a value from every file that has a part of it.
func (d *draft) remove(steps []string) error {
	for _, place := range places(d.layers(steps[:len(steps)-1]), steps[len(steps)-1]) {
		if err := d.write(place, nil); err != nil {
			return err
		}
	}
	return nil
}

func (d *draft) write(at layer, value *node) (err error) {
	if d.uses(d.paths.Config, at.file) > 1 {
		return fmt.Errorf("%s is included in several places, and a change to it would reach them all; edit it by hand", at.file)
	}
	var text []byte
	if value == nil {
		text, err = json5.Delete(d.text(at.file), at.steps)
	} else {
		text, err = json5.Set(d.text(at.file), at.steps, value.appendJSON(nil))
	}
	if err != nil {
		return fmt.Errorf("edit %s: %w", at.file, err)
	}
	d.edited[at.file] = text
	delete(d.trees, at.file)
	return nil
}

// uses counts how often a file is included, from another down.
func (d *draft) uses(from, file string) int {
	if file == d.paths.Config {
		return 1
	}
	count := 0
	var visit func(layers []layer)
	visit = func(layers []layer) {
		for _, l := range layers {
			if l.file == file && l.node.parent == nil {
				count++
			}
			for _, child := range l.node.children() {
				visit(d.expand(layer{file: l.file, node: child}))
			}
		}
	}
	visit(d.fileLayers(from))
	return count
}

// change turns old into value by the smallest edits, so that comments on what stays, stay.
func (d *draft) change(steps []string, old, value *node) error {
	switch {
	case old.same(value):
		return nil
	case value == nil:
		return d.remove(steps)
	case old.is(kindObject) && value.is(kindObject):
		gone := slices.DeleteFunc(slices.Sorted(maps.Keys(old.members)), func(key string) bool { return value.members[key] != nil })
		for _, key := range slices.Concat(value.keys, gone) {
			if err := d.change(extend(steps, key), old.members[key], value.members[key]); err != nil {
				return err
			}
		}
		return nil
	case old.is(kindList) && value.is(kindList):
		return d.changeList(steps, slices.Clone(old.items), value.items)
	}
	return d.put(steps, value)
}

func (d *draft) changeList(steps []string, old, items []*node) error {
	for i := 0; i < max(len(old), len(items)); {
		var was, item *node
		if i < len(old) {
			was = old[i]
		}
		// While there are too many, one that differs is dropped: those after it keep their comments.
		if i < len(items) && (len(old) <= len(items) || was.same(items[i])) {
			item = items[i]
		}
		if err := d.change(extend(steps, strconv.Itoa(i)), was, item); err != nil {
			return err
		}
		if item == nil {
			old = slices.Delete(old, i, i+1)
		} else {
			i++
		}
	}
	return nil
}

var errTangled = errors.New("included files overlap at this key, so the change would not come out as asked; edit them by hand")
